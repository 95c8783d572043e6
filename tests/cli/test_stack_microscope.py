import numpy as np
import pytest
import tifffile

import fuselab
from scenes import banded_stack, psnr, texture

PLAIN = ("--align=none", "--no-match-exposure")
SHARP = np.array([[texture((96, 128), 2 * t + c) for c in range(2)] for t in range(2)], np.uint16)
SHARP *= np.array([1, 100], np.uint16)[:, None, None]
# Time, Z, channel. The second channel comes into focus in the opposite order.
CUBE = np.array([[banded_stack(a, 3), banded_stack(b, 3)[::-1]] for a, b in SHARP]).swapaxes(1, 2)


def save(cube, axes="TZCYX"):
    notes = {"axes": axes, "unit": "um", "finterval": 2.5}
    tifffile.imwrite("in.tif", cube, imagej=True, resolution=(4, 4), metadata=notes)


def test_channels_and_time_points_are_fused_along_z_only(cli):
    save(CUBE)
    assert cli("stack", "in.tif", "-o", "out.tif", "--depth=depth.tif", *PLAIN).code == 0
    with tifffile.TiffFile("out.tif") as tiff:
        assert (tiff.series[0].axes, tiff.pages.first.resolution) == ("TCYX", (4, 4))
        assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["finterval"]) == ("um", 2.5)
        fused = tiff.asarray()
    for time, channel in np.ndindex(2, 2):
        assert psnr(fused[time, channel], SHARP[time, channel], 255 * 100**channel) > 27
    left = np.median(tifffile.imread("depth.tif")[..., :20], axis=(2, 3))
    np.testing.assert_allclose(left, [[0, 2], [0, 2]], atol=0.2)


def test_a_guide_channel_chooses_the_focus_for_all(cli):
    save(CUBE[0], "ZCYX")
    cli("stack", "in.tif", "-o", "out.tif", "--guide-channel=0", *PLAIN)
    blurred = CUBE[0, 0, 1, :, :20]
    assert psnr(tifffile.imread("out.tif")[1, :, :20], blurred, 25500) > 35


def test_planes_have_one_size_when_time_points_drift_differently(cli):
    scene = texture((160, 200))
    shifts = [(0, 0, 0), (0, 0, 6)]
    save(np.array([[scene[:, shift : shift + 180] for shift in row] for row in shifts]), "TZYX")
    assert cli("stack", "in.tif", "-o", "out.tif", "--align=translation", "--crop").code == 0
    still, drifting = tifffile.imread("out.tif")
    assert 168 <= still.shape[1] <= 174
    assert psnr(drifting, still) > 35


def test_ome_keeps_channel_names_and_one_channel_keeps_its_pixel_size(cli):
    notes = {"axes": "ZCYX", "PhysicalSizeX": 0.2, "Channel": {"Name": ["DAPI", "GFP"]}}
    tifffile.imwrite("in.ome.tif", CUBE[0], metadata=notes)
    cli("stack", "in.ome.tif", "-o", "all.ome.tif", *PLAIN)
    with tifffile.TiffFile("all.ome.tif") as tiff:
        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
    assert (pixels["PhysicalSizeX"], [c["Name"] for c in pixels["Channel"]]) == (
        0.2,
        ["DAPI", "GFP"],
    )
    cli("stack", "in.ome.tif", "-o", "one.tif", "--channel=1", *PLAIN)
    with tifffile.TiffFile("one.tif") as tiff:
        assert (tiff.series[0].axes, tiff.pages.first.resolution) == ("YX", (5, 5))


def test_python_never_mixes_channels(cli):
    save(CUBE)
    with pytest.raises(fuselab.FuselabError, match="channel, from 0 to 1"):
        fuselab.fuse_stack("in.tif")
    with pytest.raises(fuselab.FuselabError, match="time, from 0 to 1"):
        fuselab.fuse_stack("in.tif", channel=1)
    result = fuselab.fuse_stack("in.tif", channel=1, time=1, align="none")
    assert psnr(result.image, SHARP[1, 1], 25500) > 27
    assert result.metadata.pixel_size == (0.25, 0.25)


def test_refusals(cli):
    save(CUBE)
    cli("stack", "in.tif", "-o", "out.png").refused("out.png", "only TIFF")
    save(CUBE[0, 0], "CYX")
    cli("stack", "in.tif", "-o", "out.tif").refused("in.tif", "one Z slice")
