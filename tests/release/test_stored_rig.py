"""Rig files, as each format version wrote them."""

import json
from pathlib import Path

import numpy as np
import pytest

import fuselab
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


@pytest.mark.parametrize("zoom", [1, 1.6], ids=["for-the-counts", "for-the-picture"])
def test_version_1_fits_a_zoomed_flir_file_whichever_it_was_made_for(data, tmp_path, zoom):
    shot, saved = data / "radiometric/t640-zoomed.jpg", tmp_path / "rig.json"
    right = fuselab.fuse_thermal(shot, method="ave")
    from_picture = np.diag([1 / zoom, 1 / zoom, 1])
    from_picture[:2, 2] = np.array([319.5, 239.5]) * (1 - 1 / zoom)
    height, width = right.image.shape[:2]
    sizes = {"ir": {"width": 640, "height": 480}, "visible": {"width": width, "height": height}}
    matrix = (right.transforms[0] @ from_picture).tolist()
    saved.write_text(json.dumps({"version": 1, "matrix": matrix} | sizes))
    found = fuselab.fuse_thermal(shot, method="ave", transform=saved).transforms[0]
    assert found[:2] == pytest.approx(right.transforms[0][:2], rel=0.01, abs=0.01)
    blank = np.full((height, width), 90, np.uint8)
    with pytest.warns(fuselab.FuselabWarning, match="zoomed picture or for the whole sensor"):
        fuselab.fuse_thermal(shot, blank, method="ave", transform=saved)
