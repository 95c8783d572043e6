"""JPEG files."""

import io
from functools import partial
from pathlib import Path

import numpy as np

from ..._core.arrays import Array, block_means
from ..._core.errors import warn
from ..exif import Exif
from ..frame import Frame, displayed, displayed_shape, naming_failures
from ..metadata import Metadata

_DATA_LOSS = ("premature end", "bad huffman", "bad arithmetic", "instead of rst")
_SPACES = {"Gray": "GRAY", "CMYK": "CMYK", "YCCK": "CMYK"}
_BLOCK = 8
_IPTC_RESOURCE = 0x404
_HUFFMAN_TABLE = b"\xff\xc4"


def open_jpeg(path: Path) -> Frame:
    (width, height), mode, metadata = _header(path)
    orientation = Exif.parse(metadata.exif, path).orientation
    shape = displayed_shape(path, height, width, colour=mode != "L", orientation=orientation)
    return Frame(
        str(path),
        shape,
        np.dtype(np.uint8),
        partial(_load, path, orientation),
        lambda: _header(path)[2],
        partial(_reduced, path, orientation, height, width),
        orientation=orientation,
    )


def _header(path: Path) -> tuple[tuple[int, int], str, Metadata]:
    # The plugin's class, unlike Image.open, does not apply Pillow's lower pixel limit.
    from PIL.JpegImagePlugin import JpegImageFile

    with naming_failures(path), JpegImageFile(path) as image:
        icc = None if image.mode == "CMYK" else image.info.get("icc_profile")
        exif, iptc = image.info.get("exif"), image.info.get("photoshop", {}).get(_IPTC_RESOURCE)
        metadata = Metadata(exif=exif, icc=icc, xmp=image.info.get("xmp"), iptc=iptc)
        return image.size, image.mode, metadata


def _load(path: Path, orientation: int) -> Array:
    from PIL.JpegImagePlugin import JpegImageFile

    with naming_failures(path):
        data = path.read_bytes()
        pixels, complaint = _decode_strictly(data)
        if "corrupt" in complaint.lower():
            warn(f"{path}: may be damaged ({complaint})", "look at it, or copy it again")
        if pixels is None:
            with JpegImageFile(io.BytesIO(data)) as image:
                if image.mode == "CMYK" and image.info.get("icc_profile"):
                    warn(
                        f"{path}: its CMYK profile is not applied", "for true colours, save as RGB"
                    )
                pixels = np.array(image.convert("L" if image.mode == "L" else "RGB"))
    return displayed(pixels, path, orientation)


def _reduced(path: Path, orientation: int, height: int, width: int, factor: int) -> Array | None:
    """The decoder's 1/2, 1/4 and 1/8 scales are means of blocks from the stored top left."""
    scale = min(factor, _BLOCK)
    from_bottom, from_right = orientation in (3, 4, 6, 7), orientation in (2, 3, 7, 8)
    if (from_bottom and height % scale) or (from_right and width % scale):
        return None
    least = (-(-height // scale), -(-width // scale))
    with naming_failures(path):
        pixels, _ = _decode_strictly(path.read_bytes(), *least)
    if pixels is None or pixels.shape[:2] != least:
        return None
    whole = pixels[: height // scale, : width // scale]
    return block_means(displayed(whole, path, orientation), factor // scale)


def _decode_strictly(
    data: bytes, min_height: int = 0, min_width: int = 0
) -> tuple[Array | None, str]:
    """Other decoders fill lost data with gray and say nothing.

    There are no pixels for CMYK, which is only checked, nor for an oddity, which is described.
    """
    import simplejpeg

    try:
        height, width, stored, _ = simplejpeg.decode_jpeg_header(data)
        # Huffman codes take a bit a block at least. The decoder would fill the whole size first.
        if height * width > 8 * len(data) * _BLOCK**2 and _HUFFMAN_TABLE in data:
            raise ValueError(f"premature end of data for {width}x{height} pixels")
        space = _SPACES.get(stored, "RGB")
        pixels = simplejpeg.decode_jpeg(data, space, min_height=min_height, min_width=min_width)
    except ValueError as error:
        if any(sign in str(error).lower() for sign in _DATA_LOSS):
            raise
        return None, str(error)
    return None if space == "CMYK" else pixels, ""
