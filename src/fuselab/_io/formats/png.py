"""PNG files."""

import os
import struct
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import warn
from ..exif import Exif
from ..frame import Frame, displayed, displayed_shape, naming_failures
from ..metadata import MOST_PROFILE_BYTES, Metadata

EXIF_CHUNK, PROFILE_CHUNK = b"eXIf", b"iCCP"
_SIGNATURE_SIZE, _CHECKSUM_SIZE = 8, 4
_GRAY_TYPES = (0, 4)


def open_png(path: Path) -> Frame:
    with path.open("rb") as file:
        width, height, bits, kind = struct.unpack(">16xIIBB", file.read(26))
    colour = kind not in _GRAY_TYPES
    displayed_shape(path, height, width, colour=colour)
    orientation = Exif.parse(_chunk(path, EXIF_CHUNK), path).orientation
    return Frame(
        str(path),
        displayed_shape(path, height, width, colour=colour, orientation=orientation),
        np.dtype(np.uint16 if bits == 16 else np.uint8),
        partial(_load, path, orientation),
        partial(_metadata, path),
    )


def packed_chunk(name: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + name + data + zlib.crc32(name + data).to_bytes(_CHECKSUM_SIZE)


def _chunk(path: Path, wanted: bytes) -> bytes | None:
    """Pillow finds a chunk after the pixels only by decoding them, and refuses one over 1 MB."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(_SIGNATURE_SIZE)
        while len(start := file.read(8)) == 8:
            length, name = struct.unpack(">I4s", start)
            if name == wanted and length < size:
                data = file.read(length)
                if int.from_bytes(file.read(_CHECKSUM_SIZE)) != zlib.crc32(name + data):
                    raise ValueError(f"its {name.decode()} chunk fails its checksum")
                return data
            if name == b"IEND":
                return None
            file.seek(length + _CHECKSUM_SIZE, os.SEEK_CUR)
    raise EOFError("the PNG has no end")


def _metadata(path: Path) -> Metadata:
    with naming_failures(path):
        return Metadata(exif=_chunk(path, EXIF_CHUNK), icc=_profile(path))


def _profile(path: Path) -> bytes | None:
    if (chunk := _chunk(path, PROFILE_CHUNK)) is None:
        return None
    _name, _, packed = chunk.partition(b"\0\0")
    inflater = zlib.decompressobj()
    with suppress(zlib.error):
        profile = inflater.decompress(packed, MOST_PROFILE_BYTES)
        if inflater.eof:
            return profile
    warn(f"{path}: its colour profile is damaged, so it is left out")
    return None


def _load(path: Path, orientation: int) -> Array:
    import imagecodecs

    with naming_failures(path):
        pixels = np.asarray(imagecodecs.png_decode(path.read_bytes()))
    return displayed(pixels, path, orientation)
