import numpy as np
import pytest
import tifffile
from PIL import Image

import fuselab
from fuselab._io.inputs import open_inputs
from fuselab._io.read import open_file, read_header
from scenes import psnr, texture

GRAY, COLOUR = texture((40, 48)), texture((40, 48, 3))
CUBE = np.random.default_rng(0).integers(0, 65536, (2, 5, 3, 8, 6), np.uint16)  # T, Z, C, Y, X
PALETTE = np.random.default_rng(1).integers(0, 256, (3, 256), np.uint16)
RAMP = np.outer([0, 257, 0], np.arange(256)).astype(np.uint16)
TWELVE = GRAY.astype(np.uint16) * 16


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.tif"


def planes(path):
    stacks = open_file(path).stacks
    return np.array([[[frame.load() for frame in stack] for stack in time] for time in stacks])


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (GRAY, {"colormap": PALETTE * 257}, PALETTE.T[GRAY].astype(np.uint8)),
        (GRAY, {"colormap": RAMP, "imagej": True}, GRAY),
        (GRAY, {"photometric": "miniswhite"}, 255 - GRAY),
        (GRAY > 128, {"photometric": "minisblack"}, (GRAY > 128) * np.uint8(255)),
        (COLOUR.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, COLOUR),
        (np.dstack([COLOUR, 0 * COLOUR]), {"photometric": "rgb", "extrasamples": [0] * 3}, COLOUR),
        (GRAY / np.float32(255), {"byteorder": ">"}, GRAY / np.float32(255)),
        (GRAY, {"extratags": [(274, "H", 1, 6)]}, np.rot90(GRAY, -1)),
        (
            COLOUR / 255,
            {"photometric": "rgb", "extratags": [(274, "H", 1, 8)]},
            np.rot90(COLOUR / 255),
        ),
    ],
)
def test_sample_layouts(path, stored, options, expected):
    tifffile.imwrite(path, stored, **options)
    np.testing.assert_array_equal(fuselab.read(path), expected, strict=True)
    assert (read_header(path).shape, read_header(path).dtype) == (expected.shape, expected.dtype)


def test_packed_12_bits(path):
    bits = np.unpackbits(TWELVE.astype(">u2").view(np.uint8)).reshape(-1, 16)[:, 4:]
    tifffile.imwrite(path, np.packbits(bits).reshape(40, 72), metadata=None)
    with tifffile.TiffFile(path, mode="r+") as tiff:
        tiff.pages.first.tags["ImageWidth"].overwrite(48)
        tiff.pages.first.tags["BitsPerSample"].overwrite(12)
    np.testing.assert_array_equal(fuselab.read(path), TWELVE, strict=True)


def test_jpeg_compression(path):
    smooth = np.dstack([GRAY, GRAY // 2, GRAY // 4])
    tifffile.imwrite(path, smooth, compression="jpeg")
    assert psnr(fuselab.read(path), smooth) > 30
    path.write_bytes(path.read_bytes()[:-300])
    with pytest.raises(fuselab.FuselabError, match="cut short"):
        fuselab.read(path)


def test_cmyk_is_refused(path):
    Image.fromarray(COLOUR).convert("CMYK").save(path)
    with pytest.raises(fuselab.FuselabError, match=r"a\.tif.*CMYK.*RGB"):
        fuselab.read(path)


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("TZCYX", {"truncate": True}),
        ("CTZYX", {"ome": True}),
        ("ZTCYX", {"ome": True, "compression": "zlib"}),
        ("CZTYX", {}),
    ],
)
def test_every_plane_of_a_hyperstack_is_in_its_place(path, axes, options):
    stored = np.einsum(f"TZCYX->{axes}", CUBE)
    tifffile.imwrite(path, stored, photometric="minisblack", metadata={"axes": axes}, **options)
    np.testing.assert_array_equal(planes(path), CUBE.swapaxes(1, 2))


@pytest.mark.parametrize("described", [{}, None])
def test_pages_keep_their_order_whatever_their_compression(path, described):
    for index, page in enumerate(CUBE[0, :, 0]):
        compression = "zlib" if index % 2 else None
        tifffile.imwrite(path, page, append=True, compression=compression, metadata=described)
    np.testing.assert_array_equal(planes(path)[0, 0], CUBE[0, :, 0])
    with pytest.raises(fuselab.FuselabError, match="5 images"):
        fuselab.read(path)


@pytest.mark.parametrize("described", [{}, None])
def test_a_thumbnail_page_is_no_frame(path, described):
    with tifffile.TiffWriter(path) as tiff:
        tiff.write(GRAY[::4, ::4], subfiletype=1, metadata=described)
        tiff.write(GRAY, metadata=described)
    np.testing.assert_array_equal(fuselab.read(path), GRAY)


@pytest.mark.parametrize("kept", [0.3, 0.6, 0.9])
@pytest.mark.parametrize("kind", ["plain", "shaped", "imagej", "ome"])
def test_a_stack_that_is_cut_short_is_refused(path, kind, kept):
    stack = np.stack([GRAY] * 6)
    if kind == "plain":
        for page in stack:
            tifffile.imwrite(path, page, append=True, metadata=None)
    else:
        options = {} if kind == "shaped" else {kind: True}
        tifffile.imwrite(path, stack, metadata={"axes": "ZYX"}, **options)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(fuselab.FuselabError, match=r"a\.tif"):
        planes(path)


def test_unclear_axes_are_refused(path):
    tifffile.imwrite(path, CUBE[0], photometric="minisblack")
    with pytest.raises(fuselab.FuselabError, match="focus axis"):
        open_file(path)


def test_an_ome_set_of_files_counts_once(tmp_path):
    links = "".join(
        f'<TiffData FirstZ="{z}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{z}.ome.tif">urn:uuid:{z}</UUID></TiffData>'
        for z in range(5)
    )
    for z, page in enumerate(CUBE[0, :, 0]):
        document = (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{z}"><Image ID="Image:0"><Pixels DimensionOrder="XYZCT" Type="uint16" '
            'SizeX="6" SizeY="8" SizeZ="5" SizeC="1" SizeT="1"><Channel SamplesPerPixel="1"/>'
            f"{links}</Pixels></Image></OME>"
        )
        tifffile.imwrite(tmp_path / f"{z}.ome.tif", page, description=document, metadata=None)
    np.testing.assert_array_equal(
        [frame.load() for frame in open_inputs(tmp_path).stacks[0][0]], CUBE[0, :, 0]
    )
    (tmp_path / "3.ome.tif").unlink()
    with pytest.raises(fuselab.FuselabError, match="missing"):
        open_inputs(tmp_path)
