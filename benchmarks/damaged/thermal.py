"""Radiometric JPEGs, laid out as FLIR's and DJI's cameras write them."""

import io
import struct

import imagecodecs
import numpy as np
from PIL import Image

from fuselab._core.arrays import Array

R1, R2, B, F, OFFSET = 17837.5, 0.01233, 1450.4, 1.0, -1143
_SEGMENT = 65000


def counts_of(celsius: Array | float) -> Array:
    """What the camera counts for a black body that it touches."""
    return np.asarray(R1 / (R2 * (np.exp(B / (np.asarray(celsius) + 273.15)) - F)) - OFFSET)


def flir(
    counts: Array,
    photo: Array | None = None,
    *,
    encoding: str = "swapped PNG",
    order: str = "<",
    alignment: tuple[float, int, int] = (1.0, 0, 0),
    orientation: int = 1,
) -> bytes:
    """``encoding`` may also be ``PNG`` or ``plain``. The picture is blank, and twice the size."""
    counts = np.rint(counts).astype(np.uint16)
    if encoding == "plain":
        samples = counts.astype(f"{order}u2").tobytes()
    else:
        samples = bytes(imagecodecs.png_encode(counts if encoding == "PNG" else counts.byteswap()))
    records = {1: _image(order, 2, counts, samples), 0x20: _camera(order)}
    if photo is not None:
        records[0x0E] = _image(order, 3, photo, _jpeg(photo, {}))
        records[0x2A] = struct.pack("<fhh8x", *alignment)
    block = struct.pack(">4s16xIII32x", b"FFF\0", 100, 64, len(records))
    place = 64 + 32 * len(records)
    for kind, record in records.items():
        block += struct.pack(">H10xII12x", kind, place, len(record))
        place += len(record)
    parts = _parts(block + b"".join(records.values()))
    parts = [b"FLIR\0\1" + bytes([n, len(parts) - 1]) + part for n, part in enumerate(parts)]
    return _with_segments(counts, {271: "FLIR Systems AB", 274: orientation}, 0xFFE1, parts)


def dji(counts: Array) -> bytes:
    parts = _parts(np.rint(counts).astype("<u2").tobytes())
    return _with_segments(counts, {271: "DJI"}, 0xFFE3, parts)


def _image(order: str, mark: int, pixels: Array, data: bytes) -> bytes:
    return struct.pack(f"{order}3H26x", mark, *pixels.shape[1::-1]) + data


def _camera(order: str) -> bytes:
    record = bytearray(0x310)
    struct.pack_into(f"{order}H30x6f4xf", record, 0, 2, 1, 0, 293.15, 293.15, 293.15, 1, 0.5)
    air = 0.006569, 0.01262, -0.002276, -0.00667, 1.9
    struct.pack_into(f"{order}3f12x5f", record, 0x58, R1, B, F, *air)
    struct.pack_into(f"{order}if", record, 0x308, OFFSET, R2)
    return bytes(record)


def _parts(data: bytes) -> list[bytes]:
    return [data[start : start + _SEGMENT] for start in range(0, len(data), _SEGMENT)]


def _jpeg(pixels: Array, tags: dict[int, object]) -> bytes:
    exif, file = Image.Exif(), io.BytesIO()
    exif.update(tags)
    Image.fromarray(pixels).save(file, "JPEG", quality=95, exif=exif.tobytes())
    return file.getvalue()


def _with_segments(
    counts: Array, tags: dict[int, object], marker: int, parts: list[bytes]
) -> bytes:
    picture = _jpeg(np.zeros((2 * counts.shape[0], 2 * counts.shape[1], 3), np.uint8), tags)
    segments = b"".join(struct.pack(">HH", marker, len(part) + 2) + part for part in parts)
    return picture[:2] + segments + picture[2:]
