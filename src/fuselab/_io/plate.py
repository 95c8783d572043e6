"""The fields of a plate, whose slices, channels and time points each lie in a file of their own."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from natsort import natsorted, ns

from .._core.errors import Advice, FuselabError, warn
from .calibration import Calibration
from .frame import Frame, Recording
from .plate_names import EXPORTS, Naming, Plane, read_name


class Field(tuple[Path, ...]):
    """One field's files, which keep their places wherever a list of files is passed on."""

    planes: tuple[Plane, ...]

    @classmethod
    def of(cls, planes: Iterable[Plane]) -> "Field":
        ordered = natsorted(planes, key=_place, alg=ns.IGNORECASE)
        field = cls(plane.path for plane in ordered)
        field.planes = tuple(ordered)
        return field

    @property
    def label(self) -> str:
        return "_".join(self.planes[0].field)

    @property
    def place(self) -> tuple[str, str]:
        """Its well, such as ``B03``, and the rest of its label."""
        first = self.planes[0]
        if found := re.fullmatch(r"r(\d+)c(\d+)(f\d+)", self.label, re.IGNORECASE):
            rounds, row = divmod(int(found[1]) - 1, 26)
            return f"{'A' * rounds}{chr(ord('A') + row)}{int(found[2]):02}", found[3]
        if found := re.fullmatch(r"(W\d+)(F\d+)", self.label, re.IGNORECASE):
            return found[1], found[2]
        after = first.field.index(first.well) + 1 if first.well else 0
        return first.well, "_".join(first.field[after:])

    @property
    def folder(self) -> Path:
        return self.planes[0].folder

    @property
    def slice_counts(self) -> Counter[tuple[str, str]]:
        """How many files each time point and channel has."""
        return Counter((plane.time, plane.channel) for plane in self.planes)


def _place(plane: Plane) -> tuple[str, str, float, str]:
    try:
        return plane.time, plane.channel, float(plane.z), ""
    except ValueError:
        return plane.time, plane.channel, 0, plane.z


def sort_into_fields(
    files: Iterable[Path], namings: Sequence[Naming] = EXPORTS
) -> tuple[list[Field], list[Plane]]:
    """The fields that the names show, and the microscope's own thumbnails and projections."""
    found: dict[object, list[Plane]] = defaultdict(list)
    derived = []
    for plane in filter(None, (read_name(file, namings) for file in files)):
        if plane.derived:
            derived.append(plane)
        else:  # Leica writes an overlay, with no channel in its name, beside the channels
            found[plane.naming, plane.folder, plane.field, bool(plane.channel)].append(plane)
    flat: dict[object, dict[tuple[str, str], Plane]] = defaultdict(dict)
    for plane in (plane for plane in derived if plane.channel):
        flat[plane.folder, plane.field][plane.time, plane.channel] = plane

    def with_flat_channels(planes: list[Plane]) -> Field:
        """A channel of which the microscope kept only a projection is still a channel."""
        channels, times = {p.channel for p in planes}, {p.time for p in planes}
        others = flat[planes[0].folder, planes[0].field].values()
        more = [p for p in others if p.channel not in channels and p.time in times]
        return Field.of([*planes, *(more if "" not in channels else [])])

    stacks = [same for same in found.values() if same[1:] or not same[0].naming.loose]
    return list(map(with_flat_channels, stacks)), derived


def open_field(field: Field, open_files: Callable[[list[Path]], Recording]) -> Recording:
    """A channel that was taken in one plane is blank at the others, as in a vendor's file."""
    slices = _slices(field)
    if len(field.slice_counts) == 1:
        return open_files([plane.path for plane in slices[0][0]])
    first = open_files([field[0]])
    if set(map(Path.resolve, field)) <= set(map(Path.resolve, first.files)):
        return first  # an OME-TIFF set describes itself
    parts = [[open_files([plane.path for plane in stack]) for stack in time] for time in slices]
    stacks = [list(map(_frames, time)) for time in parts]
    depth = max(len(stack) for time in stacks for stack in time)
    if short := [stack for time in stacks for stack in time if 1 < len(stack) < depth]:
        raise FuselabError(
            f"{short[0][0].name}: its channel has {len(short[0])} slices, but another has {depth}"
        )
    stacks = [[_padded(stack, depth) for stack in time] for time in stacks]
    labels = [stack[0].channel for stack in slices[0]]
    names = _channel_names(labels, [part.calibration for part in parts[0]])
    deepest = max(parts[0], key=lambda part: part.count)
    displays = tuple(display for part in parts[0] for display in part.calibration.displays)
    calibration = replace(
        deepest.calibration, channel_names=names if all(names) else (), displays=displays
    )
    is_volume = all(part.is_volume for time in parts for part in time)
    return Recording(
        stacks, tuple(field), calibration, instrument=deepest.instrument, is_volume=is_volume
    )


def _channel_names(labels: list[str], calibrations: list[Calibration]) -> tuple[str, ...]:
    """The names that the files state, with the labels in their own names if those are needed."""
    stated = ["".join(calibration.channel_names[:1]) for calibration in calibrations]
    if all(stated) and len(set(stated)) == len(stated):
        return tuple(stated)
    return tuple(f"{label} {name}".strip() for label, name in zip(labels, stated, strict=True))


def _padded(stack: list[Frame], depth: int) -> list[Frame]:
    """Microscopes number a lone plane as the first, but take it at the focus, in the middle."""
    first = stack[0]
    blank = Frame(first.name, first.shape, first.dtype, partial(np.zeros, first.shape, first.dtype))
    return stack if stack[1:] else [first if z == depth // 2 else blank for z in range(depth)]


def _frames(recording: Recording) -> list[Frame]:
    if recording.times * recording.channels > 1:
        raise FuselabError(
            f"{recording.files[0]}: holds channels or time points, though its name stands for one",
            Advice("leave them out of {pattern}"),
        )
    return recording.stacks[0][0]


def _slices(field: Field) -> list[list[list[Plane]]]:
    """The planes by time point and channel, if none is missing and no place is taken twice."""
    stacks: dict[tuple[str, str], dict[str, Plane]] = defaultdict(dict)
    for plane in field.planes:
        if (other := stacks[plane.time, plane.channel].setdefault(plane.z, plane)) is not plane:
            raise FuselabError(
                f"{plane.path}: has the field, channel and slice of {other.path.name}",
                "move one away",
                Advice("name what differs in {pattern}"),
            )
    times, channels = (list(dict.fromkeys(names)) for names in zip(*stacks, strict=True))
    fullest = max(stacks.values(), key=len)
    for time in times:
        for channel in channels:
            stack = stacks[time, channel]
            if len(stack) != 1 and (missing := [z for z in fullest if z not in stack]):
                where = f" of {channel}" * bool(channel) + f" at time {time}" * (len(times) > 1)
                raise FuselabError(
                    f"{fullest[missing[0]].path}: has no counterpart{where}",
                    "copy the missing files",
                )
    numbers = [int(z) for z in fullest if z.isdecimal()]
    if len({after - before for before, after in pairwise(numbers)}) > 1:
        warn(f"{field[0]}: its slices are numbered unevenly, so some may be missing")
    return [[list(stacks[time, channel].values()) for channel in channels] for time in times]
