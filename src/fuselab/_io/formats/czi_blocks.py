"""The blocks of pixels in a CZI file, alike from czifile 2019 (for Python 3.11) and from 2026."""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError, require
from .volume import PlaneReader, check_description, check_limit

_MOST_BLOCKS, _MOST_AXES = 1_000_000, 16
_RAW, _JPEG, _JPEG_XR, _ZSTD, _ZSTD_WITH_HEADER = 0, 1, 4, 5, 6
_LAST_COMPRESSION = 7


@dataclass(frozen=True)
class Block:
    """``sizes`` has the axes in their stored order, and ends with S for a pixel's samples."""

    scene: int
    tile: int
    starts: dict[str, int]
    sizes: dict[str, int]
    dtype: np.dtype[Any]
    compressed: bool
    decode: Callable[[], Array]

    @property
    def nbytes(self) -> int:
        return math.prod(self.sizes.values()) * self.dtype.itemsize


def read_directory(path: Path) -> tuple[list[Block], str]:
    """Every block but a pyramid's smaller copies, and the XML that describes the file."""
    czifile = require("czifile", extra="microscopy", purpose=f"{path}: reading CZI")
    length = path.stat().st_size
    _check_headers(path, length)
    reader = PlaneReader(czifile.CziFile(str(path)))
    since_2026 = int(czifile.__version__.split(".")[0]) >= 2026

    def decode(entry: Any, dtype: np.dtype[Any]) -> Array:
        if not 0 <= entry.compression <= _LAST_COMPRESSION:
            raise NotImplementedError(f"compression {int(entry.compression)}")
        with reader.lock:
            segment = entry.read_segment_data(reader.file) if since_2026 else entry.data_segment()
            if not 0 < getattr(segment, "data_size", 0) <= length:  # a deleted block has none
                raise EOFError("the block of this plane is missing")
            if since_2026:
                return np.asarray(segment.data()).reshape(entry.shape)
            data = segment.data(raw=True)
        return _decoded(data, entry.compression, np.empty(entry.shape, dtype))

    blocks = []
    for entry in reader.file.subblock_directory:
        if entry.stored_shape != entry.shape:
            continue
        axes = (entry.dims if since_2026 else entry.axes)[:-1]
        starts = dict(zip(axes, entry.start, strict=False))
        sizes = dict(zip(axes, entry.shape, strict=False))
        scene = entry.scene_index if since_2026 else starts.pop("S", 0)
        sizes.pop("S", None)
        sizes["S"] = entry.shape[-1]
        dtype, tile = np.dtype(entry.dtype).base, max(entry.mosaic_index or 0, 0)
        pixels = partial(decode, entry, dtype)
        block = Block(max(scene, 0), tile, starts, sizes, dtype, entry.compression != _RAW, pixels)
        blocks.append(block)
    return blocks, reader.file.metadata()


def _check_headers(path: Path, length: int) -> None:
    """czifile believes any count, and without a directory takes whichever blocks it finds."""
    with path.open("rb") as file:

        def fields(layout: str) -> tuple[Any, ...]:
            return struct.unpack(layout, file.read(struct.calcsize(layout)))

        def first_number(place: int, name: bytes, what: str) -> int:
            file.seek(min(max(place, 0), length))
            if file.read(16).rstrip(b"\0") != name:
                raise EOFError(f"its {what} is missing")
            allocated, used, number = fields("<qqI")
            if not 0 <= (used or allocated) <= length - place:
                raise EOFError(f"its {what} is incomplete")
            return int(number)

        part, directory, description, unfinished = fields("<80xiqqi")
        if unfinished:
            raise EOFError("it was not saved to the end")
        check_description(path, first_number(description, b"ZISRAWMETADATA", "description"))
        count = first_number(directory, b"ZISRAWDIRECTORY", "directory")
        check_limit(path, count, _MOST_BLOCKS, "blocks a file")
        file.seek(directory + 160)
        for _ in range(count):
            mark, holder, axes = fields("<2s12xi10xI")
            if mark != b"DV" or axes > _MOST_AXES:
                raise ValueError("its directory has an unreadable entry")
            if part or holder:
                raise FuselabError(
                    f"{path}: is one part of a CZI that is split over several files",
                    "save it as one file in ZEN",
                )
            file.seek(20 * axes, 1)


def _decoded(data: bytes, compression: int, out: Array) -> Array:
    """czifile 2019 lacks Zstandard, ZEN's default, and lets a block unpack to any size."""
    import imagecodecs

    if compression in (_JPEG, _JPEG_XR):
        unpack = imagecodecs.jpeg8_decode if compression == _JPEG else imagecodecs.jpegxr_decode
        return np.asarray(unpack(data, out=out.squeeze())).reshape(out.shape)
    if compression == _RAW:
        octets = np.frombuffer(data, np.uint8, out.nbytes)
    elif compression in (_ZSTD, _ZSTD_WITH_HEADER):
        header = data[: data[0]] if compression == _ZSTD_WITH_HEADER else b""
        unpacked = imagecodecs.zstd_decode(data[len(header) :], out=out.nbytes)
        octets = np.frombuffer(unpacked, np.uint8)
        if len(header) == 3 and header[2] & 1:  # all the low bytes, then all the high ones
            octets = octets.reshape(2, -1).T.ravel()
    else:
        raise NotImplementedError(f"compression {compression}")
    samples = octets.view(out.dtype).reshape(out.shape)
    out[...] = samples
    if out.shape[-1] > 2:  # from BGR
        out[..., :3] = samples[..., 2::-1]
    return out
