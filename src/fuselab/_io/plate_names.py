"""What the names of a microscope's exported files say: well, field, channel, time and slice."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import FuselabError

_AXES = ("time", "channel", "z")
_GUID = r"(?:_?[0-9A-F]{8}(?:-[0-9A-F]{4}){3}-[0-9A-F]{12})?"
_WELL = r"(?P<well>[A-Z]{1,2}\d\d)"


@dataclass(frozen=True)
class Plane:
    """A file's place. Its ``field`` tells it from the other stacks under ``folder``.

    Attributes:
        derived: It is a thumbnail or a projection that the microscope made, and no slice.
    """

    path: Path
    naming: "Naming"
    folder: Path
    field: tuple[str, ...]
    time: str
    channel: str
    z: str
    derived: bool
    well: str = ""


@dataclass(frozen=True)
class Naming:
    """A regular expression for the end of a path.

    Attributes:
        expression: Its groups ``time``, ``channel`` and ``z`` place a file in its stack, and
            ``derived`` marks no slice. ``action`` is part of the channel. Others name the field.
        loose: People name files so by chance, so a lone file is not taken for a field.
    """

    expression: str
    loose: bool = False

    def read(self, path: Path) -> Plane | None:
        text = path.absolute().as_posix()
        if not (found := re.search(f"(?<=/)(?:{self.expression})$", text, re.IGNORECASE)):
            return None
        groups = found.groupdict()
        derived, action = groups.pop("derived", None), groups.pop("action", None)
        time, channel, z = (groups.pop(axis, None) or "" for axis in _AXES)
        channel += f"-{action}" if action else ""
        well = _tidied(groups.get("well") or "")
        field = tuple(_tidied(value) for value in groups.values() if value)
        folder = Path(text[: found.start()])
        return Plane(path, self, folder, field, time, channel, z, derived is not None, well)


def _tidied(part: str) -> str:
    return part.strip("_- ").replace("/", "_").replace(" - ", "").replace("fld ", "fld")


def _export(stem: str, *, loose: bool = False) -> Naming:
    return Naming(rf"{stem}(?:\.ome)?\.(?:tiff?|png)", loose)


EXPORTS = (
    # Opera and Operetta: r01c01f01p01-ch1sk1fk1fl1.tiff, or r01c01f01p01-ch01t01.tiff
    _export(
        r"(?P<field>r\d+c\d+f\d+)p(?P<z>\d+)(?:rc\d+)?-(?P<channel>ch\d+)"
        r"(?:sk|t)(?P<time>\d+)(?:fk\d+)?(?:fl1|(?P<flim>fl\d+))?"
    ),
    # Yokogawa CellVoyager: plate_A01_T0001F001L01A01Z01C01.tif
    _export(
        rf"(?P<plate>[^/]*_)?{_WELL}_T(?P<time>\d+)(?P<field>F\d+)(?:L01|(?P<line>L\d+))"
        r"(?P<action>A\d+)Z(?P<z>\d+)(?P<channel>C\d+)"
    ),
    # Yokogawa CQ1: W0001F0001T0001Z001C1.tif, with projections as slice 0
    _export(r"(?P<field>W\d+F\d+)T(?P<time>\d+)Z(?:(?P<derived>0+)|(?P<z>\d+))(?P<channel>C\d+)"),
    # IN Cell: A - 01(fld 1 wv DAPI - DAPI z 01).tif, where a time point may follow
    _export(
        r"(?P<well>[A-Z]{1,2} - \d+)\((?:(?P<field>fld \d+) )?(?:wv (?P<channel>[^/]+?) )?"
        r"(?:z (?P<z>\d+)(?: time (?P<time>\d+)[^/)]*)?)\)"
    ),
    _export(
        r"(?P<well>[A-Z]{1,2} - \d+)\((?:(?P<field>fld \d+) )?wv (?P<channel>[^/]+?)"
        r"(?: time (?P<time>\d+)[^/)]*)?\)(?P<derived>)"
    ),
    # ImageXpress: ZStep_0 holds the projections
    _export(
        rf"(?:TimePoint_(?P<time>\d+)/)?ZStep_0/(?P<plate>[^/]*_)?{_WELL}(?P<field>_s\d+)?"
        rf"_(?P<channel>w\d){_GUID}(?P<derived>)"
    ),
    # ImageXpress: thumbnails
    _export(rf"(?:ZStep_0/[^/]*|[^/]*{_WELL}(?:_s\d+)?(?:_w\d)?_thumb{_GUID})(?P<derived>)"),
    # ImageXpress: TimePoint_1/ZStep_1/plate_A01_s1_w1.tif, where a GUID may follow the channel
    _export(
        rf"(?:TimePoint_(?P<time>\d+)/)?ZStep_(?P<z>\d+)/(?P<plate>[^/]*_)?{_WELL}"
        rf"(?P<field>_s\d+)?(?:_(?P<channel>w\d))?{_GUID}"
    ),
    # ImageXpress: timepoint0/plate_t0_A01_s0_w0_z0.tif
    _export(
        rf"(?:timepoint_?\d+/)?(?P<plate>[^/]*_)?t(?P<time>\d+)_{_WELL}(?P<field>_s\d+)"
        r"_(?P<channel>w\d+)_z(?P<z>\d+)"
    ),
    # ImageXpress: plate_A01_s1_w1_z1.tif; without a slice it is a projection or a lone plane
    _export(
        rf"(?:TimePoint_(?P<time>\d+)/)?(?P<plate>[^/]*_)?{_WELL}(?P<field>_s\d+)?"
        rf"_(?P<channel>w\d)(?:_z(?P<z>\d+)|(?P<derived>)){_GUID}"
    ),
    # Micro-Manager 2: img_channel000_position000_time000000000_z000.tif
    _export(r"img_(?P<channel>channel\d+)_(?P<field>position\d+)_time(?P<time>\d+)_z(?P<z>\d+)"),
    # Micro-Manager 1.4: Pos0/img_000000000_DAPI_000.tif
    _export(r"img_(?P<time>\d{9})_(?P<channel>[^/]*)_(?P<z>\d{3,})"),
    # Leica MatrixScreener: image--L0000--S00--U00--V00--J08--E00--O00--X00--Y00--T0000--Z00--C00
    _export(
        r"(?:image|I)(?:--L\d+)?(?P<field>(?:--[SUVJEOXY]\d+)+)"
        r"(?:--T(?P<time>\d+))?--Z(?P<z>\d+)--(?P<channel>C\d+)"
    ),
    # Leica LAS X: Series001_t00_z00_ch00.tif, or Position 1--t00--Z00--C00.tif
    _export(
        r"(?P<series>[^/]+?)(?:(?:_|--)t(?P<time>\d+))?(?P<field>(?:_s|--Stage)\d+)?"
        r"(?:_|--)z(?P<z>\d+)(?:_RAW)?(?:(?:_|--)(?P<channel>ch?\d+))?",
        loose=True,
    ),
)


def read_name(path: Path, namings: Sequence[Naming] = EXPORTS) -> Plane | None:
    return next(filter(None, (naming.read(path) for naming in namings)), None)


def is_named_by_a_microscope(path: Path) -> bool:
    return (plane := read_name(path)) is not None and not plane.naming.loose


def naming_from(pattern: str) -> Naming:
    """From a template such as ``{well}_{field}_z{z}_*.tif``, or a regular expression."""
    expression = pattern
    if "(?P<" not in pattern:
        expression = "".join(map(_translated, re.split(r"(\{\w+\}|\*)", pattern)))
    try:
        groups = re.compile(f"(?:{expression})").groupindex
    except re.error as error:
        raise FuselabError(f"the pattern {pattern} is not understood ({error.msg})") from error
    if not groups:
        raise FuselabError(
            f"the pattern {pattern} names no part of a file's name",
            "write it like {well}_{field}_{channel}_z{z}.tif",
        )
    expression = re.sub(  # CellProfiler's users capitalise them
        r"\(\?P<(time|channel|z)>", lambda group: f"(?P<{group[1].lower()}>", expression, flags=re.I
    )
    return Naming(rf"(?:{expression.removeprefix('^')})(?:\.ome)?(?:\.\w+)?")


def _translated(part: str) -> str:
    if part == "*":
        return "[^/]*"
    if not re.fullmatch(r"\{\w+\}", part):
        return re.escape(part.replace("\\", "/"))
    value = {"z": r"-?\d+(?:\.\d+)?", "time": r"\d+"}.get(part[1:-1].lower(), "[^/]+?")
    return f"(?P<{part[1:-1]}>{value})"
