import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

import fuselab
from fuselab._io.inputs import open_inputs
from fuselab._io.read import read_header
from fuselab._stack.source import FrameSource
from scenes import texture


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("shape", [(128, 192, 3), (131, 197), (128, 197), (131, 192)])
@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_previews_are_block_means(tmp_path, orientation, shape, suffix):
    path, exif = tmp_path / f"a{suffix}", Image.Exif()
    exif[274] = orientation
    Image.fromarray(texture(shape)).save(path, exif=exif, quality=95, subsampling=0)
    frames = FrameSource(open_inputs([path, path]).stacks[0][0])
    for longest, factor in [(500, 1), (99, 1), (96, 2), (40, 4), (20, 8), (12, 16)]:
        height, width = (side // factor for side in frames.shape[:2])
        blocks = frames.load(0)[: height * factor, : width * factor]
        means = blocks.reshape(height, factor, width, factor, *shape[2:]).mean(axis=(1, 3))
        assert frames.preview_factor(longest) == factor
        np.testing.assert_allclose(frames.preview(0, longest), means, atol=3)


def claiming(path, width, height):
    """A tiny file whose header claims that size."""
    fuselab.write(path, texture((8, 8)))
    data = bytearray(path.read_bytes())
    if path.suffix == ".jpg":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, height, width)
    elif path.suffix == ".png":
        struct.pack_into(">II", data, 16, width, height)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif path.suffix == ".bmp":
        struct.pack_into("<ii", data, 18, width, height)
    path.write_bytes(data)
    if path.suffix == ".tif":
        with tifffile.TiffFile(path, mode="r+") as tiff:
            tiff.pages.first.tags["ImageWidth"].overwrite(width)
            tiff.pages.first.tags["ImageLength"].overwrite(height)
    return path


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif"])
def test_the_pixel_limit_is_checked_from_the_header(tmp_path, suffix):
    pillows = Image.MAX_IMAGE_PIXELS
    header = read_header(claiming(tmp_path / f"a{suffix}", 25000, 20000))
    assert (header.shape, header.metadata().icc) == ((20000, 25000), None)
    assert pillows == Image.MAX_IMAGE_PIXELS
    with pytest.raises(fuselab.FuselabError, match=r"25001x20000.*500 megapixels"):
        fuselab.read(claiming(tmp_path / f"b{suffix}", 25001, 20000))


@pytest.mark.parametrize(
    ("name", "count"),
    [("pcb", 10), ("insect", 10), ("keyboard", 32), ("microtubules", 8), ("skeleton.tif", 3)],
)
def test_real_stacks_open(data, name, count):
    frames = FrameSource(open_inputs(data / "stacks" / name).stacks[0][0])
    assert len(frames) == count
    assert frames.load(count - 1).shape == frames.shape
