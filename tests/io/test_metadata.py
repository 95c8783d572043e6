import struct

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms
from PIL.TiffImagePlugin import IFDRational

import fuselab
from fuselab._io import write_tiff
from fuselab._io.exif import Exif
from fuselab._io.read import read_header
from scenes import texture

COLOUR = texture((40, 50, 3))
ICC = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
PHOTO, GPS, INTEROP = 34665, 34853, 40965
THUMBNAIL = b"\xff\xd8 a stale thumbnail"


def camera_exif():
    exif = Image.Exif()
    exif.update({271: "Acme", 274: 6, 282: 300.0, 283: 300.0, 296: 2, 318: (0.25, 0.5)})
    exif.update({270: "Käfer".encode(), 33432: "© Zoë".encode()})
    exif[PHOTO] = {33434: 0.008, 37380: -0.5, 37500: b"note", 40962: 6000, INTEROP: {1: "R98"}}
    exif[GPS] = {1: "N", 2: (48.0, 8.0, 30.5)}
    return exif.tobytes() + THUMBNAIL


@pytest.mark.filterwarnings("ignore:Tag data")
@pytest.mark.parametrize("source", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize("target", [".jpg", ".png", ".tif", ".big.tif"])
def test_exif_is_kept_and_true_of_the_output(tmp_path, monkeypatch, source, target):
    shot, result = tmp_path / f"a{source}", tmp_path / f"b{target}"
    # In a TIFF, Pillow itself loses the interoperability tags and all but ASCII text.
    Image.fromarray(COLOUR).save(shot, exif=camera_exif(), icc_profile=ICC)
    if target == ".big.tif":
        monkeypatch.setattr(write_tiff, "_CLASSIC_BYTES", 0)
    fuselab.write(result, fuselab.read(shot)[:30, :20], metadata=read_header(shot).metadata())
    with Image.open(result) as image:
        exif = image.getexif()
        photo = exif.get_ifd(PHOTO)
        assert (image.size, exif[274], photo[40962], photo[40963]) == ((20, 30), 1, 20, 30)
        assert (exif[271], exif[282], exif[318]) == ("Acme", 300, (0.25, 0.5))
        assert (float(photo[33434]), photo[37380], photo[37500]) == (0.008, -0.5, b"note")
        assert exif.get_ifd(GPS) == {1: "N", 2: (48, 8, 30.5)}
        assert source == ".tif" or exif.get_ifd(INTEROP) == {1: "R98"}
        assert image.info["icc_profile"] == ICC
    assert source == ".tif" or "© Zoë".encode() in result.read_bytes()
    assert THUMBNAIL not in result.read_bytes()


def test_tags_keep_their_types():
    entries = struct.pack("<HHI4s", 37121, 7, 4, b"\1\2\3\0") + struct.pack(
        "<HHII", 37380, 10, 1, 56
    )
    first = struct.pack("<HHHIII", 1, PHOTO, 4, 1, 26, 0)
    block = b"II*\0\x08\0\0\0" + first + b"\2\0" + entries + bytes(4) + struct.pack("<ii", 1, 3)
    assert Exif.parse(block).block() == b"Exif\0\0" + block


def test_a_ratio_of_zeros_is_unknown():
    unknown = IFDRational(0, 0)
    exif = Exif(photo={41988: (5, unknown)}, gps={1: (2, b"N"), 3: (2, b"E")})
    exif.gps |= dict.fromkeys([2, 4], (5, (unknown,) * 3))
    assert (exif.digital_zoom, exif.position) == (1, None)


def test_png_exif_after_the_pixels(tmp_path):
    path = tmp_path / "a.png"
    Image.fromarray(COLOUR).save(path, exif=camera_exif())
    data = path.read_bytes()
    start = data.index(b"eXIf") - 4
    stop = start + 12 + int.from_bytes(data[start : start + 4])
    path.write_bytes(data[:start] + data[stop:-12] + data[start:stop] + data[-12:])
    np.testing.assert_array_equal(fuselab.read(path), np.rot90(COLOUR, -1))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_a_colour_profile_is_not_put_on_gray_pixels(tmp_path, suffix):
    fuselab.write(tmp_path / f"a{suffix}", COLOUR[..., 0], metadata=fuselab.Metadata(icc=ICC))
    with Image.open(tmp_path / f"a{suffix}") as image:
        assert "icc_profile" not in image.info


def test_metadata_too_long_for_one_jpeg_segment(tmp_path):
    exif, icc = Image.Exif(), ICC + bytes(150_000)
    exif[PHOTO] = {33434: 0.5, 37500: bytes(100_000)}
    fuselab.write(
        tmp_path / "a.jpg", COLOUR, metadata=fuselab.Metadata(exif=exif.tobytes(), icc=icc)
    )
    with Image.open(tmp_path / "a.jpg") as image:
        assert image.info["icc_profile"] == icc
        assert image.getexif().get_ifd(PHOTO) == {33434: 0.5, 40962: 50, 40963: 40}


@pytest.mark.parametrize("name", ["b.tif", "b.ome.tif"])
@pytest.mark.parametrize(
    "options",
    [
        {"imagej": True, "resolution": (4, 2), "metadata": {"unit": "micron"}},
        {"imagej": True, "resolution": (4000, 2000), "metadata": {"unit": "mm"}},
        {
            "ome": True,
            "metadata": {"PhysicalSizeX": 250, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.5},
        },
    ],
)
def test_pixel_size_is_kept(tmp_path, options, name):
    tifffile.imwrite(tmp_path / "a.tif", COLOUR[..., 0], **options)
    fuselab.write(
        tmp_path / name, COLOUR[..., 0], metadata=read_header(tmp_path / "a.tif").metadata()
    )
    with tifffile.TiffFile(tmp_path / name) as tiff:
        if tiff.is_ome:
            pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
            assert (pixels["PhysicalSizeX"], pixels["PhysicalSizeY"]) == (0.25, 0.5)
        else:
            assert (tiff.pages.first.resolution, tiff.imagej_metadata["unit"]) == ((4, 2), "um")
        assert tiff.is_ome == (".ome" in name)
