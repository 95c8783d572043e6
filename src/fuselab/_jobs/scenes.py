"""Telling where one stack ends and the next begins, in a row of shots, by what they show."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache, lru_cache
from itertools import pairwise, zip_longest
from pathlib import Path
from statistics import median_low
from typing import Self

import cv2
import numpy as np

from .._align.pair import gray_pyramid, likeness, link
from .._core.arrays import Array, to_gray
from .._core.errors import FuselabError, FuselabWarning, warnings_to
from .._core.work import ordered_map
from .._io.exif import Exif
from .._io.frame import displayed
from .._io.read import ImageFile

GAP = 10.0
"""A pause of up to this many seconds never ends a stack."""
_LONG_PAUSE = 15  # times the usual one; to start a sweep again has taken a photographer 11 times
_LONGEST_PAUSE = 600.0  # seconds, which no one takes between two frames of a stack
_SAME_SCENE = 0.6  # neighbours in real stacks correlate by 0.8 or more, and other scenes by 0.3
_FARTHEST = 0.25  # of the picture; a camera that moved further was aimed anew
_REACH = 3  # so two odd frames in a row, such as a hand or a flash that failed, break nothing
_SAME_EXPOSURE = 1.15  # more than a lamp flickers, and less than half a stop changes a photo
_SIDE = 80  # pixels; at this size defocus hardly changes a picture
_LONGEST_BRACKET = 9
_AHEAD, _HELD = 4, 32
_UNDOING = {6: 8, 8: 6}  # the other orientations undo themselves


@dataclass(frozen=True)
class Shot:
    """A file with one picture.

    Attributes:
        kind: Its stored size and its type, which a stack's frames share.
    """

    path: Path
    kind: tuple[object, ...]
    fired: datetime | None

    @classmethod
    def of(cls, path: Path) -> Self:
        with warnings_to(_ignore):
            frame = ImageFile(path).recording().first
            fired = Exif.parse(frame.metadata().exif).fired
        size = frame.shape[1::-1] if frame.orientation > 4 else frame.shape[:2]
        return cls(path, (size, frame.dtype), fired)


@dataclass(frozen=True)
class _Miniature:
    pyramid: list[Array]
    brightness: float


_Pictures = Callable[[int], _Miniature | None]


def _ignore(warning: FuselabWarning) -> None:
    """A frame's warnings come when it is stacked."""


def split_by_content(shots: Sequence[Shot], faults: dict[Path, FuselabError]) -> list[list[Path]]:
    """Runs of shots that show one scene, in the order given. A stray makes a run by itself.

    Odd frames within a run stay in it, for the stacker to judge. ``faults`` is told of the files
    that turn out to be unreadable.
    """

    @lru_cache(_HELD)
    def picture(index: int) -> _Miniature | None:
        try:
            with warnings_to(_ignore):
                return _miniature(shots[index].path)
        except FuselabError as error:
            faults[shots[index].path] = error
            return None

    runs = []
    for kind in dict.fromkeys(shot.kind for shot in shots):
        row = [index for index, shot in enumerate(shots) if shot.kind == kind]
        for scene in _scenes(row, picture):
            fired = next(filter(None, (shots[index].fired for index in scene)), datetime.min)
            times = {}
            for index in scene:  # one with no capture time goes with the one before
                times[index] = fired = shots[index].fired or fired
            runs += _takes(times, picture)
    return [[shots[index].path for index in run] for run in sorted(runs)]


def _miniature(path: Path) -> _Miniature:
    """As the sensor saw it, since a camera that points down changes its mind about which is up."""
    file = ImageFile(path)
    pixels = file.format.preview(path)
    if pixels is None or max(pixels.shape) < _SIDE:
        frame = file.recording().first
        factor = 1 << (min(frame.shape[:2]) // _SIDE // 2).bit_length()
        reduced = frame.reduced(factor) if factor > 1 else None
        turn = _UNDOING.get(frame.orientation, frame.orientation)
        pixels = displayed(frame.load() if reduced is None else reduced, path, turn)
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = np.nan_to_num(to_gray(pixels))
    stretch = np.clip(pixels.shape[1] / pixels.shape[0], 1 / 4, 4) ** 0.5
    size = round(_SIDE * stretch), round(_SIDE / stretch)
    gray = to_gray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    return _Miniature(gray_pyramid(gray), float(np.abs(gray).mean()))


def _in_place(one: _Miniature, other: _Miniature) -> float:
    return likeness(one.pyramid[0], other.pyramid[0], np.eye(3))


def _show_one_scene(one: _Miniature | None, other: _Miniature | None) -> bool:
    if one is None or other is None:
        return False
    if _in_place(one, other) > _SAME_SCENE:
        return True
    if (found := link(one.pyramid, other.pyramid)) is None:
        return False
    size = np.array(one.pyramid[0].shape[::-1])
    *middle, weight = found.transform @ [*size / 2, 1]
    return bool(
        np.abs(np.array(middle) / weight / size - 0.5).max() < _FARTHEST
        and likeness(one.pyramid[0], other.pyramid[0], found.transform) > _SAME_SCENE
    )


def _scenes(row: list[int], picture: _Pictures) -> Iterator[list[int]]:
    """A scene ends where no frame shortly before is like any frame shortly after."""

    @cache
    def alike(before: int, after: int) -> bool:
        return _show_one_scene(picture(row[before]), picture(row[after]))

    def is_bridged(cut: int) -> bool:
        return any(
            alike(before, before + reach)
            for reach in range(1, _REACH + 1)
            for before in range(max(cut - reach, 0), min(cut, len(row) - reach))
        )

    cuts = []
    # Within a stack the longest reach succeeds, and the frames that it spans need not be read.
    strides = pairwise(ordered_map(picture, row[::_REACH], ahead=_AHEAD))
    for start, ends in zip_longest(range(0, len(row) - 1, _REACH), strides):
        if not (ends and alike(start, start + _REACH)):
            within = range(start + 1, min(start + _REACH + 1, len(row)))
            cuts += [cut for cut in within if not is_bridged(cut)]
    for start, stop in pairwise([0, *cuts, len(row)]):
        yield row[start:stop]


def _takes(times: dict[int, datetime], picture: _Pictures) -> list[list[int]]:
    """One scene's frames, split where a long pause shows that it was shot again."""
    scene = list(times)

    def seconds(before: int, after: int) -> float:
        return (times[after] - times[before]).total_seconds()

    if all(seconds(*pair) <= GAP for pair in pairwise(scene)):
        return [scene]
    pictures = zip(scene, ordered_map(picture, scene, ahead=_AHEAD), strict=True)
    brightness = {index: found.brightness if found else np.nan for index, found in pictures}

    def exposed_like(index: int, others: list[int]) -> list[int]:
        low, high = brightness[index] / _SAME_EXPOSURE, brightness[index] * _SAME_EXPOSURE
        return [other for other in others if low <= brightness[other] <= high]

    def sweep_goes_on(take: list[int], index: int) -> bool:
        """A new take is as much like the first frame of the last one as like its end, or more."""
        peers = exposed_like(index, take) or take
        first, last, new = picture(peers[0]), picture(peers[-1]), picture(index)
        if not (first and last and new) or len(take) == 1:
            return True
        return 1 - _in_place(last, new) < (1 - _in_place(first, new)) / 2

    # A bracket's frames follow each other at once, so the pace is that of like exposures.
    paces = [
        seconds(index, following[0])
        for place, index in enumerate(scene, start=1)
        if (following := exposed_like(index, scene[place : place + _LONGEST_BRACKET]))
    ]
    long = _LONG_PAUSE * median_low(paces or [_LONGEST_PAUSE])
    takes = [scene[:1]]
    for before, index in pairwise(scene):
        pause = seconds(before, index)
        is_long = pause > GAP and pause >= long
        if pause > _LONGEST_PAUSE or (is_long and not sweep_goes_on(takes[-1], index)):
            takes.append([])
        takes[-1].append(index)
    return takes
