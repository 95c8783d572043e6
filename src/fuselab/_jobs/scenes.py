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
from .._io.frame import Frame, turned_back
from .._io.read import ImageFile
from .listing import listing

GAP = 10.0
"""A pause of up to this many seconds never ends a stack."""
REACH = 3
"""So two odd frames in a row, such as a hand or a flash that failed, break nothing."""
_LONG_PAUSE = 15  # times the usual one; to start a sweep again has taken a photographer 11 times
_LONGEST_PAUSE = 600.0  # seconds, which no one takes between two frames of a stack
_SAME_SCENE = 0.6  # neighbours in real stacks correlate by 0.8 or more, and other scenes by 0.3
_FARTHEST = 0.25  # of the picture; a camera that moved further was aimed anew
_SAME_EXPOSURE = 1.15  # more than a lamp flickers, and less than half a stop changes a photo
_SIDE = 80  # pixels; at this size defocus hardly changes a picture
_LONGEST_BRACKET = 9
_AHEAD, _HELD = 4, 32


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
        return cls(path, (frame.stored_size, frame.dtype), fired)


@dataclass(frozen=True)
class _Miniature:
    pyramid: list[Array]
    brightness: float


class _Pictures:
    """What the shots show, by their indices. A miniature is read only for a new question."""

    def __init__(self, shots: Sequence[Shot], faults: dict[Path, FuselabError]) -> None:
        self._paths, self._faults = [shot.path for shot in shots], faults
        self._recall, self._miniature = listing().recall, lru_cache(_HELD)(_miniature)
        self._brightness: dict[int, float] = {}

    def brightness(self, index: int) -> float:
        """NaN if the file cannot be read."""
        if index not in self._brightness:
            path = self._paths[index]
            try:
                value = self._recall(lambda file: self._miniature(file).brightness, path)
            except FuselabError as error:
                self._faults[path], value = error, np.nan
            self._brightness[index] = value
        return self._brightness[index]

    def show_one_scene(self, one: int, other: int) -> bool:
        return self._compared(self._alike, one, other) == 1

    def in_place(self, one: int, other: int) -> float:
        """NaN if either cannot be read."""
        return self._compared(self._in_place, one, other)

    def _compared(self, compare: Callable[[Path, Path], float], one: int, other: int) -> float:
        if np.isnan([self.brightness(one), self.brightness(other)]).any():
            return np.nan
        try:
            return self._recall(compare, self._paths[one], self._paths[other])
        except FuselabError:  # it could be read before; its own job will name the fault
            return np.nan

    def _alike(self, one: Path, other: Path) -> float:
        return _show_one_scene(self._miniature(one), self._miniature(other))

    def _in_place(self, one: Path, other: Path) -> float:
        return _in_place(self._miniature(one), self._miniature(other))


def _ignore(warning: FuselabWarning) -> None:
    """A frame's warnings come when it is stacked."""


def split_by_content(shots: Sequence[Shot], faults: dict[Path, FuselabError]) -> list[list[Path]]:
    """Runs of shots that show one scene, in the order given. A stray makes a run by itself.

    Odd frames within a run stay in it, for the stacker to judge. ``faults`` is told of the files
    that turn out to be unreadable.
    """
    pictures = _Pictures(shots, faults)
    runs = []
    for kind in dict.fromkeys(shot.kind for shot in shots):
        row = [index for index, shot in enumerate(shots) if shot.kind == kind]
        for scene in _scenes(row, pictures):
            fired = next(filter(None, (shots[index].fired for index in scene)), datetime.min)
            times = {}
            for index in scene:  # one with no capture time goes with the one before
                times[index] = fired = shots[index].fired or fired
            runs += _takes(times, pictures)
    return [[shots[index].path for index in run] for run in sorted(runs)]


def quick_look(file: ImageFile, frame: Frame | None = None) -> Array:
    """The pixels as stored, at whatever size is quickest to read. By default the first frame's."""
    if (preview := file.format.preview(file.path)) is not None and max(preview.shape) >= _SIDE:
        return preview
    frame = frame or file.recording().first
    factor = 1 << (min(frame.shape[:2]) // _SIDE // 2).bit_length()
    reduced = frame.reduced(factor) if factor > 1 else None
    return turned_back(frame.load() if reduced is None else reduced, file.path, frame.orientation)


@warnings_to(_ignore)
def _miniature(path: Path) -> _Miniature:
    """As the sensor saw it, since a camera that points down changes its mind about which is up."""
    pixels = quick_look(ImageFile(path))
    if pixels.dtype not in (np.uint8, np.uint16):
        pixels = np.nan_to_num(to_gray(pixels))
    stretch = np.clip(pixels.shape[1] / pixels.shape[0], 1 / 4, 4) ** 0.5
    size = round(_SIDE * stretch), round(_SIDE / stretch)
    gray = to_gray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
    return _Miniature(gray_pyramid(gray), float(np.abs(gray).mean()))


def _in_place(one: _Miniature, other: _Miniature) -> float:
    return likeness(one.pyramid[0], other.pyramid[0], np.eye(3))


def _show_one_scene(one: _Miniature, other: _Miniature) -> bool:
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


def _scenes(row: list[int], pictures: _Pictures) -> Iterator[list[int]]:
    """A scene ends where no frame shortly before is like any frame shortly after."""

    @cache
    def alike(before: int, after: int) -> bool:
        return pictures.show_one_scene(row[before], row[after])

    def is_bridged(cut: int) -> bool:
        return any(
            alike(before, before + reach)
            for reach in range(1, REACH + 1)
            for before in range(max(cut - reach, 0), min(cut, len(row) - reach))
        )

    cuts = []
    # Within a stack the longest reach succeeds, and the frames that it spans need not be read.
    strides = pairwise(ordered_map(pictures.brightness, row[::REACH], ahead=_AHEAD))
    for start, ends in zip_longest(range(0, len(row) - 1, REACH), strides):
        if not (ends and alike(start, start + REACH)):
            within = range(start + 1, min(start + REACH + 1, len(row)))
            cuts += [cut for cut in within if not is_bridged(cut)]
    for start, stop in pairwise([0, *cuts, len(row)]):
        yield row[start:stop]


def _takes(times: dict[int, datetime], pictures: _Pictures) -> list[list[int]]:
    """One scene's frames, split where a long pause shows that it was shot again."""
    scene = list(times)

    def seconds(before: int, after: int) -> float:
        return (times[after] - times[before]).total_seconds()

    if all(seconds(*pair) <= GAP for pair in pairwise(scene)):
        return [scene]
    levels = ordered_map(pictures.brightness, scene, ahead=_AHEAD)
    brightness = dict(zip(scene, levels, strict=True))

    def exposed_like(index: int, others: list[int]) -> list[int]:
        low, high = brightness[index] / _SAME_EXPOSURE, brightness[index] * _SAME_EXPOSURE
        return [other for other in others if low <= brightness[other] <= high]

    def sweep_goes_on(take: list[int], index: int) -> bool:
        """A new take is as much like the first frame of the last one as like its end, or more."""
        peers = exposed_like(index, take) or take
        first, last = (pictures.in_place(peer, index) for peer in (peers[0], peers[-1]))
        if np.isnan([first, last]).any() or len(take) == 1:
            return True
        return 1 - last < (1 - first) / 2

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
