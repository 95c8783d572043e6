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


def vif_with_saturating_products(source, fused):
    """Sheikh's VIF, where the first scale's products stop at 255, as those of 8-bit images do."""
    kept = available = 0
    for scale, side in enumerate((17, 9, 5, 3)):
        taps, inside = cv2.getGaussianKernel(side, side / 5), slice(side // 2, -(side // 2))

        def mean(image, taps=taps, inside=inside):
            return cv2.sepFilter2D(image, -1, taps, taps)[inside, inside]

        if scale:
            source, fused = mean(source)[::2, ::2], mean(fused)[::2, ::2]
        own, other, shared = (
            mean(np.minimum(a * b, np.inf if scale else 255)) - mean(a) * mean(b)
            for a, b in ((source, source), (fused, fused), (source, fused))
        )
        own, other = own.clip(0), other.clip(0)
        gain = np.where(np.minimum(own, other) < 1e-10, 0, shared / (own + 1e-10)).clip(0)
        kept += np.log1p(gain**2 * own / ((other - gain * shared).clip(0) + 2)).sum()
        available += np.log1p(own / 2).sum()
    return kept / available


def test_tang(data):
    """The values come from the earlier driver, whose four differences the docs describe."""
    folder = data / "oracle-tang"
    for row in rows(folder / "scores.csv", 12):
        paths = (
            folder / kind / f"{row['scene']}.png" for kind in (f"fused/{row['method']}", "ir", "vi")
        )
        fused, ir, visible = (GrayImage(fuselab.read(path), "").levels for path in paths)
        stored = {name.lower(): float(row[name]) for name in list(row)[2:]}
        alike = ["psnr", "mi", "ag", "cc", "scd", "en"]
        scores = fuselab.score(
            fused, ir=ir, visible=visible, convention="tang", metrics=[*alike, "sf", "qg"]
        )
        assert [scores[name] for name in alike] == pytest.approx(
            [stored[n] for n in alike], abs=1e-6
        )
        assert 255**2 / 10 ** (scores["psnr"] / 10) == pytest.approx(stored["mse"])
        assert scores["sf"] / 255 == pytest.approx(stored["sf"])
        assert scores["qg"] == pytest.approx(stored["qabf"], abs=1.2e-3)
        above = np.rint(fused - fused.mean()).clip(0)
        assert np.sqrt(np.minimum(above**2, 255).mean()) == pytest.approx(stored["sd"])
        vif = sum(vif_with_saturating_products(1.0 * x, 1.0 * fused) for x in (ir, visible))
        assert vif == pytest.approx(stored["vif"], abs=1e-3)
