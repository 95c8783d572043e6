"""Each convention against the values that its toolkit stored. VIFB's are checked through bench."""

import csv

import cv2
import numpy as np
import pytest

import fuselab
from fuselab.metrics._gray import GrayImage


def rows(path, count):
    found = list(csv.DictReader(path.read_text().splitlines()))
    assert len(found) == count
    return found


def flat_at_two_levels(fused, sources):
    """Whether the fused image and a source are both flat, but unequal, in some 7x7 window."""
    result, *others = (GrayImage(fuselab.read(path), "").levels for path in (fused, *sources))

    def flat(image):
        return cv2.morphologyEx(image, cv2.MORPH_GRADIENT, np.ones((7, 7)))[3:-3, 3:-3] == 0

    return any((flat(result) & flat(x) & (result != x)[3:-3, 3:-3]).any() for x in others)


def test_mfif(data):
    noisy = []
    for row in rows(data / "oracle-mfif/scores.csv", 36):
        fused, *sources = (data / row.pop(key) for key in ("fused", "a", "b"))
        stored = {name: float(value) for name, value in row.items()}
        scores = fuselab.score(fused, sources, metrics=stored, convention="mfif")
        assert len(scores) == 8
        # In windows that are flat at two levels, MATLAB's qy is a ratio of two rounding errors.
        # Those are not reproduced, and docs/evaluation.md gives the size of the gap.
        noisy.append(flat_at_two_levels(fused, sources))
        assert scores.pop("qy") == pytest.approx(stored.pop("qy"), rel=2e-3 if noisy[-1] else 1e-9)
        assert scores == pytest.approx(stored, rel=1e-4), fused
        shared = fuselab.score(fused, sources, metrics=["qg", "qnmi", "ncie"])
        assert shared == pytest.approx({name: stored[name] for name in shared}, abs=1e-6), fused
    assert sum(noisy) == 15


def test_cddfuse(data):
    for row in rows(data / "msrs/cddfuse-check.csv", 5):
        pair = row.pop("pair")
        ir, visible = (fuselab.read(data / "msrs" / folder / pair) for folder in ("ir", "vi"))
        scores = fuselab.score(
            np.maximum(ir, visible), ir=ir, visible=visible, convention="cddfuse"
        )
        assert scores == pytest.approx({name: float(row[name]) for name in row}, abs=1e-5), pair
