"""What a DNG file asks of its reader that LibRaw does not do."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .tiff import DNG_VERSION, starts_like_tiff

_OPCODE_LISTS = (51008, 51009, 51022)
_JPEG_XL = 52546
_OPTIONAL = 1
_CORRECTIONS = {
    **dict.fromkeys((1, 2, 14), "a lens correction"),
    3: "a vignetting correction",
    **dict.fromkeys((4, 5), "a repair of bad pixels"),
    9: "a gain map",
}


@dataclass(frozen=True)
class DngNotes:
    corrections: list[str]
    """The mandatory ones, in words."""
    is_jpeg_xl: bool


def read_dng_notes(path: Path) -> DngNotes | None:
    """``None`` for another kind of RAW file."""
    import tifffile

    if not starts_like_tiff(path):
        return None
    with tifffile.TiffFile(path) as tiff:
        first = tiff.pages.first
        if DNG_VERSION not in first.tags:
            return None
        pages = [page.aspage() for page in (first, *(first.pages or ()))]
        sensor = [page for page in pages if not page.is_reduced]
        lists = [page.tags.valueof(tag) for page in sensor for tag in _OPCODE_LISTS]
        opcodes = [code for data in lists if isinstance(data, bytes) for code in _mandatory(data)]
        names = [_CORRECTIONS.get(code, "a change of its values") for code in opcodes]
        return DngNotes(sorted(set(names)), any(page.compression == _JPEG_XL for page in sensor))


def _mandatory(opcode_list: bytes) -> Iterator[int]:
    """A list is a count, then for each opcode its number, version, flags, length and data."""
    start = 4
    while start + 16 <= len(opcode_list):
        code, _, flags, length = struct.unpack_from(">4I", opcode_list, start)
        if not flags & _OPTIONAL:
            yield code
        start += 16 + length
