"""What files state of themselves: transparency, and what made them."""

import struct

import numpy as np
import pytest
import tifffile
from PIL import Image

import fuselab
from fuselab import FuselabWarning
from fuselab._io.exif import Exif
from fuselab._io.inputs import open_inputs
from fuselab._io.read import open_file, read_header, read_tags
from scenes import texture

COLOUR = texture((12, 16, 3))
GRAY = COLOUR[..., 0]
ALPHA = np.full((12, 16), 255, np.uint8)
ALPHA[:3], ALPHA[:, :2] = 0, 254
OPAQUE = ALPHA == 255
VOLUME = np.stack([GRAY] * 5)


def pillow(*planes, **options):
    return lambda path: Image.fromarray(np.dstack(planes)).save(path, **options)


def keyed(pixels, key):
    marked = pixels | 1
    marked[~OPAQUE] = 0
    return lambda path: Image.fromarray(marked).save(path, transparency=key)


def paletted(path):
    image = Image.fromarray(OPAQUE.astype(np.uint8))
    image.putpalette([9, 9, 9, 200, 100, 0])
    image.save(path, transparency=bytes([128, 255]))


def tiff(*planes, extras, planar=False):
    pixels = np.dstack(planes)
    return lambda path: tifffile.imwrite(
        path,
        np.moveaxis(pixels, -1, 0) if planar else pixels,
        photometric="rgb" if planes[0].ndim == 3 else "minisblack",
        planarconfig="separate" if planar else "contig",
        extrasamples=extras,
    )


def bitmap(path):
    header = struct.pack("<IiiHHI20x4I", 108, 16, -12, 1, 32, 3, 0xFF0000, 0xFF00, 0xFF, 0xFF << 24)
    pixels = np.dstack([COLOUR[..., ::-1], ALPHA]).tobytes()
    start = struct.pack("<2sI4xI", b"BM", 122 + len(pixels), 122)
    path.write_bytes(start + header.ljust(108, b"\0") + pixels)


TRANSPARENT = {
    "colour.png": pillow(COLOUR, ALPHA),
    "gray.png": pillow(GRAY, ALPHA),
    "colour-key.png": keyed(COLOUR, (0, 0, 0)),
    "gray-key.png": keyed(GRAY, 0),
    "deep-key.png": keyed(GRAY * np.uint16(257), 0),
    "palette.png": paletted,
    "colour.webp": pillow(COLOUR, ALPHA, lossless=True),
    "colour.bmp": bitmap,
    "colour.tif": tiff(COLOUR, ALPHA, extras=[2]),
    "premultiplied.tif": tiff(COLOUR * np.uint16(257), ALPHA * np.uint16(257), extras=[1]),
    "planar.tif": tiff(COLOUR, ALPHA, extras=[2], planar=True),
    "second-extra.tif": tiff(COLOUR, 0 * GRAY, ALPHA, extras=[0, 2]),
    "float.tif": tiff(GRAY / np.float32(255), ALPHA / np.float32(255), extras=[2]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TRANSPARENT)
def test_a_frame_says_where_it_is_opaque_and_a_single_image_warns(tmp_path, name):
    TRANSPARENT[name](path := tmp_path / name)
    frame = open_inputs([path, path]).first
    assert frame.load().shape == frame.shape
    np.testing.assert_array_equal(frame.opaque(), OPAQUE, strict=True)
    for read in (lambda: fuselab.read(path), read_header(path).load):
        with pytest.warns(FuselabWarning, match="has transparent areas"):
            read()


@pytest.mark.parametrize("suffix", [".png", ".webp"])
def test_the_mask_is_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[274] = 6
    pillow(COLOUR, ALPHA, exif=exif, lossless=True)(path := tmp_path / f"a{suffix}")
    np.testing.assert_array_equal(open_file(path).first.opaque(), np.rot90(OPAQUE, -1))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("level", [0, 100, 255])
def test_even_alpha_hides_nothing(tmp_path, level):
    pillow(COLOUR, 0 * ALPHA + level)(path := tmp_path / "a.png")
    assert open_file(path).first.opaque() is None
    np.testing.assert_array_equal(fuselab.read(path), COLOUR)


@pytest.mark.parametrize("suffix", [".png", ".webp", ".bmp", ".tif", ".jpg"])
def test_the_header_tells_that_there_is_no_alpha(tmp_path, suffix):
    pillow(COLOUR)(path := tmp_path / f"a{suffix}")
    assert open_file(path).first.opaque is None


def test_an_extra_sample_of_no_stated_meaning_is_no_alpha(tmp_path):
    tiff(COLOUR, ALPHA, extras=[0])(path := tmp_path / "a.tif")
    frame = open_file(path).first
    assert frame.opaque is None
    with pytest.warns(FuselabWarning, match="has extra samples"):
        np.testing.assert_array_equal(frame.load(), COLOUR)


@pytest.mark.parametrize("axes", [None, "TYX", "YZX"])
@pytest.mark.parametrize(
    ("options", "instrument"),
    [
        ({}, ""),
        ({"imagej": True, "metadata": {"axes": "ZYX"}}, ""),
        ({"imagej": True, "metadata": {"axes": "ZYX", "unit": "pixel"}}, ""),
        ({"imagej": True, "metadata": {"axes": "ZYX", "unit": "inch"}}, ""),
        ({"imagej": True, "metadata": {"axes": "ZYX", "unit": "um"}}, "its ImageJ calibration"),
        ({"ome": True, "metadata": {"axes": "ZYX"}}, "its OME metadata"),
    ],
)
def test_what_a_tiff_states_of_a_microscope(tmp_path, options, instrument, axes):
    tifffile.imwrite(path := tmp_path / "a.tif", VOLUME, **options)
    recording = open_inputs(path, axes=axes)
    assert (recording.instrument, recording.is_volume) == (instrument, True)


@pytest.mark.parametrize(
    ("names", "instrument"),
    [
        (["r01c01f01p0{}-ch1sk1fk1fl1.tiff"], "its files' names"),
        (["p_A01_s1_w1_z{}.tif", "p_A01_s1_w2_z{}.tif"], "its files' names"),
        (["beetle_z{}.tif"], ""),
        (["IMG_{}.tif"], ""),
    ],
)
def test_what_names_state_of_a_microscope(tmp_path, names, instrument):
    for name in names:
        for z in (1, 2, 3):
            tifffile.imwrite(tmp_path / name.format(z), GRAY)
    recording = open_inputs(tmp_path)
    assert (recording.instrument, recording.is_volume) == (instrument, False)


def test_only_one_array_is_a_volume():
    assert open_inputs(VOLUME).is_volume
    assert not open_inputs(list(VOLUME)).is_volume


@pytest.mark.parametrize(
    ("main", "photo", "expected"),
    [
        ({}, {33437: 2.8}, True),
        ({}, {37386: 100.0}, True),
        ({}, {34855: 200}, True),
        ({}, {36867: "2024:05:01 10:00:00"}, True),
        ({}, {36867: "    :  :     :  :  "}, False),
        ({271: "Scanners Ltd", 305: "An editor", 306: "2024:05:01 10:00:00"}, {}, False),
    ],
)
def test_only_shooting_tags_show_a_camera(tmp_path, main, photo, expected):
    exif = Image.Exif()
    exif.update(main)
    exif.get_ifd(34665).update(photo)
    pillow(COLOUR, exif=exif)(path := tmp_path / "a.jpg")
    assert Exif.parse(read_tags(path).exif).is_cameras is expected
