"""Guards against change: every metric of every convention, on images that are made here.

These are fuselab's own values, not independent ones. They were recorded while the checks against
the toolkits in ``test_stored_values.py`` passed, and they run where those checks' data is missing.
Run this file as a script to add the values of a new metric.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import fuselab
from fuselab.metrics._conventions import CONVENTIONS

RECORDED = Path(__file__).with_name("unchanged_values.json")


def pattern(seed):
    """Whole-number arithmetic alone, so that every machine makes the same pixels."""
    y, x = np.mgrid[:176, :192]
    waves = np.abs((x * (3 + seed) + y * 2) % 90 - 45) + np.abs((x * y // (40 + seed)) % 70 - 35)
    grain = (x * 7919 + y * 104729 + seed) ** 2 % 1009 % 23
    return 20 + waves + grain + 90 * ((x - 60 - 9 * seed) ** 2 + (y - 80) ** 2 < 400)


@cache
def scores(convention, kind):
    ir = pattern(0)
    visible = pattern(1) if kind == "gray" else np.dstack([pattern(seed) for seed in (1, 2, 3)])
    fused = ((ir.T + 2 * visible.T + np.maximum(ir.T, visible.T)) // 4).T
    fused, ir, visible = (image.astype(np.uint8) for image in (fused, ir, visible))
    names = [name for name in CONVENTIONS[convention].options if name != "refocus"]  # no infrared
    return fuselab.score(fused, ir=ir, visible=visible, metrics=names, convention=convention)


@pytest.mark.parametrize("kind", ["gray", "colour"])
@pytest.mark.parametrize("convention", CONVENTIONS)
def test_no_value_has_changed(convention, kind):
    recorded = json.loads(RECORDED.read_text())[f"{convention}, {kind}"]
    assert scores(convention, kind) == pytest.approx(recorded, rel=2e-5)


if __name__ == "__main__":
    earlier = json.loads(RECORDED.read_text())
    values = {
        f"{convention}, {kind}": scores(convention, kind) | earlier.get(f"{convention}, {kind}", {})
        for convention in CONVENTIONS
        for kind in ("gray", "colour")
    }
    RECORDED.write_text(json.dumps(values, indent=1) + "\n")
