"""Pasting each thing that moved too far, as its one frame shows it, over the frames that differ."""

from collections.abc import Callable

import numpy as np

from .._align.local.ghosts import Ghost
from .._align.mismatch import CELL
from .._core.arrays import Array, cast
from .plan import Plan


class Deghosting:
    def __init__(self, ghosts: list[Ghost], plan: Plan) -> None:
        self._ghosts, self._plan, self._cell = ghosts, plan, CELL * plan.shrink
        self._areas = [self._area(ghost) for ghost in ghosts]

    def patches(self, placed: Callable[[int], Array]) -> list[Array]:
        """Each ghost's area in its own frame, given what places a frame as planes."""
        found = {}
        for anchor in {ghost.anchor for ghost in self._ghosts}:
            planes = placed(anchor)
            for number, ghost in enumerate(self._ghosts):
                if ghost.anchor == anchor:
                    found[number] = planes[:, *self._areas[number]].copy()
        return [found[number] for number in sorted(found)]

    def removed_from(self, planes: Array, index: int, patches: list[Array]) -> Array:
        planes = planes.copy()  # a frame that needed no resampling is the caller's own
        for ghost, (rows, columns), patch in zip(self._ghosts, self._areas, patches, strict=True):
            if index in ghost.masks and patch.size:
                corner = columns.start, rows.start
                opacity = self._plan.enlarged(
                    ghost.masks[index], self._cell, patch.shape[1:], 1, corner
                )
                own = planes[:, rows, columns]
                own[:] = cast(own * (1 - opacity) + patch * opacity, own.dtype)
        return planes

    def clear(self, index: int, shape: tuple[int, ...], step: int) -> Array:
        """Which points of a grid ``step`` pixels apart keep the frame's own pixels."""
        masks = [ghost.masks[index] for ghost in self._ghosts if index in ghost.masks]
        if not masks:
            return np.ones(shape[:2], bool)
        return self._plan.enlarged(np.any(masks, axis=0), self._cell, shape, step) < 0.5

    def _area(self, ghost: Ghost) -> tuple[slice, slice]:
        touched = np.any(list(ghost.masks.values()), axis=0)

        def along(axis: int) -> slice:
            cells, kept = np.flatnonzero(touched.any(axis=1 - axis)), self._plan.crop[axis]
            ends = np.array([cells[0] - 1, cells[-1] + 3]) * self._cell
            return slice(*np.clip(ends - kept.start, 0, kept.stop - kept.start).tolist())

        return along(0), along(1)
