"""Stage 3, align: the frames as the methods see them, placed, matched in exposure, and cropped."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from .._align.models import corners, project
from .._align.warp import warp
from .._core.arrays import Array, cast
from .._core.work import ordered_map
from .._filters.planes import from_planes, to_planes
from .one_plane import OnePlane
from .registration import Registration
from .source import FrameSource


def align(source: FrameSource, registration: Registration) -> "WarpedFrames":
    """The frames as they lie on the reference. Gains apply only to the channel that gave them."""
    guide = align(source.guide, registration) if source.guide else None
    own = registration.without_gains() if source.leader else registration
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
        self.dtype, self.white = source.dtype, source.white
        self._uncrop = np.array([[1, 0, columns.start], [0, 1, rows.start], [0, 0, 1]])

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Array]:
        return self.at(range(len(self)))

    def at(self, positions: Sequence[int]) -> Iterator[Array]:
        for planes in self.planes(positions):
            yield cast(from_planes(planes), self.dtype)

    def planes(self, positions: Sequence[int]) -> Iterator[Array]:
        """Those frames as planes; where one does not reach, the reference's pixels stand in."""
        reference = cache(lambda: self._place(self.reference, self._decode(self.reference)))

        def complete(position: int, decoded: Array) -> Array:
            planes = self._place(position, decoded)
            if (covered := self.coverage(position, self.shape, 1)) is not None:
                np.copyto(planes, reference(), where=~covered)
            return planes

        return map(complete, positions, ordered_map(self._decode, positions, ahead=1))

    def original(self, position: int) -> Array:
        return self._source.load(self.indices[position])

    def gains(self, position: int) -> Array:
        return self._registration.gains[self.indices[position]]

    def coverage(self, position: int, shape: tuple[int, ...], step: int) -> Array | None:
        """Which points of a grid ``step`` pixels apart the frame reaches; ``None`` for all."""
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
        return to_planes(self.original(position))

    def _place(self, position: int, planes: Array) -> Array:
        gains = self.gains(position)
        still = np.array_equal(self._to_source(position), self._uncrop)
        if still and (gains == 1).all():
            return np.ascontiguousarray(planes[:, *self._registration.crop])
        # Resampling rings and gains multiply, but neither may invent a brighter highlight.
        brightest = float(planes.max())
        limit = min(brightest * float(gains.max()), max(self.white, brightest))
        return warp(planes, self._to_source(position), self.shape, gains, limit)
