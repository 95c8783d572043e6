"""Damage that a decoder would pass over, or that used to stop the wrong step."""

import gc
import io
import zlib

import numpy as np
import psutil
import pytest
import tifffile
from PIL import Image, ImageCms

import fuselab
from fuselab._io.exif import ASCII, ORIENTATION, RATIONAL, SHORT, Exif
from fuselab._io.formats.png import packed_chunk
from fuselab._io.read import open_file, read_header
from fuselab._io.video_stream import VideoStream
from scenes import banded_stack, texture
from videos import save_video

COLOUR = texture((48, 64, 3))
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def encoded(kind, mode="RGB", **options):
    Image.fromarray(COLOUR).convert(mode).save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def png_with(name, data):
    return encoded("PNG")[:33] + packed_chunk(name, data) + encoded("PNG")[33:]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a"


@pytest.mark.parametrize(
    ("layout", "tag", "value"),
    [
        ({"tile": (32, 32)}, "ImageLength", 96),
        ({"tile": (32, 32)}, "TileByteCounts", (100, 0, 100, 100)),
        ({"rowsperstrip": 16}, "ImageLength", 96),
        ({"rowsperstrip": 24}, "StripOffsets", (0, 0)),
        ({}, "SamplesPerPixel", 1),
    ],
)
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_a_tiff_with_missing_pixels_is_not_filled_in(path, layout, tag, value, compression):
    tifffile.imwrite(path, COLOUR, compression=compression, metadata=None, **layout)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags[tag].overwrite(value)
    with pytest.raises(fuselab.FuselabError, match="a: damaged"):
        fuselab.read(path)


def test_a_cmyk_jpeg_with_a_hole_is_refused(path):
    whole = encoded("JPEG", "CMYK")
    path.write_bytes(whole[:700] + whole[-20:])
    with pytest.raises(fuselab.FuselabError, match="a: damaged"):
        fuselab.read(path)


def test_a_jpeg_with_data_left_over_is_read_with_a_warning(path):
    whole = encoded("JPEG")
    path.write_bytes(whole[:-2] + 50 * b"\1" + whole[-2:])
    with pytest.warns(fuselab.FuselabWarning, match="a: may be damaged"):
        np.testing.assert_array_equal(fuselab.read(path), Image.open(io.BytesIO(whole)))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_lost_orientation_is_told_once_with_the_files_name(cli, path, kind):
    block = Exif({271: (ASCII, b"A long maker's name"), ORIENTATION: (SHORT, 6)}).block()
    path.write_bytes(encoded(kind, exif=block[:24] + b"\xff\xff\0\0" + block[28:]))
    outcome = cli("stack", path, path, "-o", "out.tif")
    assert outcome.code == 0
    (line,) = outcome.complaints
    assert f"{path}: some of its EXIF tags are damaged" in line


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("resolution", [(RATIONAL, 2**32 - 1), (RATIONAL, 0), (ASCII, b"")])
def test_an_absurd_resolution_does_not_spoil_the_output(path, suffix, resolution):
    exif = Exif({282: resolution, 283: resolution, 296: (SHORT, 2)}).block()
    fuselab.write(path.with_suffix(suffix), COLOUR, metadata=fuselab.Metadata(exif=exif))
    assert fuselab.read(path.with_suffix(suffix)).shape == COLOUR.shape


@pytest.mark.parametrize("size", ["-1", "nan", "inf", "1e-308"])
def test_an_absurd_pixel_size_is_left_out(path, size):
    tifffile.imwrite(path, COLOUR[..., 0], ome=True, metadata={"PhysicalSizeX": 0.123456})
    path.write_bytes(path.read_bytes().replace(b"0.123456", size.ljust(8).encode()))
    assert read_header(path).metadata().pixel_size is None


@pytest.mark.parametrize("padding", [1, 2_000_000])
def test_png_carries_a_flawed_or_large_profile(tmp_path, padding):
    metadata = fuselab.Metadata(icc=PROFILE + bytes(padding))
    fuselab.write(tmp_path / "a.png", COLOUR, metadata=metadata)
    assert read_header(tmp_path / "a.png").metadata() == metadata
    np.testing.assert_array_equal(fuselab.read(tmp_path / "a.png"), COLOUR)


@pytest.mark.parametrize(
    "packed", [b"not zlib", zlib.compress(PROFILE)[:50]], ids=["not zlib", "cut short"]
)
def test_a_damaged_png_profile_is_left_out(path, packed):
    path.write_bytes(png_with(b"iCCP", b"name\0\0" + packed))
    with pytest.warns(fuselab.FuselabWarning, match="a: its colour profile is damaged"):
        assert read_header(path).metadata().icc is None


@pytest.mark.parametrize(
    ("text", "kept"),
    [("ImageJ=1.54\nimages=9\nslices=9", False), ('{"shape": [9, 4]}', False), ("An ant", True)],
)
def test_a_stacks_description_does_not_follow_one_slice(tmp_path, text, kept):
    metadata = fuselab.Metadata(exif=Exif({270: (ASCII, text.encode())}).block())
    fuselab.write(tmp_path / "a.tif", COLOUR, metadata=metadata)
    np.testing.assert_array_equal(fuselab.read(tmp_path / "a.tif"), COLOUR)
    assert (text.encode() in (tmp_path / "a.tif").read_bytes()) == kept


def test_a_flipped_bit_does_not_turn_a_png(path):
    upright, turned = (Exif({ORIENTATION: (SHORT, value)}).block()[6:] for value in (1, 3))
    path.write_bytes(png_with(b"eXIf", upright).replace(upright, turned))
    with pytest.raises(fuselab.FuselabError, match="checksum"):
        fuselab.read(path)


@pytest.mark.parametrize("read", [open_file, lambda path: list(VideoStream(path).frames())])
def test_a_matroska_file_that_is_cut_short_is_named(tmp_path, read):
    path = save_video(tmp_path / "a.mkv", [COLOUR] * 10)
    live = save_video(tmp_path / "live.mkv", [COLOUR] * 10)
    whole = path.read_bytes()
    size = whole.index(b"\x18S\x80g") + 4
    live.write_bytes(whole[:size] + b"\x01" + 7 * b"\xff" + whole[size + 8 :])
    read(path), read(live)  # any warning is an error
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.warns(fuselab.FuselabWarning, match=rf"a\.mkv: has \d+ of its {len(whole)} bytes"):
        read(path)


@pytest.mark.parametrize("name", ["a.mts", "a.m2ts", "a.avi"])
def test_other_videos_that_are_cut_short_are_named(tmp_path, name):
    path = save_video(tmp_path / name, [COLOUR] * 10, codec="libx264")
    assert len(list(VideoStream(path).frames())) == 10
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises((fuselab.FuselabWarning, fuselab.FuselabError), match="cut short"):
        list(VideoStream(path).frames())


def test_an_old_imagej_stack_that_is_cut_short_is_not_one_image(path):
    note = {"description": "ImageJ=1.29v\nimages=3\n", "metadata": None}
    tifffile.imwrite(path, COLOUR.transpose(2, 0, 1), photometric="minisblack", **note)
    assert open_file(path).count == 3
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(fuselab.FuselabError, match="cut short"):
        fuselab.read(path)
    tifffile.imwrite(path, COLOUR[..., 0], **note)  # one slice, saved with the stack's tags
    assert fuselab.read(path).shape == (48, 64)


def test_a_jpeg_too_short_for_its_size_is_not_decoded(path):
    whole = encoded("JPEG")
    size = whole.index(b"\xff\xc0") + 5
    path.write_bytes(whole[:size] + 2 * (20_000).to_bytes(2) + whole[size + 4 :])
    with pytest.raises(fuselab.FuselabError, match="for 20000x20000 pixels"):
        fuselab.read(path)
    Image.new("L", (2000, 2000)).save(path, "JPEG", progressive=True)  # as short as they come
    assert not fuselab.read(path).any()


def test_a_video_is_closed_without_the_garbage_collector(tmp_path):
    """A forked process that collected a live decoder would hang, and Windows locks open files."""
    path = save_video(tmp_path / "a.mkv", banded_stack(COLOUR, 3))
    gc.disable()
    try:
        fuselab.fuse_stack(path)
        assert str(path) not in [file.path for file in psutil.Process().open_files()]
    finally:
        gc.enable()
