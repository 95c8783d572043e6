"""Writing PNG files, with their metadata."""

import zlib
from collections.abc import Iterator
from pathlib import Path

import cv2

from .._core.arrays import Array
from .exif import PREFIX
from .formats.png import CICP_CHUNK, EXIF_CHUNK, PROFILE_CHUNK, RAW_PROFILE, packed_chunk
from .metadata import Metadata, metadata_for, photoshop_block
from .xmp import PNG_KEYWORD, xmp_for

_HEADER_SIZE = 33  # the signature and IHDR


def write_png(temporary: Path, image: Array, metadata: Metadata, path: Path) -> None:
    """OpenCV would refuse the whole image for any flaw that libpng finds in the profile."""
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    encoded, data = cv2.imencode(".png", pixels)
    if not encoded:
        raise OSError("the PNG encoder failed")
    with temporary.open("wb") as file:
        file.write(data.data[:_HEADER_SIZE])
        for name, content in _chunks(metadata, image.shape, path):
            file.write(packed_chunk(name, content))
        file.write(data.data[_HEADER_SIZE:])


def _chunks(
    metadata: Metadata, shape: tuple[int, ...], path: Path
) -> Iterator[tuple[bytes, bytes]]:
    exif, icc = metadata_for(metadata, shape)
    if metadata.cicp:
        yield CICP_CHUNK, metadata.cicp
    if icc:
        yield PROFILE_CHUNK, b"ICC Profile\0\0" + zlib.compress(icc)
    if exif:
        yield EXIF_CHUNK, exif.block().removeprefix(PREFIX)
    if xmp := xmp_for(metadata.xmp, path):
        yield b"iTXt", PNG_KEYWORD + bytes(5) + xmp
    if metadata.iptc:
        block = photoshop_block(metadata.iptc)
        text = f"\niptc\n{len(block):8}\n{block.hex(chr(10), -36)}\n"
        yield b"zTXt", RAW_PROFILE + b"iptc\0\0" + zlib.compress(text.encode())
