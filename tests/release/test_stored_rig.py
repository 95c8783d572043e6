"""Rig files, as each format version wrote them."""

from pathlib import Path

import numpy as np
import pytest

from fuselab._align.rig import read_rig

STORED = Path(__file__).with_name("stored")
CENTRE_AND_CORNER = np.array([[39.5, 29.5], [0, 0]])


def test_version_1_has_no_lens():
    rig = read_rig(STORED / "v1/rig.json")
    assert rig.to_visible(CENTRE_AND_CORNER) == pytest.approx(np.array([[42.5, 27.5], [3, -2]]))
    assert (rig.is_mirrored, rig.error) == (False, None)


def test_version_2_straightens_and_then_mirrors():
    rig = read_rig(STORED / "v2/rig.json")
    # The lens moves the corner out to (-3.95, -2.95).
    expected = np.array([[42.5, 27.5], [85.95, -4.95]])
    assert rig.to_visible(CENTRE_AND_CORNER) == pytest.approx(expected)
    assert (rig.is_mirrored, rig.error) == (True, 0.75)
