"""Correcting a stack that does not move by a dark frame and a flat field."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

import fuselab
from fuselab._core.work import no_progress
from fuselab._retouch.file import write_record
from fuselab._retouch.sources import BrushSources, open_for_retouching
from fuselab._stack.settings import StackSettings

RANDOM = np.random.default_rng(0)
SCENE = RANDOM.uniform(500, 3000, (3, 48, 64))
DARK = RANDOM.integers(90, 200, (48, 64))
LIGHT = RANDOM.uniform(0.6, 1.4, (48, 64))
LIGHT /= LIGHT.mean()
PLAIN = {"method": "max", "align": "none"}
BOTH = ("--method", "max", "--align", "none", "--dark", "darks", "--flat", "flat.tif")


def save(path, values, dtype=np.uint16):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    fuselab.write(path, np.rint(values).astype(dtype), overwrite=True)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index, plane in enumerate(SCENE):
        save(f"shoot/frames/{index}.tif", plane * LIGHT + DARK)
    for index, offset in enumerate([-20, 20]):
        save(f"darks/{index}.tif", DARK + offset)
    save("flat.tif", 20000 * LIGHT + DARK)


def test_the_scene_comes_back(cli):
    both = fuselab.fuse_stack("shoot/frames", dark="darks", flat=Path("flat.tif"), **PLAIN).image
    np.testing.assert_allclose(both, SCENE.max(axis=0), atol=1.6)
    dark = fuselab.fuse_stack("shoot/frames", dark="darks", **PLAIN).image
    np.testing.assert_allclose(dark, SCENE.max(axis=0) * LIGHT, atol=0.51)
    cli("stack", "shoot/frames", "-o", "a.tif", *BOTH)
    np.testing.assert_array_equal(fuselab.read("a.tif"), both)


def test_each_channel_gets_its_own_dark_frame():
    darks = np.uint16([DARK, 2 * DARK])
    tifffile.imwrite("two.tif", darks, imagej=True, metadata={"axes": "CYX"})
    volume = np.uint16(SCENE)[:, None] + darks
    for channel in 0, 1:
        result = fuselab.fuse_stack(volume, axes="ZCYX", channel=channel, dark="two.tif", **PLAIN)
        np.testing.assert_array_equal(result.image, np.uint16(SCENE).max(axis=0))


def test_a_clipped_hot_pixel_leaves_no_hole():
    frame, dark = np.full((40, 40, 3), 150, np.uint8), np.zeros((40, 40, 3))
    frame[9, 20], dark[9, 20] = 255, 250
    save("hot.png", dark, np.uint8)
    assert (fuselab.fuse_stack([frame, frame], dark="hot.png", **PLAIN).image == 150).all()


def test_a_flat_field_follows_the_sensor_whatever_its_orientation_tag(exiftool):
    save("turned.tif", 20000 * LIGHT + DARK)
    exiftool("turned.tif", "-Orientation#=6")
    result = fuselab.fuse_stack("shoot/frames", dark="darks", flat="turned.tif", **PLAIN)
    np.testing.assert_allclose(result.image, SCENE.max(axis=0), atol=1.6)


@pytest.mark.parametrize(
    ("values", "dtype", "message"),
    [
        (DARK[:20], np.uint16, "is 64x20, but"),
        (DARK, np.uint8, "holds uint8, but"),
        (np.dstack([DARK, DARK, 2 * DARK]), np.uint16, "is in colour"),
        (DARK, np.uint16, "too dark to be a flat field"),
    ],
)
def test_an_unfit_flat_field_is_refused(values, dtype, message):
    save("flat.tif", values, dtype)
    with pytest.raises(fuselab.FuselabError, match=f"flat.tif: .*{message}"):
        fuselab.fuse_stack("shoot/frames", dark="darks", flat="flat.tif")


def test_other_mistakes_are_named():
    for dark, message in [
        ("shoot/frames/0.tif", "both a dark frame and a frame"),
        ("missing.tif", "missing.tif"),
        (DARK, "name a file or folder"),
    ]:
        with pytest.raises(fuselab.FuselabError, match=message):
            fuselab.fuse_stack("shoot/frames", dark=dark)


@pytest.mark.parametrize("output", ["flat.tif", "darks/1.tif"])
def test_they_are_never_overwritten(cli, output):
    before = Path(output).read_bytes()
    assert cli("stack", "shoot/frames", "-o", output, "--overwrite", *BOTH).code
    assert Path(output).read_bytes() == before


def test_a_batch_passes_over_them_and_is_redone_when_they_change(cli):
    shutil.move("darks", "shoot/darks")
    batch = ("stack", "shoot", "--batch", "-o", "out", *BOTH[:4], "--dark", "shoot/darks")
    assert "1 stacked, 0 already" in cli(*batch).err
    assert "0 stacked, 1 already" in cli(*batch).err
    save("shoot/darks/2.tif", DARK + 30)
    assert "1 stacked, 0 already" in cli(*batch).err


def test_a_retouch_file_needs_the_same_flat_field_wherever_it_is(cli):
    settings = StackSettings(dark="darks", flat="flat.tif", **PLAIN)
    opened = open_for_retouching([Path("shoot/frames")], settings, None)
    write_record(Path("a.json"), BrushSources(opened, no_progress).record)
    replay = ("stack", "shoot/frames", "-o", "a.tif", "--retouch", "a.json", "--overwrite")
    cli(*replay)
    np.testing.assert_allclose(fuselab.read("a.tif"), SCENE.max(axis=0), atol=1.6)
    shutil.move("flat.tif", "moved.tif")
    assert not cli(*replay, "--flat", "moved.tif").code
    save("moved.tif", 20000 * LIGHT[::-1])
    assert "have changed" in cli(*replay, "--flat", "moved.tif").err
