import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

import fuselab
from fuselab._io.read import read_header
from scenes import psnr, texture

GRAY, COLOUR = texture((40, 50)), texture((40, 50, 3))


@pytest.mark.parametrize("image", [GRAY, COLOUR])
@pytest.mark.parametrize("suffix", [".png", ".BMP", ".tif", ".jpg"])
def test_8_bits_agree_with_pillow(tmp_path, image, suffix):
    path = tmp_path / f"größe 图{suffix}"
    fuselab.write(path, image)
    np.testing.assert_array_equal(fuselab.read(path), Image.open(path))
    assert psnr(fuselab.read(path), image) > (30 if suffix == ".jpg" else 100)


@pytest.mark.parametrize("shape", [(9, 7), (9, 7, 3)])
@pytest.mark.parametrize("suffix", [".png", ".tiff"])
def test_16_bits_survive(tmp_path, shape, suffix):
    image = np.random.default_rng(0).integers(0, 65536, shape, np.uint16)
    path = tmp_path / f"a{suffix}"
    fuselab.write(path, image)
    np.testing.assert_array_equal(fuselab.read(path), image, strict=True)
    assert (read_header(path).shape, read_header(path).dtype) == (shape, np.uint16)


def test_a_shallower_format_scales_and_warns(tmp_path):
    with pytest.warns(fuselab.FuselabWarning, match="cannot hold uint16"):
        fuselab.write(tmp_path / "a.bmp", GRAY.astype(np.uint16) * 257)
    np.testing.assert_array_equal(fuselab.read(tmp_path / "a.bmp"), GRAY)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_exif_orientation_is_applied(tmp_path, orientation, suffix):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(COLOUR).save(path, exif=exif)
    np.testing.assert_array_equal(fuselab.read(path), ImageOps.exif_transpose(Image.open(path)))
    assert read_header(path).shape == fuselab.read(path).shape


@pytest.mark.parametrize(
    ("mode", "name", "seen_as"),
    [
        ("P", "a.png", "RGB"),
        ("RGBA", "a.png", "RGB"),
        ("LA", "a.png", "L"),
        ("1", "a.png", "L"),
        ("P", "a.bmp", "RGB"),
        ("RGBA", "a.tif", "RGB"),
        ("CMYK", "a.jpg", "RGB"),
    ],
)
def test_other_pixel_layouts(tmp_path, mode, name, seen_as):
    Image.fromarray(COLOUR).convert(mode).save(tmp_path / name)
    expected = np.asarray(Image.open(tmp_path / name).convert(seen_as))
    np.testing.assert_array_equal(fuselab.read(tmp_path / name), expected)
    assert read_header(tmp_path / name).shape == expected.shape


@pytest.mark.parametrize("layout", [{"byteorder": ">"}, {"compression": "lzw"}, {"tile": (16, 16)}])
def test_tiff_layouts_under_a_wrong_extension(tmp_path, layout):
    image = COLOUR.astype(np.uint16) * 200
    tifffile.imwrite(tmp_path / "a.jpg", image, **layout)
    np.testing.assert_array_equal(fuselab.read(tmp_path / "a.jpg"), image, strict=True)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_colour_profile_is_kept(tmp_path, suffix):
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    fuselab.write(tmp_path / f"a{suffix}", COLOUR, metadata=fuselab.Metadata(icc=icc))
    assert Image.open(tmp_path / f"a{suffix}").info["icc_profile"] == icc


def test_a_jpeg_with_a_hole_in_its_data_is_refused(tmp_path):
    path = tmp_path / "a.jpg"
    fuselab.write(path, COLOUR)
    whole = path.read_bytes()
    path.write_bytes(whole[:1200] + whole[-200:])
    with pytest.raises(fuselab.FuselabError, match="damaged"):
        fuselab.read(path)


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path, monkeypatch):
    def disk_full(path, *_, **__):
        path.write_bytes(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "a.tif").write_bytes(b"old")
    monkeypatch.setattr(tifffile, "imwrite", disk_full)
    with pytest.raises(fuselab.FuselabError, match=r"a\.tif.*No space"):
        fuselab.write(tmp_path / "a.tif", GRAY, overwrite=True)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a.tif": b"old"}
