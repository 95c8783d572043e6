"""Hot pixels: bright points that keep their place on the sensor while the subject moves."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from ..._core.arrays import Array
from ..._core.work import ordered_map
from ..._native.stack import find_spikes
from .tracks import Tracks

_LEAST_EXCESS = 0.05  # of white
_ONE_IN = 2000  # pixels at most count as spikes, so that noise does not coincide in three frames
_PROBES, _VOTES = 5, 3
_LEAST_TRAVEL = 2.5  # pixels; with less, a glint on the subject could keep to one pixel

Point = tuple[int, int]


def spikes(frame: Array, white: float) -> set[Point]:
    """The ``(x, y)`` of the pixels that stand out most from all around them."""
    if frame.dtype not in (np.uint8, np.uint16):
        frame = frame.astype(np.float32, copy=False)
    height, width, channels = np.atleast_3d(frame).shape
    rows = np.require(frame.reshape(height, -1), requirements=["C", "A"])
    found = find_spikes(rows, channels, _LEAST_EXCESS * white, height * width // 16)
    strongest = np.argsort(-found[:, 2], kind="stable")[: max(height * width // _ONE_IN, 100)]
    return {(x, y) for x, y in found[strongest, :2].astype(int).tolist()}


def find_hot_pixels(load: Callable[[int], Array], tracks: Tracks, white: float) -> list[Point]:
    """``load`` gives each of the frames that ``tracks`` follows, at full size.

    Reduced frames hide single pixels. A clean sensor shows itself in one or two whole frames.
    """

    def look(position: int) -> set[Point]:
        return spikes(load(position), white)

    def stay(points: set[Point], positions: list[int]) -> list[Point]:
        listed = sorted(points)
        travel = tracks.among(positions).travel(np.array(listed, float).reshape(-1, 2))
        return [point for point, far in zip(listed, travel >= _LEAST_TRAVEL, strict=True) if far]

    first, *between, last = np.linspace(0, len(tracks) - 1, _PROBES).round().astype(int).tolist()
    seen = {first: look(first)}
    if not seen[first]:
        return []
    seen[last] = look(last)
    if not stay(seen[first] & seen[last], list(range(len(tracks)))):
        return []
    seen |= dict(zip(between, ordered_map(look, between, ahead=1), strict=True))
    votes = Counter(point for points in seen.values() for point in points)
    by_frames: dict[tuple[int, ...], set[Point]] = {}
    for point in (point for point, count in votes.items() if count >= _VOTES):
        by_frames.setdefault(tuple(i for i in seen if point in seen[i]), set()).add(point)
    return sorted(p for frames, points in by_frames.items() for p in stay(points, list(frames)))
