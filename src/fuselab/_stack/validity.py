"""Which pixels of a frame count: not those outside it, blank, hidden, clipped or under a label."""

from collections.abc import Iterator
from functools import lru_cache, reduce

import cv2
import numpy as np

from .._align.mismatch import CELL
from .._align.models import corners, project
from .._core.arrays import Array
from .._filters.fill import known_pixels
from .._filters.perspective import warp_perspective
from .decide.placed import BRACKETED, CLIPPED
from .plan import Plan
from .source import FrameSource

_RINGING = np.ones((5, 5), np.uint8)  # resampling carries a false pixel this far


class Validity:
    """Masks are of a grid on the result whose points are ``step`` pixels apart; ``None`` is all."""

    def __init__(self, source: FrameSource, plan: Plan) -> None:
        self._source, self._plan = source, plan
        rows, columns = (side.stop - side.start for side in plan.crop)
        self.size = rows, columns
        self._lost = lru_cache(2)(lambda index: _lost(source, plan, index))
        self._zeros = lru_cache(2)(lambda index: ~np.atleast_3d(source.load(index)).any(axis=2))
        self._known = lru_cache(1)(lambda index: known_pixels(source.load(index)))

    def counts(self, index: int, shape: tuple[int, ...], step: int) -> Array | None:
        masks = list(self._masks(index, shape, step))
        if self._source.levels.has_nan or self._is_padded_slice(index):
            recorded = self.recorded(index).astype(np.float32)
            masks.append(cv2.resize(recorded, shape[1::-1], interpolation=cv2.INTER_AREA) > 0.5)
        return reduce(np.logical_and, masks) if masks else None

    def shown(self, index: int, shape: tuple[int, ...], step: int) -> Array | None:
        """The same, but with the gaps that a slice fills from its own pixels."""
        masks = list(self._masks(index, shape, step))
        return reduce(np.logical_and, masks) if masks else None

    def recorded(self, index: int) -> Array:
        """The result's pixels that are neither NaN nor blank in the frame."""
        known = (
            self._known(index) if self._source.levels.has_nan else np.ones(self._plan.size, bool)
        )
        if (blank := self.blank(index)) is not None:
            known = known & ~blank
        to_source = self._plan.to_source(index)
        return warp_perspective(known.astype(np.float32), to_source, self.size) > 0.5

    def blank(self, index: int) -> Array | None:
        """The frame's own pixels that are transparent or padding. A slice loses only zeros."""
        blank = _blank(self._plan, index)
        if blank is None or self._plan.subject == "photo":
            return blank
        return np.asarray(blank & self._zeros(index))

    def _is_padded_slice(self, index: int) -> bool:
        return self._plan.subject == "specimen" and index in (self._plan.blank or ())

    def _masks(self, index: int, shape: tuple[int, ...], step: int) -> Iterator[Array]:
        plan = self._plan
        to_source = plan.to_source(index) * [step, step, 1]
        if (inside := self._inside(index, shape, step)) is not None:
            yield inside
        if plan.marks.labels and index != plan.reference:  # a label would leave a trail
            to_reference = plan.to_source(plan.reference) * [step, step, 1]
            yield plan.marks.clear_of_labels(to_source, to_reference, shape)
        if (lost := self._lost(index)) is not None:
            yield warp_perspective(lost, to_source, shape, cv2.INTER_NEAREST) == 0
        if index in plan.hidden:
            yield plan.enlarged(plan.hidden[index], plan.shrink * CELL, shape, step) < 0.25

    def _inside(self, index: int, shape: tuple[int, ...], step: int) -> Array | None:
        to_source = self._plan.to_source(index)
        height, width = self._plan.size
        # Each row of `sides` is positive on the inner side of one edge of the frame.
        sides = np.array([[1, 0, 0.5], [0, 1, 0.5], [-1, 0, width - 0.5], [0, -1, height - 0.5]])
        reached = project(to_source, corners(self.size))
        if (reached @ sides[:, :2].T + sides[:, 2] > -0.25).all():
            return None
        y, x = (step * np.arange(length, dtype=np.float32) for length in shape[:2])
        covered = np.ones(shape[:2], bool)
        for a, b, c in (sides @ to_source).astype(np.float32):
            covered &= a * x > -(b * y + c)[:, None]
        return covered


def _blank(plan: Plan, index: int) -> Array | None:
    if not plan.blank or index not in plan.blank:
        return None
    small = plan.blank[index]
    factor = plan.size[0] // len(small)
    rows, columns = (
        np.minimum(np.arange(n) // factor, m - 1)
        for n, m in zip(plan.size, small.shape, strict=True)
    )
    return np.asarray(small[rows][:, columns])


def _lost(source: FrameSource, plan: Plan, index: int) -> Array | None:
    """The pixels of a photo that are blank, or that a long exposure clipped."""
    if plan.subject == "specimen":
        return None
    lost = _blank(plan, index)
    if plan.gains[index].mean() < 1 / BRACKETED:
        channels = cv2.split(np.atleast_3d(source.working(index)))
        clipped = reduce(np.maximum, channels) > CLIPPED * source.white
        lost = clipped if lost is None else lost | clipped
    if lost is None or not lost.any():
        return None
    is_moved = not np.array_equal(plan.transforms[index], np.eye(3))
    return cv2.dilate(lost.view(np.uint8), _RINGING) if is_moved else lost.view(np.uint8)
