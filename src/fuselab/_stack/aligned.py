"""Stage 3, align: the frames as the methods see them, placed, matched in exposure, and cropped."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, reduce

import cv2
import numpy as np

from .._align.models import corners, project
from .._align.warp import warp
from .._core.arrays import Array, cast
from .._core.work import ordered_map
from .._filters.fill import blanked, known_pixels
from .._filters.perspective import warp_perspective
from .._filters.planes import from_planes, to_planes
from .deghosting import Deghosting
from .one_plane import OnePlane
from .registration import Registration
from .source import FrameSource

_MOST_AHEAD = 300e6  # bytes; decoding a larger frame ahead is not worth its memory


def align(source: FrameSource, registration: Registration) -> "WarpedFrames":
    """The frames as they lie on the reference. Gains and dust belong to one channel."""
    guide = align(source.guide, registration) if source.guide else None
    own = registration.for_another_channel() if source.leader else registration
    if isinstance(source, OnePlane):
        own = replace(own, transforms=(own.transforms[source.taken_at],) * len(source))
    return WarpedFrames(source, own, guide)


class WarpedFrames:
    """An ``AlignedStack`` that decodes ahead, and resamples each frame once or not at all."""

    def __init__(
        self, source: FrameSource, registration: Registration, guide: "WarpedFrames | None"
    ) -> None:
        self._source, self._registration, self.guide = source, registration, guide
        self.indices = registration.kept
        self.names = [source.frames[index].name for index in self.indices]
        self.reference = self.indices.index(registration.reference)
        rows, columns = registration.crop
        self.shape = (rows.stop - rows.start, columns.stop - columns.start, *source.shape[2:])
        self.dtype, self.levels = source.dtype, source.levels
        self._uncrop = np.array([[1, 0, columns.start], [0, 1, rows.start], [0, 0, 1]])
        local = registration.local
        self._ghosts = (
            Deghosting(local.ghosts, source.shape, registration.crop)
            if local and local.ghosts
            else None
        )
        self._first: list[Array] = []
        self._known = lru_cache(1)(lambda index: known_pixels(source.load(index)))

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Array]:
        return (cast(from_planes(p), self.dtype) for p in self.planes(range(len(self))))

    def at(self, positions: Sequence[int]) -> Iterator[Array]:
        """Those frames for the user: on the scale that they were stored in, and with their NaN."""
        for position, planes in zip(positions, self.planes(positions), strict=True):
            frame = self.levels.stored(cast(from_planes(planes), self.dtype))
            yield blanked(frame, self._recorded(position)) if self.levels.has_nan else frame

    def recorded_anywhere(self) -> Array:
        """The pixels that are not NaN in every frame."""
        return reduce(np.logical_or, map(self._recorded, range(len(self))))

    def planes(self, positions: Sequence[int]) -> Iterator[Array]:
        """Those frames as planes; where one does not reach, the reference's pixels stand in."""
        reference = cache(lambda: self._placed(self._registration.reference))
        anchored = cache(lambda: self._ghosts.patches(self._placed) if self._ghosts else [])

        def complete(position: int, decoded: Array) -> Array:
            planes = self._place(position, decoded)
            if self._ghosts:
                planes = self._ghosts.removed_from(planes, self.indices[position], anchored())
            if (covered := self._reach(position, self.shape, 1)) is not None:
                np.copyto(planes, reference(), where=~covered)
            return planes

        if self._source.frame_bytes > _MOST_AHEAD:
            return map(complete, positions, map(self._decode, positions))
        return map(complete, positions, ordered_map(self._decode, positions, ahead=1))

    def original(self, position: int) -> Array:
        frame = self._decode(position)
        if position == 0:  # a method that looks at it will soon want it placed
            self._first = [frame]
        return frame

    def gains(self, position: int) -> Array:
        return self._registration.gains[self.indices[position]]

    def coverage(self, position: int, shape: tuple[int, ...], step: int) -> Array | None:
        """Which points of a grid ``step`` pixels apart the frame shows; ``None`` for all."""
        covered = self._reach(position, shape, step)
        if self._ghosts:
            clear = self._ghosts.clear(self.indices[position], shape, step)
            covered = clear if covered is None else covered & clear
        if not self.levels.has_nan:
            return covered
        recorded = self._recorded(position).astype(np.float32)
        mostly = cv2.resize(recorded, shape[1::-1], interpolation=cv2.INTER_AREA) > 0.5
        return mostly if covered is None else mostly & covered

    def _recorded(self, position: int) -> Array:
        known = self._known(self.indices[position]).astype(np.float32)
        return warp_perspective(known, self._to_source(position), self.shape[:2]) > 0.5

    def _reach(self, position: int, shape: tuple[int, ...], step: int) -> Array | None:
        """A burnt-in label would leave a trail, so only the reference reaches under one."""
        inside, marks = self._inside(position, shape, step), self._registration.marks
        if not marks.labels or position == self.reference:
            return inside
        own, reference = (self._to_source(p) * [step, step, 1] for p in (position, self.reference))
        clear = marks.clear_of_labels(own, reference, shape)
        return clear if inside is None else clear & inside

    def _inside(self, position: int, shape: tuple[int, ...], step: int) -> Array | None:
        to_source = self._to_source(position)
        height, width = self._source.shape[:2]
        # Each row of `sides` is positive on the inner side of one edge of the frame.
        sides = np.array([[1, 0, 0.5], [0, 1, 0.5], [-1, 0, width - 0.5], [0, -1, height - 0.5]])
        reached = project(to_source, corners(self.shape))
        if (reached @ sides[:, :2].T + sides[:, 2] > -0.25).all():
            return None
        y, x = (step * np.arange(length, dtype=np.float32) for length in shape[:2])
        covered = np.ones(shape[:2], bool)
        for a, b, c in (sides @ to_source).astype(np.float32):
            covered &= a * x > -(b * y + c)[:, None]
        return covered

    def _to_source(self, position: int) -> Array:
        transform = self._registration.transforms[self.indices[position]]
        return np.asarray(np.linalg.inv(transform) @ self._uncrop)

    def _decode(self, position: int) -> Array:
        held = self._first.pop() if position == 0 and self._first else None
        return self._cleaned(position) if held is None else held

    def _cleaned(self, position: int) -> Array:
        return self._registration.marks.removed_from(self._source.working(self.indices[position]))

    def _placed(self, index: int) -> Array:
        position = self.indices.index(index)
        return self._place(position, self._decode(position))

    def _place(self, position: int, frame: Array) -> Array:
        gains = self.gains(position)
        local, corner = self._registration.local, tuple(self._uncrop[:2, 2])
        field = local.field(self.indices[position], corner) if local else None
        still = not field and np.array_equal(self._to_source(position), self._uncrop)
        if still and (gains == 1).all():
            return to_planes(frame[self._registration.crop])
        # Resampling rings and gains multiply, but neither may invent a brighter highlight.
        brightest = float(frame.max())
        most = min(brightest * float(gains.max()), max(self.levels.white, brightest))
        darkest = 0 if self.levels.brightness is None else float(frame.min())
        least = float(min(darkest * gains))
        return warp(frame, self._to_source(position), self.shape, gains, (least, most), field)
