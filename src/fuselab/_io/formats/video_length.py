"""Noticing that a video is cut short. FFmpeg just ends quietly where the file does."""

from pathlib import Path
from typing import Any

from ..._core.errors import warn

MATROSKA = b"\x1aE\xdf\xa3"
_SEGMENT = b"\x18S\x80g"
_SYNC = b"G"


def warn_if_cut_short(path: Path, packets: int, track: Any) -> None:
    """``packets`` is how many of the track's were read."""
    # The count includes frames that an editor trimmed or a camera dropped; the index does not.
    stated = min(track.frames, len(track.index_entries))
    with path.open("rb") as file:
        start = file.read(1024)
    size = path.stat().st_size
    if packets < stated:
        warn(f"{path}: has {packets} of its {stated} frames; is it cut short?")
    elif size < (whole := _stated_size(start)):
        warn(f"{path}: has {size} of its {whole} bytes; is it cut short?")
    elif size % _transport_packet_size(start):
        warn(f"{path}: ends in the middle of a packet; is it cut short?")


def _stated_size(start: bytes) -> int:
    """Of an AVI or Matroska file. 0 for other formats, and for a live recording."""
    if start.startswith(b"RIFF"):
        length = int.from_bytes(start[4:8], "little")
        return 0 if length == 2**32 - 1 else 8 + length
    header, _, rest = start.partition(_SEGMENT)
    if not (header.startswith(MATROSKA) and rest):
        return 0
    width = 9 - rest[0].bit_length()  # leading zeros tell how many bytes the number has
    unknown: int = 2 ** (7 * width) - 1
    length = int.from_bytes(rest[:width]) & unknown
    return 0 if length == unknown else len(header) + len(_SEGMENT) + width + length


def _transport_packet_size(start: bytes) -> int:
    """1 if the file is no transport stream. Cameras put a time code before each packet."""
    return next((size for size in (188, 192) if start[size - 188 :: size][:5] == 5 * _SYNC), 1)
