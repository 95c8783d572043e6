"""EXIF tags, copied with their own types. Pillow's ``Exif`` class would guess the types anew."""

import io
import math
import re
import struct
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from numbers import Rational, Real
from pathlib import Path
from typing import IO, Any

from .._core.errors import warn

PREFIX = b"Exif\0\0"
BYTE, ASCII, SHORT, LONG, RATIONAL, SIGNED_RATIONAL = 1, 2, 3, 4, 5, 10
ORIENTATION, SOFTWARE, MAKER_NOTE, COLOUR_SPACE, TAKEN = 274, 305, 37500, 40961, 36867
PHOTO, GPS, INTEROP = 34665, 34853, 40965
DESCRIPTION, MAKE, XMP, IPTC = 270, 271, 700, 33723
_UTF8 = 129  # a type of Exif 3.0, which Pillow skips
# Such a description lists the source's planes, and would make the output seem to lack them.
_LAYOUT = re.compile(rb'^(ImageJ|SCIFIO|shape)=|"shape":|OME>\s*$')
_RESOLUTIONS = (282, 283)
_SHOOTING = (33437, 37386, 34855)  # the f-number, the focal length and ISO
_DIGITAL_ZOOM, _FILM_FOCAL_LENGTH = 41988, 41989
_LATITUDE, _LONGITUDE = 2, 4  # the tag before each says north or south, east or west
_MODIFIED, _TAKEN_FRACTION, _WIDTH, _HEIGHT = 306, 37521, 40962, 40963
# The first directory also holds the source's layout and offsets, so only these are carried over:
# description, camera, orientation, resolution, software, date, artist, colour, rating, copyright,
# exposure (where TIFF/EP keeps it) and Windows' titles.
_DESCRIPTIVE = {270, 271, 272, 274, 282, 283, 296, 305, 306, 315, 318, 319, 18246, 18249, 33432}
_DESCRIPTIVE |= {33434, 33437, 34855, 36867, 37386, *range(40091, 40096)}
# Compression details, and places in the uncropped frame.
_STALE = {37122, 37396, 41492}
_LITTLE_ENDIAN = b"II*\0\x08\0\0\0"

Tags = dict[int, tuple[int, Any]]
"""Each tag's number, with its TIFF type and its value."""


@dataclass
class Exif:
    """The first directory's tags, and the photo, GPS and interoperability directories'."""

    main: Tags = field(default_factory=dict)
    photo: Tags = field(default_factory=dict)
    gps: Tags = field(default_factory=dict)
    interop: Tags = field(default_factory=dict)
    head: bytes = _LITTLE_ENDIAN

    @classmethod
    def parse(cls, block: bytes | None, source: Path | None = None) -> "Exif":
        return cls.load(io.BytesIO((block or b"").removeprefix(PREFIX)), source)

    @classmethod
    def load(cls, file: IO[bytes], source: Path | None = None) -> "Exif":
        """Read an EXIF block or a TIFF file. The thumbnail's directory is left behind.

        So are damaged tags, with a warning if there is a ``source`` to name.
        """
        from PIL.TiffImagePlugin import ImageFileDirectory_v2

        head = file.read(8)
        if head[2:3] == b"+":
            head += file.read(8)
        try:
            first = ImageFileDirectory_v2(head).next
        except (SyntaxError, struct.error):
            return cls()
        reader = _Directories(file, head)
        main = reader.tags((LONG, first), None)
        photo = reader.tags(main.get(PHOTO), PHOTO)
        gps = reader.tags(main.get(GPS), GPS)
        if isinstance(text := main.get(DESCRIPTION, (0, 0))[1], bytes) and _LAYOUT.search(text):
            del main[DESCRIPTION]
        if source and reader.damaged:
            warn(f"{source}: some of its EXIF tags are damaged, so they are left out")
        return cls(
            {tag: entry for tag, entry in main.items() if tag in _DESCRIPTIVE},
            {tag: entry for tag, entry in photo.items() if tag not in (INTEROP, *_STALE)},
            gps,
            reader.tags(photo.get(INTEROP), INTEROP),  # editors often break this link; no matter
            # Maker notes are opaque, and most are read in the byte order of their block.
            b"MM\0*\0\0\0\x08" if head.startswith(b"MM") else _LITTLE_ENDIAN,
        )

    @property
    def orientation(self) -> int:
        value = self.main.get(ORIENTATION, (SHORT, 1))[1]
        return int(value) if value in range(1, 9) else 1

    @property
    def is_cameras(self) -> bool:
        """Whether it has tags that only a camera writes, as it takes a shot."""
        return self.fired is not None or any(
            tag in self.photo or tag in self.main for tag in _SHOOTING
        )

    @property
    def digital_zoom(self) -> float:
        """At least 1, as cameras write 0 or a fraction for none."""
        return max(self.number(_DIGITAL_ZOOM), 1)

    @property
    def film_focal_length(self) -> float:
        """In millimetres, as on 35 mm film; 0 if it is not stated."""
        return self.number(_FILM_FOCAL_LENGTH)

    @property
    def position(self) -> tuple[float, float] | None:
        """The latitude and longitude, in degrees north and east."""
        try:
            north, east = (
                sum(_as_float(part) / 60**n for n, part in enumerate(self.gps[tag][1]))
                * (-1 if self.gps[tag - 1][1][:1] in (b"S", b"W") else 1)
                for tag in (_LATITUDE, _LONGITUDE)
            )
        except (KeyError, TypeError, ValueError):
            return None
        return (north, east) if math.isfinite(north + east) else None

    def number(self, tag: int) -> float:
        value = _as_float(self.photo.get(tag, (RATIONAL, 0))[1])
        return value if math.isfinite(value) else 0

    @property
    def fired(self) -> datetime | None:
        """When the shutter fired, by the camera's clock."""
        return self._time(self.text(TAKEN))

    @property
    def taken(self) -> datetime | None:
        """The same, or else the date of the last change, which an export rewrites."""
        return self._time(self.text(TAKEN) or self.text(_MODIFIED))

    def _time(self, text: str) -> datetime | None:
        try:
            fraction = timedelta(seconds=float(f"0.{self.text(_TAKEN_FRACTION)}"))
            return datetime.strptime(text[:19], "%Y:%m:%d %H:%M:%S") + fraction
        except ValueError:
            return None

    def text(self, tag: int) -> str:
        kind, value = self.photo.get(tag) or self.main.get(tag, (ASCII, b""))
        return str(value.decode(errors="replace")).strip("\0 ") if kind == ASCII else ""

    def describe_upright(self, height: int, width: int) -> None:
        self.main[ORIENTATION] = (SHORT, 1)
        self.photo |= {_WIDTH: (LONG, width), _HEIGHT: (LONG, height)}

    def block(self) -> bytes:
        """The tags as an EXIF block, with its prefix."""
        start = len(self.head)
        pointers: Tags = dict.fromkeys(self.linked(self.head, 0)[1], (LONG, 0))
        end = start + len(_pack(self.main | pointers, self.head, start, None))
        linked, places = self.linked(self.head, end)
        pointers = {tag: (LONG, place) for tag, place in places.items()}
        return PREFIX + self.head + _pack(self.main | pointers, self.head, start, None) + linked

    def linked(self, head: bytes, start: int) -> tuple[bytes, dict[int, int]]:
        """The other directories, to lie at ``start`` of a file, and the first one's links there."""
        data, places = b"", {}
        photo = dict(self.photo)
        if self.interop:
            photo[INTEROP] = (LONG, start)
            data += _pack(self.interop, head, start, INTEROP)
        for group, tags in ((PHOTO, photo), (GPS, self.gps)):
            if tags:
                places[group] = start + len(data)
                data += _pack(tags, head, places[group], group)
        return data, places


def _as_float(value: object) -> float:
    """Cameras write 0/0 for a number that they do not know."""
    if not isinstance(value, Real) or (isinstance(value, Rational) and not value.denominator):
        return math.nan
    return float(value)


@dataclass
class _Directories:
    """Reads directories, and notes whether any tag that they list was lost."""

    file: IO[bytes]
    head: bytes
    damaged: bool = False

    def tags(self, link: tuple[int, Any] | None, group: int | None) -> Tags:
        from PIL.TiffImagePlugin import ImageFileDirectory_v2

        if link is None or not isinstance(link[1], int) or link[1] <= 0:
            return {}
        directory = ImageFileDirectory_v2(self.head, group=group)
        self.file.seek(link[1])
        directory.load(self.file)
        tags = {}
        for tag in directory:
            kind, value = directory.tagtype[tag], _single(directory[tag])
            if tag not in _RESOLUTIONS or not isinstance(value, str | bytes):
                # Pillow reads text as Latin-1 but writes it as ASCII; as bytes, a © survives.
                tags[tag] = (kind, value.encode("latin-1") if isinstance(value, str) else value)
        listed = self._listed(link[1])
        for tag, (kind, length, slot) in (listed or {}).items():
            if kind == _UTF8 and (text := self._value(length, slot)) is not None:
                tags[tag] = (ASCII, text.rstrip(b"\0"))  # as older readers expect UTF-8 text
        self.damaged |= listed is None or not listed.keys() <= tags.keys()
        return tags

    def _value(self, length: int, slot: bytes) -> bytes | None:
        """A short value lies in its entry's last field, and a long one where that points."""
        if length <= len(slot):
            return slot[:length]
        place = int.from_bytes(slot, "big" if self.head.startswith(b"MM") else "little")
        if place + length > self.file.seek(0, io.SEEK_END):
            return None
        self.file.seek(place)
        return self.file.read(length)

    def _listed(self, start: int) -> dict[int, tuple[int, int, bytes]] | None:
        """The entry of each tag that has a value, or ``None`` if the list is cut short."""
        order = ">" if self.head.startswith(b"MM") else "<"
        forms = ("Q", "HHQ8s") if len(self.head) > 8 else ("H", "HHI4s")
        number, entry = (struct.Struct(order + form) for form in forms)
        self.file.seek(start)
        try:
            (count,) = number.unpack(self.file.read(number.size))
            entries = (entry.unpack(self.file.read(entry.size)) for _ in range(count))
            return {tag: (kind, length, slot) for tag, kind, length, slot in entries if length}
        except struct.error:
            return None


def _single(value: Any) -> Any:
    return value[0] if isinstance(value, tuple) and len(value) == 1 else value


def _pack(tags: Tags, head: bytes, start: int, group: int | None) -> bytes:
    from PIL.TiffImagePlugin import ImageFileDirectory_v2

    directory = ImageFileDirectory_v2(head, group=group)
    for tag, (kind, value) in tags.items():
        directory.tagtype[tag] = kind
        directory[tag] = value
    return directory.tobytes(start)
