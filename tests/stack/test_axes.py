"""Volumes whose axes are named by letters or by xarray, and files whose labels are wrong."""

import dask.array
import numpy as np
import pytest
import tifffile
import xarray
from hypothesis import given
from hypothesis import strategies as st

import fuselab
from fuselab._io.inputs import open_inputs
from scenes import banded_stack, psnr, texture

PLAIN = {"align": "none", "match_exposure": False}
SHARP = np.array([[texture((48, 64), 2 * t + c) for c in range(2)] for t in range(2)])
TCZYX = np.array([[banded_stack(plane, 4) for plane in time] for time in SHARP])
NUMBERED = np.arange(2 * 3 * 4 * 5 * 6, dtype=np.uint16).reshape(2, 3, 4, 5, 6)


def pixels(recording):
    return np.array([[[f.load() for f in stack] for stack in time] for time in recording.stacks])


def in_order(cube, axes):
    return cube.transpose(["TCZYX".index(letter) for letter in axes])


@given(st.permutations("TCZYX").map("".join))
def test_any_order_of_axes_gives_the_same_frames(axes):
    volume = in_order(NUMBERED, axes)
    np.testing.assert_array_equal(pixels(open_inputs(volume, axes=axes)), NUMBERED)
    named = xarray.DataArray(volume, dims=list(axes.lower()))
    np.testing.assert_array_equal(pixels(open_inputs(named)), NUMBERED)


@pytest.mark.parametrize("axes", ["TCZYX", "YXZCT", "CXTYZ"])
def test_project_fuses_each_channel_and_time_point_by_itself(axes):
    result = fuselab.project(in_order(TCZYX, axes), axes=axes, **PLAIN)
    planes = result.transpose([axes.replace("Z", "").index(letter) for letter in "TCYX"])
    for place in np.ndindex(2, 2):
        np.testing.assert_array_equal(
            planes[place], fuselab.fuse_stack(TCZYX[place], **PLAIN).image
        )
        assert psnr(planes[place], SHARP[place]) > 27


def test_positions_and_colour_keep_their_places():
    volume = np.stack([TCZYX[:, 0]] * 3, axis=1) // np.uint8([1, 2, 4])[:, None, None, None]
    result = fuselab.project(volume, axes="PSZYX", **PLAIN)
    assert result.shape == (2, 3, 48, 64)
    assert psnr(result[1, 1], SHARP[1, 0] // 2) > 30


def test_a_drifting_volume_keeps_its_size_and_its_channels_move_together():
    scene = texture((160, 200))
    slices = np.array([scene[:, shift : shift + 180] for shift in (0, 3, 6)])
    result = fuselab.project(np.array([slices, 255 - slices]), axes="CZYX", align="translation")
    assert psnr(result[0], slices[1]) > 35
    assert psnr(result[1], 255 - slices[1]) > 35


def test_an_xarray_keeps_its_names_coordinates_and_attributes():
    coordinates = {
        "y": np.arange(48) * 0.2,
        "x": np.arange(64) * 0.25,
        "z": ("z", np.arange(4) * 1500, {"units": "nm"}),
        "channel": ["DAPI", "GFP"],
        "laser": ("z", [1, 2, 3, 4]),
    }
    volume = xarray.DataArray(
        TCZYX[0].transpose(2, 3, 1, 0), coordinates, ("y", "x", "z", "channel"), "cells", {"na": 1}
    )
    result = fuselab.project(volume.chunk(z=1), **PLAIN)
    assert (result.dims, result.name, result.attrs) == (("y", "x", "channel"), "cells", {"na": 1})
    assert set(result.coords) == {"y", "x", "channel"}
    assert psnr(result.sel(channel="GFP"), SHARP[0, 1]) > 27

    one = fuselab.fuse_stack(volume.sel(channel="DAPI"), **PLAIN)
    assert psnr(one.image, SHARP[0, 0]) > 27
    assert one.metadata.pixel_size == pytest.approx((0.25, 0.2))
    assert np.nanmedian(one.height[:, 52:]) == pytest.approx(4.5, abs=0.4)


@pytest.mark.parametrize("z", [[0, 1, 2, 3], [0.0, 1.0, 2.0, 4.0], list("abcd")])
def test_indices_and_uneven_coordinates_are_no_z_step(z):
    volume = xarray.DataArray(TCZYX[0, 0], {"z": z}, ("z", "y", "x"))
    assert open_inputs(volume).calibration.z_step is None


@pytest.mark.parametrize("dims", [None, ("frame", "y", "x"), ("z", "height", "width")])
def test_unknown_names_keep_the_usual_order(dims):
    volume = xarray.DataArray(NUMBERED[0, 0], dims=dims)
    np.testing.assert_array_equal(pixels(open_inputs(volume))[0, 0], NUMBERED[0, 0])


def test_a_lazy_volume_is_computed_a_slice_at_a_time():
    computed = []

    def note(block):
        computed.append(block.shape)
        return block

    lazy = dask.array.from_array(in_order(NUMBERED, "YXZCT"), chunks=(-1, -1, 1, 1, 1))
    lazy = xarray.DataArray(lazy.map_blocks(note, meta=lazy._meta), dims=list("yxzct"))
    recording = open_inputs(lazy)
    assert computed == []
    np.testing.assert_array_equal(recording.stacks[1][2][3].load(), NUMBERED[1, 2, 3])
    assert computed == [(5, 6, 1, 1, 1)]


def test_a_list_runs_along_z():
    slices = list(NUMBERED[0].swapaxes(0, 1))
    for axes in ("ZCYX", "cyx"):
        np.testing.assert_array_equal(pixels(open_inputs(slices, axes=axes)), NUMBERED[:1])


def test_signed_values_and_nan_are_read_as_they_are():
    volume = NUMBERED[0, 0] - np.float32(50)
    volume[:, 0] = np.nan
    np.testing.assert_array_equal(pixels(open_inputs(volume))[0, 0], volume)


@pytest.mark.parametrize(
    ("volume", "axes", "words"),
    [
        (TCZYX, None, "axes='CZYX'"),
        (TCZYX, "ZYX", "give 5 letters"),
        (TCZYX, "ZZCYX", "its own letter"),
        (TCZYX, "ABZYX", "not understood"),
        (TCZYX, "TSZYX", "where RGB has 3"),
        (TCZYX[0], "TCYX", "have no Z"),
        (TCZYX[:0], "PCZYX", "no frames"),
        (xarray.DataArray(TCZYX[0], dims=("well", "z", "y", "x")), None, "'well'"),
        ([SHARP[0, 0]], None, "give an array"),
    ],
)
def test_unclear_axes_are_refused(volume, axes, words):
    with pytest.raises(fuselab.FuselabError, match=words):
        fuselab.project(volume, axes=axes)


@pytest.mark.parametrize(
    ("order", "how", "axes"),
    [
        ("ZYX", {"imagej": True, "metadata": {"axes": "TYX"}}, "ZYX"),
        ("ZCYX", {"imagej": True, "metadata": {"axes": "TCYX"}}, "ZCYX"),
        ("CZYX", {"imagej": True, "metadata": {"axes": "ZCYX"}}, "CZYX"),
        ("CZYX", {"ome": True, "metadata": {"axes": "CZYX"}}, "CZYX"),
        ("ZTCYX", {"ome": True, "metadata": {"axes": "CZTYX"}}, "ZTCYX"),
        ("TCZYX", {"photometric": "minisblack"}, "TCZYX"),
        ("YXZ", {"photometric": "minisblack"}, "YXZ"),
        ("ZYX", {"photometric": "rgb", "planarconfig": "separate"}, "ZYX"),
        ("YXZ", {"photometric": "rgb"}, "ZYX"),
        ("ZYXC", {"photometric": "rgb"}, "ZYXC"),
    ],
)
def test_a_file_is_relabelled(tmp_path, order, how, axes):
    cube = NUMBERED[: 2 if "T" in order else 1, : 3 if "C" in order else 1]
    lacking = "".join(letter for letter in "TC" if letter not in order)
    tifffile.imwrite(tmp_path / "a.tif", in_order(cube, lacking + order).squeeze(), **how)
    np.testing.assert_array_equal(pixels(open_inputs(tmp_path / "a.tif", axes=axes)), cube)


@pytest.mark.parametrize(
    "how",
    [
        {"imagej": True, "metadata": {"axes": "TYX"}},
        {"photometric": "rgb", "planarconfig": "separate"},
    ],
    ids=["as time", "as RGB"],
)
def test_the_refusal_of_mislabelled_slices_says_how_to_go_on(cli, how):
    tifffile.imwrite("in.tif", np.array(banded_stack(SHARP[0, 0], 3)), **how)
    cli("stack", "in.tif", "-o", "out.tif").refused("in.tif", "--axes")
    cli("stack", "in.tif", "-o", "out.tif", "--axes=TCZYX").refused("in.tif", "3 letters")
    assert cli("stack", "in.tif", "-o", "out.tif", "--axes=ZYX", "--align=none").code == 0
    assert psnr(tifffile.imread("out.tif"), SHARP[0, 0]) > 27
