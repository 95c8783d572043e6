"""Pasting each thing that moved too far, as its one frame shows it, over the frames that differ."""

from collections.abc import Callable

import cv2
import numpy as np

from .._align.local.ghosts import Ghost
from .._align.models import translation
from .._core.arrays import Array, cast
from .._filters.perspective import warp_perspective


class Deghosting:
    """For images that are the ``crop`` of a reference frame of that ``size``."""

    def __init__(
        self, ghosts: list[Ghost], size: tuple[int, ...], crop: tuple[slice, slice]
    ) -> None:
        self._ghosts, self._size, self._crop = ghosts, size, crop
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
                corner = translation(np.array([columns.start, rows.start]))
                opacity = self._opacity(ghost.masks[index], corner, patch.shape[1:])
                own = planes[:, rows, columns]
                own[:] = cast(own * (1 - opacity) + patch * opacity, own.dtype)
        return planes

    def clear(self, index: int, shape: tuple[int, ...], step: int) -> Array:
        """Which points of a grid ``step`` pixels apart keep the frame's own pixels."""
        masks = [ghost.masks[index] for ghost in self._ghosts if index in ghost.masks]
        if not masks:
            return np.ones(shape[:2], bool)
        return self._opacity(np.any(masks, axis=0), np.diag([step, step, 1.0]), shape) < 0.5

    def _opacity(self, mask: Array, to_image: Array, shape: tuple[int, ...]) -> Array:
        down, across = np.divide(mask.shape, self._size[:2])
        shrink = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        uncrop = translation(np.array([self._crop[1].start, self._crop[0].start]))
        soft = cv2.blur(mask.astype(np.float32), (3, 3))
        return warp_perspective(soft, shrink @ uncrop @ to_image, shape[:2])

    def _area(self, ghost: Ghost) -> tuple[slice, slice]:
        touched = np.any(list(ghost.masks.values()), axis=0)

        def along(axis: int) -> slice:
            cells, kept = np.flatnonzero(touched.any(axis=1 - axis)), self._crop[axis]
            ends = np.array([cells[0] - 2, cells[-1] + 3]) * self._size[axis] // touched.shape[axis]
            return slice(*np.clip(ends - kept.start, 0, kept.stop - kept.start).tolist())

        return along(0), along(1)
