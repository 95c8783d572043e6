"""Resampling a frame through a homography, and perhaps a dense field, with a Lanczos-3 kernel.

It is done down the columns and then along the rows (Catmull and Smith, 1980), which is exact
geometry, and several times faster than OpenCV's cubic warp while keeping more detail.
"""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from .._core.arrays import Array
from .._core.work import for_each, spans
from .._filters.perspective import warp_perspective
from .._filters.planes import plane_type, to_planes
from .._native.align import (
    crossings,
    resample_columns,
    resample_columns_at,
    source_places,
    store_gained,
)
from .models import corners, project, translation

_TILE_ROWS, _TILE_COLUMNS = 256, 768
_RIM = 7  # the kernel reaches three pixels, and the first pass as far again along a turned row


@dataclass(frozen=True)
class Field:
    """``(x, y)`` offsets in output pixels, on a grid that may be coarser than the output.

    Output pixel ``(x, y)`` lies at ``(left + step * x, top + step * y)`` on that grid.
    """

    offsets: Array
    step: float
    left: float
    top: float

    def within(self, rows: slice, columns: slice) -> Array:
        left, top = self.left + self.step * columns.start, self.top + self.step * rows.start
        to_grid = np.array([[self.step, 0, left], [0, self.step, top], [0, 0, 1]])
        size = (rows.stop - rows.start, columns.stop - columns.start)
        return warp_perspective(self.offsets, to_grid, size)


def warp(
    image: Array,
    to_source: Array,
    size: tuple[int, ...],
    gains: Array,
    limits: tuple[float, float],
    field: Field | None = None,
) -> Array:
    """Sample an image at ``to_source @ (x, y, 1)``, as ``(channels, *size)`` planes.

    The ``field`` is first added to ``(x, y)``. Each channel is multiplied by its gain and kept
    within ``limits``. Edge pixels repeat past the image. The transform must not rotate by much more
    than 45 degrees. Each tile goes through every step while it is in the cache.
    """
    out = np.empty((len(gains), *size[:2]), plane_type(image.dtype))
    gains = gains.astype(np.float32)

    def warp_tile(area: tuple[slice, slice]) -> None:
        rows, columns = area
        matrix = to_source @ [[1, 0, columns.start], [0, 1, rows.start], [0, 0, 1]]
        if field is None:
            turned = _by_matrix(image, matrix, rows.stop - rows.start, columns.stop - columns.start)
        else:
            turned = _by_field(image, matrix, field.within(rows, columns))
        narrow = np.empty(turned.shape, out.dtype)
        flat = len(gains), -1
        store_gained(turned.reshape(flat), gains, *limits, narrow.reshape(flat))
        for plane, target in zip(narrow, out, strict=True):
            cv2.transpose(plane, target[area])

    for_each(warp_tile, product(spans(size[0], _TILE_ROWS), spans(size[1], _TILE_COLUMNS)))
    return out


def _by_matrix(image: Array, matrix: Array, tall: int, wide: int) -> Array:
    """A tile, transposed."""
    reached = project(matrix, corners((tall, wide)))
    planes, corner = _read(image, reached.min(axis=0), reached.max(axis=0))
    matrix = translation(-corner) @ matrix
    straightened = np.empty((len(planes), tall, planes.shape[2]), np.float32)
    resample_columns(planes, _source_rows(matrix), straightened)
    finished = np.empty((len(planes), wide, tall), np.float32)
    resample_columns(_transposed(straightened), _source_columns(matrix), finished)
    return finished


def _by_field(image: Array, matrix: Array, offsets: Array) -> Array:
    """A tile, transposed."""
    tall, wide = offsets.shape[:2]
    xs, ys = places = source_places(offsets, matrix)
    planes, corner = _read(image, places.min(axis=(1, 2)), places.max(axis=(1, 2)))
    places -= corner[:, None, None].astype(np.float32)
    rows = np.empty((tall, planes.shape[2]), np.float32)
    crossings(xs, ys, rows)
    straightened = np.empty((len(planes), *rows.shape), np.float32)
    resample_columns_at(planes, rows, straightened)
    finished = np.empty((len(planes), wide, tall), np.float32)
    resample_columns_at(_transposed(straightened), cv2.transpose(xs), finished)
    return finished


def _read(image: Array, least: Array, most: Array) -> tuple[Array, Array]:
    """The planes that samples between two ``(x, y)`` need, and their top left corner."""
    last = np.array(image.shape[1::-1]) - 1
    corner = np.minimum(np.maximum(least - _RIM, 0), last).astype(int)
    right, bottom = np.minimum(np.maximum(most + _RIM, corner), last).astype(int) + 1
    return to_planes(image[corner[1] : bottom, corner[0] : right]), corner


def _transposed(planes: Array) -> Array:
    out = np.empty((len(planes), planes.shape[2], planes.shape[1]), np.float32)
    for plane, target in zip(planes, out, strict=True):
        cv2.transpose(plane, target)
    return out


def _source_rows(matrix: Array) -> Array:
    """The source row at which output row ``y`` crosses source column ``x``, as a ratio."""
    # In the source, the output row is the line inverse[1] - y * inverse[2]; solve it for the row.
    (a, b, c), (d, e, f) = cv2.invert(matrix)[1][1:].tolist()
    return np.array([[-a, f, -c, d], [0, -e, b, 0]])


def _source_columns(matrix: Array) -> Array:
    """The source column of each output pixel, with the output transposed."""
    (a, b, c), _, (g, h, i) = matrix.tolist()
    return np.array([[b, a, c, 0], [h, g, i, 0]])
