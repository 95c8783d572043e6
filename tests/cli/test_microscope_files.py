"""Positions, companions, LUTs, heights and OME-Zarr, from a microscope's file to the result."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import cv2
import matplotlib
import numpy as np
import pytest
import tifffile
import zarr

import fuselab
from damaged import microscopes as made
from scenes import banded_stack, psnr, texture

SHARP = np.array([texture((64, 96), seed) for seed in range(4)]).reshape(2, 2, 64, 96)
# Position, time, channel, Z.
CUBE = np.array([[[banded_stack(one, 3) for one in field]] for field in SHARP], np.uint16)
FIRE = matplotlib.colormaps["CMRmap"](np.arange(256), bytes=True)[:, :3].T.astype(np.uint16) * 257


def lay_out(files):
    Path("set").mkdir()
    for name, content in files.items():
        Path("set", name).write_bytes(content)


def save_positions(name):
    if name.endswith(".ome.tif"):
        with tifffile.TiffWriter(name) as tiff:
            for field in CUBE:
                notes = {"axes": "TCZYX", "PhysicalSizeZ": 1.5}
                tiff.write(field, photometric="minisblack", metadata=notes)
    else:
        Path(name).write_bytes(getattr(made, name[-3:])(CUBE))


@pytest.mark.parametrize("name", ["a.ome.tif", "a.nd2", "a.czi", "a.lif"])
def test_each_position_gets_a_result(cli, name):
    save_positions(name)
    outcome = cli("stack", name, "-o", "out.ome.tif", "--height=h.tif")
    assert outcome.code == 0
    for position, sharp in enumerate(SHARP):
        assert f"out-p{position}.ome.tif" in outcome.err
        assert psnr(tifffile.imread(f"out-p{position}.ome.tif"), sharp) > 27
        height = tifffile.imread(f"h-p{position}.tif")
        assert height.dtype == np.float32
        middles = np.nanmedian(height[..., [16, 48, 80]], axis=(0, 1))
        np.testing.assert_allclose(middles, [0, 1.5, 3], atol=0.4)
    cli("stack", name, "-o", "one.tif", "--position=1")
    np.testing.assert_array_equal(fuselab.read("one.tif"), fuselab.read("out-p1.ome.tif"))
    result = fuselab.fuse_stack(name, position=1, channel=0)
    np.testing.assert_array_equal(result.image, fuselab.read("one.tif")[0])
    with pytest.raises(fuselab.FuselabError, match="position, from 0 to 1"):
        fuselab.fuse_stack(name, channel=0)


def test_no_position_is_written_if_one_result_is_in_the_way(cli):
    save_positions("a.czi")
    Path("out-p1.tif").write_text("mine")
    cli("stack", "a.czi", "-o", "out.tif").refused("out-p1.tif", "already exists")
    assert {path.name for path in Path().iterdir()} == {"a.czi", "out-p1.tif"}


def test_snapshots_and_sections_among_stacks_are_passed_over(cli):
    Path("a.lif").write_bytes(made.lif([CUBE[0, :, :, :1], CUBE[1], CUBE[0, :, :, :, :1]]))
    outcome = cli("stack", "a.lif", "-o", "out.tif")
    assert (outcome.code, outcome.err.count("passed over")) == (0, 2)
    assert [path.name for path in Path().glob("out*")] == ["out-p1.tif"]
    cli("stack", "a.lif", "-o", "b.tif", "--position=2").refused("position 2", "along X and Z")


@pytest.mark.parametrize("master", ["a.companion.ome", "0.ome.tif"])
@pytest.mark.parametrize("given", ["set", "set/4.ome.tif", "set/{}"])
def test_a_set_that_one_file_describes_is_one_ome_tiff(cli, master, given):
    lay_out(made.ome_set(CUBE[0, 0], master))
    assert cli("stack", given.format(master), "-o", "out.tif").code == 0
    tifffile.imwrite("whole.ome.tif", CUBE[0], photometric="minisblack", metadata={"axes": "TCZYX"})
    cli("stack", "whole.ome.tif", "-o", "expected.tif")
    np.testing.assert_array_equal(fuselab.read("out.tif"), fuselab.read("expected.tif"))


@pytest.mark.parametrize("lost", [["a.companion.ome"], ["4.ome.tif", "5.ome.tif"]])
def test_lost_files_of_a_set_are_not_taken_for_a_smaller_one(cli, lost):
    lay_out(made.ome_set(CUBE[0, 0], "a.companion.ome"))
    for name in lost:
        Path("set", name).unlink()
    cli("stack", "set/0.ome.tif", "-o", "out.tif").refused("missing", "copy all its files")


@pytest.mark.parametrize("kind", ["zeros", "unlisted", "czi"])
def test_a_channel_with_one_plane_keeps_it(cli, kind):
    image = CUBE[0, 0].copy()
    image[0, [0, 2]] = 0
    name = {"zeros": "a.ome.tif", "unlisted": "set", "czi": "a.czi"}[kind]
    tifffile.imwrite("a.ome.tif", image, photometric="minisblack", metadata={"axes": "CZYX"})
    lay_out(made.ome_set(image, "a.companion.ome", without=[(0, 0), (0, 2)]))
    Path("a.czi").write_bytes(made.czi(image[None, None], without=[(0, 0, 0, 0), (0, 0, 0, 2)]))
    assert cli("stack", name, "-o", "out.tif").code == 0
    alone, fused = fuselab.read("out.tif")
    np.testing.assert_array_equal(alone, image[0, 1])
    assert psnr(fused, SHARP[0, 1]) > 27


def test_one_plane_is_not_smeared_by_the_drift_of_the_others(cli):
    scene, image = texture((160, 200)), np.zeros((2, 3, 160, 180), np.uint8)
    image[1] = [scene[:, shift : shift + 180] for shift in (0, 5, 10)]
    image[0, 0] = image[1, 0]
    tifffile.imwrite("a.ome.tif", image, photometric="minisblack", metadata={"axes": "CZYX"})
    assert cli("stack", "a.ome.tif", "-o", "out.tif", "--align=translation", "--crop").code == 0
    alone, fused = fuselab.read("out.tif")
    assert alone.shape[1] <= 171
    assert psnr(alone, fused) > 35


@pytest.mark.parametrize(
    ("dtype", "lut"),
    [
        (np.uint16, {"photometric": "miniswhite"}),
        (np.uint8, {"colormap": FIRE}),
        (np.uint16, {"colormap": FIRE}),
    ],
)
def test_a_lut_changes_no_value_and_is_kept(cli, dtype, lut):
    stack, notes = CUBE[0, 0, 0].astype(dtype), {"axes": "ZYX", "min": 10.0, "max": 200.0}
    tifffile.imwrite("a.tif", stack, imagej=True, metadata=notes, **lut)
    assert cli("stack", "a.tif", "-o", "out.tif").code == 0
    counts = fuselab.fuse_stack(list(stack), subject="specimen").image
    np.testing.assert_array_equal(fuselab.read("out.tif"), counts, strict=True)
    with tifffile.TiffFile("a.tif") as given, tifffile.TiffFile("out.tif") as out:
        np.testing.assert_array_equal(out.asarray(), counts)
        np.testing.assert_array_equal(out.pages[0].colormap, given.pages[0].colormap)
        assert out.pages[0].photometric == given.pages[0].photometric
        assert (out.imagej_metadata["min"], out.imagej_metadata["max"]) == (10, 200)


def test_imagejs_indexed_colour_is_still_colour(tmp_path):
    palette, indices = np.random.default_rng(0).integers(0, 256, (3, 256), np.uint16), SHARP[0, 0]
    tifffile.imwrite(tmp_path / "a.tif", indices, imagej=True, colormap=palette * 257)
    np.testing.assert_array_equal(fuselab.read(tmp_path / "a.tif"), palette.T[indices])


def test_names_colours_and_ranges_reach_each_format(cli):
    made.ome_zarr(Path("a.zarr"), CUBE[0], 3)
    for name in "out.tif", "out.ome.tif", "out.zarr":
        assert cli("stack", "a.zarr", "-o", name).code == 0
    with tifffile.TiffFile("out.tif") as tiff:
        notes, fused = tiff.imagej_metadata, tiff.asarray()
        assert "Orientation" not in tiff.pages[0].tags  # with it, ImageJ shows no composite
    assert (notes["Labels"], notes["Ranges"]) == (["GFP", "Cy5"], (100, 900, 100, 900))
    assert [lut[:, -1].tolist() for lut in notes["LUTs"]] == [[0, 255, 0], [255, 0, 255]]
    with tifffile.TiffFile("out.ome.tif") as tiff:
        channels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]["Channel"]
    assert [(c["Name"], c["Color"]) for c in channels] == [("GFP", 16711935), ("Cy5", -16711681)]
    group = zarr.open_group("out.zarr", mode="r")
    np.testing.assert_array_equal(group["0"], fused, strict=True)
    (pyramid,), channels = group.attrs["multiscales"], group.attrs["omero"]["channels"]
    assert [axis["name"] for axis in pyramid["axes"]] == ["c", "y", "x"]
    assert pyramid["datasets"][0]["coordinateTransformations"][0]["scale"] == [1, 0.25, 0.25]
    assert {c["label"]: c["color"] for c in channels} == made.CHANNELS
    assert [channels[1]["window"][end] for end in ("start", "end")] == [100, 900]


def edit_notes(store, edit):
    file = Path(store, ".zattrs")
    notes = json.loads(file.read_text())
    edit(notes)
    file.write_text(json.dumps(notes))


def test_a_result_lies_on_the_stage_where_its_first_pixel_was(cli):
    scene = texture((170, 200))
    stack = np.array([scene[at : at + 160, 2 * at : 2 * at + 180] for at in (0, 5, 10)])
    made.ome_zarr(Path("a.zarr"), np.array([[stack, stack]]), 2)
    shift = {"type": "translation", "translation": [0, 0, 0, -40_000, 70_000]}
    edit_notes(
        "a.zarr",
        lambda notes: notes["multiscales"][0]["datasets"][0]["coordinateTransformations"].append(
            shift
        ),
    )
    command = ("stack", "a.zarr", "--align=translation", "-o")
    for name in "out.zarr", "out.ome.tif", "out.tif":
        assert cli(*command, name, "--crop").code == 0
    assert cli(*command, "whole.zarr").code == 0

    def origin(store):
        level = zarr.open_group(store, mode="r").attrs["multiscales"][0]["datasets"][0]
        return level["coordinateTransformations"][1]["translation"][1:]

    assert origin("whole.zarr") == [-40, 70]
    fit = cv2.matchTemplate(
        fuselab.read("whole.zarr")[0], fuselab.read("out.zarr")[0], cv2.TM_SQDIFF
    )
    top, left = np.unravel_index(fit.argmin(), fit.shape)
    assert 0 < top < left
    y, x = -40 + 0.25 * top, 70 + 0.25 * left
    assert origin("out.zarr") == [y, x]
    with tifffile.TiffFile("out.ome.tif") as ome, tifffile.TiffFile("out.tif") as imagej:
        places = ElementTree.fromstring(ome.ome_metadata).findall(".//{*}Plane")
        assert [(float(p.get("PositionY")), float(p.get("PositionX"))) for p in places] == [
            (y, x)
        ] * 2
        assert [imagej.imagej_metadata[f"{a}origin"] for a in "yx"] == [-4 * y, -4 * x]


def test_any_channel_name_leaves_the_metadata_valid(cli):
    made.ome_zarr(Path("a.zarr"), CUBE[0], 2)
    names = [{"label": "G\x01F\0P\n\uffff"}, {"label": '\ud800<µ&"🔬'}]
    edit_notes("a.zarr", lambda notes: notes["omero"].update(channels=names))
    expected = ["G\ufffdF\ufffdP\ufffd\ufffd", '\ufffd<µ&"🔬']
    for name in "out.zarr", "out.ome.tif", "out.tif":
        assert cli("stack", "a.zarr", "-o", name).code == 0
    with tifffile.TiffFile("out.ome.tif") as ome, tifffile.TiffFile("out.tif") as imagej:
        channels = ElementTree.fromstring(ome.ome_metadata).findall(".//{*}Channel")
        assert [channel.get("Name") for channel in channels] == expected
        assert imagej.imagej_metadata["Labels"] == expected
    notes = zarr.open_group("out.zarr", mode="r").attrs
    assert [channel["label"] for channel in notes["omero"]["channels"]] == expected
    assert notes["fuselab"]["version"] == fuselab.__version__
    assert notes["fuselab"]["settings"]["method"] == "adaptive"


def test_a_field_or_a_well_of_a_plate_can_be_named(cli):
    zarr.create_group("a.zarr", zarr_format=2, attributes={"plate": {"wells": [{"path": "A/1"}]}})
    well = {"well": {"images": [{"path": "0"}, {"path": "1"}]}}
    zarr.create_group("a.zarr/A/1", zarr_format=2, attributes=well)
    for field, image in enumerate(CUBE):
        made.ome_zarr(Path(f"a.zarr/A/1/{field}"), image, 2)
    assert cli("stack", "a.zarr/A/1/1", "-o", "field.tif").code == 0
    assert psnr(fuselab.read("field.tif"), SHARP[1]) > 27
    assert cli("stack", "a.zarr/A/1", "-o", "well.tif").code == 0
    np.testing.assert_array_equal(fuselab.read("well-p1.tif"), fuselab.read("field.tif"))


def test_a_chosen_channel_keeps_its_own_colour_and_another_depth_drops_the_range(cli):
    made.ome_zarr(Path("a.zarr"), CUBE[0], 2)
    cli("stack", "a.zarr", "-o", "out.tif", "--channel=1", "--bit-depth=32")
    with tifffile.TiffFile("out.tif") as tiff:
        assert tiff.pages[0].colormap[:, -1].tolist() == [65535, 0, 65535]
        assert "max" not in tiff.imagej_metadata


def test_a_height_needs_a_z_step_and_floats(cli):
    tifffile.imwrite("a.tif", CUBE[0, 0, 0], photometric="minisblack")
    command = ("stack", "a.tif", "-o", "out.tif")
    cli(*command, "--height=h.tif").refused("a.tif", "no Z step", "--z-step")
    cli(*command, "--height=h.png", "--z-step=2").refused("h.png", "floats")
    for step in "0", "-1", "nan":
        cli(*command, "--height=h.tif", f"--z-step={step}").refused("positive")
    assert cli(*command, "--height=h.tif", "--z-step=2").code == 0
    expected = fuselab.fuse_stack("a.tif", z_step=2).height
    np.testing.assert_array_equal(fuselab.read("h.tif"), expected, strict=True)


def test_a_zarr_output_replaces_only_a_zarr_and_never_an_input(cli):
    made.ome_zarr(Path("a.zarr"), CUBE[0], 2)
    Path("mine.zarr").mkdir()
    command = ("stack", "a.zarr", "--overwrite", "-o")
    cli(*command, "mine.zarr").refused("is a folder")
    cli(*command, "a.zarr").refused("also an input")
    cli(*command, "a.zarr/0/out.tif").refused("inside an input")
    cli(*command, "out.zarr", "--depth=out.zarr/d.tif").refused("another output")
    assert cli(*command, "out.zarr").code == 0
    cli("stack", "a.zarr", "-o", "out.zarr").refused("already exists")
    assert cli(*command, "out.zarr", "--channel=1").code == 0
    assert fuselab.read("out.zarr").shape == (64, 96)
    assert {path.name for path in Path().iterdir()} == {"a.zarr", "mine.zarr", "out.zarr"}


def test_a_failure_leaves_no_zarr_behind(cli):
    Path("a.czi").write_bytes(made.czi(CUBE, without=[(1, 0, 1, 2)]))
    assert cli("stack", "a.czi", "-o", "out.zarr").code == 1
    assert [path.name for path in Path().iterdir()] == ["a.czi"]


def test_a_batch_of_zarr_results_resumes_and_spares_an_edit(cli):
    Path("in").mkdir()
    tifffile.imwrite("in/a.tif", CUBE[0, 0, 0], photometric="minisblack")
    command = ("stack", "--batch", "in", "-o", "out", "--format=zarr", "--height=h.tif")
    assert "1 stacked" in cli(*command, "--z-step=1").err
    assert "1 already finished" in cli(*command, "--z-step=1").err
    assert "1 stacked" in cli(*command, "--z-step=2").err
    assert np.nanmax(fuselab.read("out/a-h.tif")) > 3
    shutil.rmtree("out/a.zarr")
    assert "1 stacked" in cli(*command, "--z-step=2").err
    Path("out/a.zarr/labels.json").write_text(json.dumps({}))
    assert "holds labels.json" in cli(*command, "--z-step=3").err
    assert Path("out/a.zarr/labels.json").exists()


def test_a_batch_remakes_a_lost_position_of_a_file_that_starts_with_no_stack(cli):
    Path("in").mkdir()
    spectral = made.lif([CUBE[0].repeat(2, axis=0), CUBE[1]]).replace(
        'DimID="4"'.encode("utf-16-le"), 'DimID="5"'.encode("utf-16-le")
    )
    Path("in/a.lif").write_bytes(spectral)
    command = ("stack", "--batch", "in", "-o", "out")
    assert "wrote out/a-p1.tif" in cli(*command).err
    assert "0 stacked" in cli(*command).err
    Path("out/a-p1.tif").unlink()
    assert "1 stacked" in cli(*command).err


def test_a_batch_redoes_only_the_fields_of_a_zarr_that_changed(cli):
    well = {"well": {"images": [{"path": "0"}, {"path": "1"}]}}
    zarr.create_group("in/a.zarr", zarr_format=2, attributes=well)
    for field, image in enumerate(CUBE):
        made.ome_zarr(Path(f"in/a.zarr/{field}"), image, 2)
    late = Path("in/a.zarr/1/0/0.1.2.0.0").rename("late")  # as if the copy were still under way
    command = ("stack", "--batch", "in", "-o", "out", "--align=none")
    assert "2 stacked" in cli(*command).err
    late.rename("in/a.zarr/1/0/0.1.2.0.0")
    zarr.create_group("in/a.zarr/0/labels", zarr_format=2)
    assert "1 stacked, 1 already finished" in cli(*command).err
    assert psnr(fuselab.read("out/a-p1.tif")[1], SHARP[1, 1]) > 27
    Path("in").rename("moved")
    assert "2 already finished" in cli("stack", "--batch", "moved", *command[3:]).err


@pytest.mark.parametrize("zarr_format", [2, 3])
def test_a_batch_notices_a_zarr_that_was_changed_in_place(cli, zarr_format):
    made.ome_zarr(Path("in/a.zarr"), CUBE[0], zarr_format)
    command = ("stack", "--batch", "in", "-o", "out", "--align=none")
    assert "1 stacked" in cli(*command).err
    notes = Path("in/a.zarr", "zarr.json" if zarr_format == 3 else ".zattrs")
    notes.write_text(notes.read_text().replace("250", "500"))
    assert "1 stacked" in cli(*command).err
    first = Path("out/a.tif").read_bytes()
    zarr.open_array("in/a.zarr/0")[:] = CUBE[1]
    assert "made from other sources" in cli(*command).err
    assert Path("out/a.tif").read_bytes() == first


def test_time_points_that_are_called_positions_keep_their_calibration(cli):
    notes = {"axes": "TZCYX", "unit": "um", "spacing": 1.5, "Labels": ["GFP", "Cy5"] * 6}
    pages = CUBE[:, 0].swapaxes(1, 2)
    tifffile.imwrite("a.tif", pages, imagej=True, resolution=(4, 4), metadata=notes)
    assert cli("stack", "a.tif", "-o", "out.tif", "--axes=PZCYX", "--height=h.tif").code == 0
    with tifffile.TiffFile("out-p1.tif") as tiff:
        assert tiff.pages.first.resolution == (4, 4)
        assert tiff.imagej_metadata["Labels"] == ["GFP", "Cy5"]
    assert 2 < np.nanmax(fuselab.read("h-p1.tif")) <= 3
