"""RAW in and DNG out, judged by what LibRaw and ExifTool make of the result."""

import shutil
import struct
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

import fuselab
from raw_files import TO_CAMERA, developed, light_of, shoot_dng
from scenes import banded_stack, texture

TUNGSTEN = [1.3, 1, 2.6, 1]
# As in a photo, the fine detail is in the brightness, which is what demosaicing assumes.
COLOURS = cv2.GaussianBlur(texture((96, 128, 3), seed=1), (0, 0), 4) / 180
SHARP = (cv2.GaussianBlur(texture(), (0, 0), 0.8)[..., None] * COLOURS).clip(0, 255).astype("u1")


def psnr(first, second):
    return -10 * np.log10(np.mean((first - second)[8:-8, 8:-8] ** 2))


@pytest.fixture
def shot(cli):
    def shoot(frames=None, **options):
        for index, light in enumerate(frames or map(light_of, banded_stack(SHARP))):
            shoot_dng(Path(f"frames/{index}.dng"), light, **options)

    return shoot


def stacked(cli, *more):
    outcome = cli("stack", "frames", "-o", "sharp.dng", "--no-crop", *more)
    assert (outcome.code, outcome.complaints) == (0, [])
    return Path("sharp.dng")


@pytest.mark.parametrize("orientation", [1, 3, 6, 8, 5])
def test_the_result_develops_as_a_sharp_shot_would(cli, shot, orientation):
    shot(orientation=orientation)
    shoot_dng(Path("truth.dng"), light_of(SHARP), orientation)
    result = stacked(cli)
    assert psnr(developed(result), developed("truth.dng")) > 42
    assert psnr(developed("frames/0.dng"), developed("truth.dng")) < 35
    # At a wrong white, LibRaw's demosaicing of the truth leaves a fine pattern of its own.
    warm = (cv2.blur(developed(path, TUNGSTEN), (4, 4)) for path in (result, "truth.dng"))
    assert psnr(*warm) > 38


def test_the_values_are_the_sensors_with_no_balance_or_curve(cli, shot):
    light = np.full((64, 96, 3), (0.5, 0.3, 0.1))
    shot([light, light])
    with tifffile.TiffFile(stacked(cli)) as tiff:
        preview, (sensor,) = tiff.pages.first, tiff.pages.first.pages
        assert sensor.asarray()[30, 40] / 65535 == pytest.approx(TO_CAMERA @ light[0, 0], abs=3e-4)
        assert light_of(preview.asarray()[30, 40]) == pytest.approx(light[0, 0], abs=0.01)


@pytest.mark.parametrize("assumed", [1, 3])
def test_it_has_three_colours_whatever_tifffile_assumes(cli, shot, monkeypatch, assumed):
    monkeypatch.setitem(tifffile.TIFF.PHOTOMETRIC_SAMPLES, tifffile.PHOTOMETRIC.LINEAR_RAW, assumed)
    shot()
    with tifffile.TiffFile(stacked(cli)) as tiff:
        (sensor,) = tiff.pages.first.pages
        assert (sensor.photometric, sensor.shape, sensor.extrasamples) == (34892, SHARP.shape, ())


def test_clipped_highlights_stay_white_though_a_frame_is_dimmed(cli, shot):
    frames = [
        light_of(frame) * flash for frame, flash in zip(banded_stack(SHARP), (1.25, 1), strict=True)
    ]
    for frame in frames:
        frame[30:70, 10:118] = 9
    shot(frames)
    result = stacked(cli, "--reference", "1", "--match-exposure")
    for balance in None, TUNGSTEN:
        assert developed(result, balance)[36:64, 16:112].min() > 0.995


def test_exiftool_finds_no_fault_and_the_cameras_data(cli, shot, exiftool):
    shot(tags=[(50730, "2i", 1, (1, 4)), (50736, "2I", 4, (90, 1, 90, 1, 28, 10, 28, 10))])
    for frame in Path("frames").iterdir():
        exiftool(frame, "-LensModel=Macro 90", "-ISO=200", "-XMP:Rating=4")
    tags, own = exiftool(stacked(cli)), exiftool("frames/0.dng")
    for name in ["ColorMatrix1", "BaselineExposure", "DNGLensInfo", "LensModel", "Model", "ISO"]:
        assert tags[f"EXIF:{name}"] == own[f"EXIF:{name}"]
    assert tags["XMP:Rating"] == 4
    printed = subprocess.check_output(["exiftool", "-validate", "-error", "-a", "sharp.dng"])
    assert b"rror" not in printed


def test_a_third_light_and_its_description_are_kept(cli, shot):
    matrix = tuple(part for value in np.eye(3, dtype=int).ravel().tolist() for part in (value, 1))
    light = struct.pack("<H4I", 0, 31, 100, 33, 100)
    shot(tags=[(52529, "H", 1, 255), (52531, "2i", 9, matrix), (52535, 7, len(light), light)])
    with tifffile.TiffFile(stacked(cli)) as tiff:
        found = [tiff.pages.first.tags.valueof(tag) for tag in (52529, 52531, 52535, 50706)]
    assert found == [255, matrix, light, bytes([1, 6, 0, 0])]


def test_a_real_cameras_files_keep_their_colours(cli, data):
    (original,) = data.glob("odd-files/*.KDC")
    Path("frames").mkdir()
    for name in "ab":
        shutil.copy(original, f"frames/{name}.kdc")
    assert psnr(developed(stacked(cli, "--method", "ave")), developed(original)) > 55


def gain_map(stage, area, grid, plane=0, planes=1, pitch=1, flags=1):
    grid = np.atleast_3d(grid).astype(">f4")
    spacing = [1 / max(count - 1, 1) for count in grid.shape[:2]]
    head = *area, plane, planes, pitch, pitch, *grid.shape[:2], *spacing, 0, 0, grid.shape[2]
    data = struct.pack(">10I4dI", *head) + grid.tobytes()
    opcodes = struct.pack(">5I", 1, 9, 0x01030000, flags, len(data)) + data
    return [({2: 51009, 3: 51022}[stage], 7, len(opcodes), opcodes)]


@pytest.mark.parametrize(
    ("tags", "gains"),
    [
        (gain_map(2, (0, 0, 64, 96), [[1, 3]], flags=0), (1, 1, 1)),
        (gain_map(2, (1, 1, 64, 96), [[1, 3]], pitch=2), (0, 0, 1)),
        (gain_map(3, (0, 0, 64, 96), [[(1, 1), (3, 1)]], plane=1, planes=2), (0, 1, 0)),
    ],
)
def test_gain_maps_are_applied(cli, shot, tags, gains):
    """Each rises from 1 at the left to 3 at the right, in the colours that ``gains`` marks."""
    shot([np.full((64, 96, 3), 0.2)] * 2, sensor_tags=tags)
    with tifffile.TiffFile(stacked(cli, "--method", "ave")) as tiff:
        row = tiff.pages.first.pages[0].asarray()[30] / 65535 / (0.2 * TO_CAMERA.sum(axis=1))
    expected = 1 + np.outer((np.arange(96) + 0.5) / 48, gains)
    assert row[8:-8] == pytest.approx(expected[8:-8], abs=0.01)


def test_frames_that_are_not_raw_are_refused_and_raw_twins_are_preferred(cli, shot):
    for index, frame in enumerate(banded_stack(SHARP)):
        fuselab.write(f"frames/{index}.jpg", frame)
    cli("stack", "frames", "-o", "sharp.dng").refused("0.jpg: is not camera RAW")
    with pytest.raises(fuselab.FuselabError, match="only a stack of RAW frames"):
        fuselab.write("sharp.dng", SHARP.astype(np.uint16))
    shot()
    assert developed(stacked(cli)).shape == SHARP.shape


def test_python_and_a_batch_write_the_same_file_which_is_no_frame_later(cli, shot):
    shot()
    result = fuselab.fuse_stack("frames", raw=True, crop=False)
    fuselab.write("python.dng", result.image, metadata=result.metadata)
    assert cli("stack", "--batch", "frames", "-o", "out", "--format=dng", "--no-crop").code == 0
    assert next(Path("out").glob("*.dng")).read_bytes() == Path("python.dng").read_bytes()
    shutil.copy("python.dng", "frames")
    assert "python.dng" in cli("stack", "frames", "-o", "again.dng", "--no-crop").err
    assert Path("again.dng").read_bytes() == Path("python.dng").read_bytes()


def test_a_jpeg_from_raw_frames_needs_no_warning(cli, shot):
    shot()
    outcome = cli("stack", "frames", "-o", "sharp.jpg")
    assert (outcome.code, outcome.complaints) == (0, [])


def test_each_frame_is_developed_once(cli, shot, monkeypatch):
    from fuselab._io.formats import raw

    shot()
    develop, paths = raw._develop, []
    monkeypatch.setattr(raw, "_develop", lambda path, *a: paths.append(path) or develop(path, *a))
    stacked(cli)
    assert len(paths) == len(set(paths)) == 2
