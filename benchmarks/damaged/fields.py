"""Where the numbers lie in the headers of binary files."""

import re
import struct
from collections.abc import Iterator
from typing import Literal, NamedTuple

_LINKS = (330, 34665, 34853, 40965)  # tags that point to further TIFF directories
_BOXES = rb"ispe|hvcC|iloc|ipma|pitm|irot|pixi|mvhd|tkhd|mdhd|elst|stsd|avc[1C]|st(?:ts|sz|sc|co)"


class Field(NamedTuple):
    start: int
    size: int
    order: Literal["little", "big"] = "big"

    def put(self, data: bytes, value: int) -> bytes:
        packed = (value % 256**self.size).to_bytes(self.size, self.order)
        return (data[: self.start] + packed + data[self.start + self.size :])[: len(data)]

    def get(self, data: bytes) -> int:
        return int.from_bytes(data[self.start : self.start + self.size], self.order)


def tiff_fields(data: bytes) -> Iterator[Field]:
    """Of a TIFF file, or of the EXIF block within another file."""
    if found := re.search(rb"II\*\0\x08\0\0\0|MM\0\*\0\0\0\x08", data):
        order: Literal["little", "big"] = "little" if found[0].startswith(b"II") else "big"
        base, directories = found.start(), [8]
        while directories:
            count = Field(base + directories.pop(), 2, order)
            end = count.start + 2 + 12 * count.get(data)
            links = [Field(end, 4, order)]
            for entry in range(count.start + 2, end, 12):
                tag, kind = Field(entry, 2, order), Field(entry + 2, 2, order)
                value = Field(entry + 8, 2 if kind.get(data) == 3 else 4, order)
                yield from (tag, kind, Field(entry + 4, 4, order), value, value)
                if kind.get(data) in (5, 10):  # a fraction, which lies elsewhere
                    yield from (Field(base + value.get(data) + at, 4, order) for at in (0, 4))
                if tag.get(data) in _LINKS:
                    links.append(value)
            yield from (count, links[0])
            directories += [link.get(data) for link in links if link.get(data)]


def flir_fields(data: bytes) -> Iterator[Field]:
    """The FFF block's directory, and the sizes, calibration and alignment in its records."""
    base = data.index(b"FFF\0")
    yield from (Field(base + at, 4) for at in (20, 24, 28))
    for entry in range(base + 64, base + 64 + 32 * Field(base + 28, 4).get(data), 32):
        kind, offset = Field(entry, 2), Field(entry + 12, 4)
        yield from (kind, offset, Field(entry + 16, 4))
        start = base + offset.get(data)
        yield from (Field(start + at, 2, "little") for at in (0, 2, 4, 6))
        if kind.get(data) == 0x20:
            places = (*range(0x20, 0x40, 4), 0x58, 0x5C, 0x60, 0x70, 0x80, 0x308, 0x30C)
            yield from (Field(start + at, 4, "little") for at in places)


def jpeg_fields(data: bytes) -> Iterator[Field]:
    for marker in re.finditer(rb"\xff[\xc0\xc2\xc4\xda\xdb\xe0-\xee]", data):
        yield from (Field(marker.end(), 2), Field(marker.end() + 2, 1))
        if marker[0][1] in (0xC0, 0xC2):  # height, width, components and their sampling
            for at, size in 3 * [(3, 2), (5, 2), (7, 1), (9, 1)]:
                yield Field(marker.end() + at, size)


def png_chunks(data: bytes) -> Iterator[tuple[int, int]]:
    """The start and the data's length of each whole chunk."""
    start = 8
    while start + 12 + (length := Field(start, 4).get(data)) <= len(data):
        yield start, length
        start += 12 + length


def png_fields(data: bytes) -> Iterator[Field]:
    yield from (Field(16, 4), Field(20, 4), *(Field(at, 1) for at in range(24, 29)))
    for start, _ in png_chunks(data):
        yield from (Field(start, 4), Field(start + 8, 1))


def bmp_fields(data: bytes) -> Iterator[Field]:
    yield from (Field(at, 4, "little") for at in (2, 10, 14, 18, 22, 30, 34, 46))
    yield Field(28, 2, "little")


def container_fields(data: bytes) -> Iterator[Field]:
    """Of HEIF, MP4, AVI and Matroska files."""
    for box in re.finditer(_BOXES, data):
        yield from (Field(box.end() + at, 4) for at in range(-8, 32, 4))
    for chunk in re.finditer(rb"avih|str[hf]|idx1", data):
        yield from (Field(chunk.end() + at, 4, "little") for at in range(0, 44, 4))
    # Matroska's time scale, duration, frame duration, width and height.
    for element in re.finditer(rb"(\x2a\xd7\xb1|\x44\x89|\x23\xe3\x83|\xb0|\xba)[\x81-\x88]", data):
        yield Field(element.end(), element[0][-1] & 15)


def weight_fields(data: bytes) -> Iterator[Field]:
    """The header's length, and the high half of some floats."""
    (length,) = struct.unpack_from("<Q", data)
    yield Field(0, 8, "little")
    yield from (Field(at + 2, 2, "little") for at in range(8 + length, len(data), 1000))
