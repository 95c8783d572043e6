"""The search for what stays on the sensor, from the reduced frames that measuring decodes."""

from collections.abc import Mapping

import cv2
import numpy as np

from ..._align.models import corners
from ..._core.arrays import Array, to_gray
from ..._core.spool import Spool
from ..._core.work import ordered_map
from ..source import FrameSource
from .hot_pixels import find_hot_pixels
from .labels import find_labels
from .marks import Box, SensorMarks, Shadow
from .shadows import find_shadows
from .tracks import Tracks

_FEWEST_FRAMES, _MOST_FRAMES = 5, 12
_IN_MEMORY = 2**21  # bytes
_LEAST_TRAVEL = 2.0  # pixels
_BLACK = 0.02  # of white; keeps the logarithm of the darkest parts from being all noise


class SensorSearch:
    """Keeps a fixed number of previews, spread through the stack, until the motion is known."""

    def __init__(self, source: FrameSource, factor: int) -> None:
        self._source, self._factor = source, factor
        count = 0 if source.levels.has_nan else _MOST_FRAMES
        self._wanted = set(np.linspace(0, len(source) - 1, count).round().astype(int).tolist())
        size = (*(length // factor for length in source.shape[:2]), *source.shape[2:])
        self._previews = Spool(len(self._wanted), size, source.dtype, _IN_MEMORY)

    def see(self, index: int, preview: Array) -> None:
        if index in self._wanted:
            self._previews[index] = preview

    def find(self, transforms: Mapping[int, Array]) -> SensorMarks:
        """``transforms`` has the frames that are in use."""
        source, factor = self._source, self._factor
        indices = sorted(self._wanted & transforms.keys())
        if len(indices) < _FEWEST_FRAMES:
            return SensorMarks()
        tracks = Tracks([transforms[index] for index in indices])
        if tracks.travel(corners(source.shape)).max() < _LEAST_TRAVEL:
            return SensorMarks()

        def in_previews() -> SensorMarks:
            return self._in_previews(indices, tracks.reduced(factor))

        def in_frames() -> SensorMarks:
            hot = find_hot_pixels(lambda i: source.working(indices[i]), tracks, source.white)
            return SensorMarks(hot_pixels=tuple(hot))

        large, small = ordered_map(lambda search: search(), [in_previews, in_frames])
        labels = large.labels
        return SensorMarks(
            tuple(s for s in large.shadows if not _within(labels, s.x, s.y)),
            tuple(point for point in small.hot_pixels if not _within(labels, *point)),
            labels,
        )

    def _in_previews(self, indices: list[int], tracks: Tracks) -> SensorMarks:
        factor, white = self._factor, self._source.white
        grays = [to_gray(self._previews[index], 1 / white) for index in indices]
        labels = tuple(
            (left * factor, top * factor, right * factor, bottom * factor)
            for left, top, right, bottom in find_labels(grays, tracks)
        )
        for gray in grays:
            cv2.log(np.maximum(gray, _BLACK, out=gray), gray)
        shadows = tuple(_enlarged(shadow, factor) for shadow in find_shadows(grays, tracks))
        return SensorMarks(shadows, labels=labels)


def _enlarged(shadow: Shadow, factor: int) -> Shadow:
    x, y = (factor * at + (factor - 1) / 2 for at in (shadow.x, shadow.y))
    return Shadow(x, y, factor * shadow.radius, factor * shadow.softness, shadow.depth)


def _within(boxes: tuple[Box, ...], x: float, y: float) -> bool:
    return any(left <= x < right and top <= y < bottom for left, top, right, bottom in boxes)
