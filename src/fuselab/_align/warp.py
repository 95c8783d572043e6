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
from .models import corners, project, translation

_TILE_ROWS, _TILE_COLUMNS = 256, 384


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
    planes: Array,
    to_source: Array,
    size: tuple[int, ...],
    gains: Array,
    limits: tuple[float, float],
    field: Field | None = None,
) -> Array:
    """Sample ``(channels, rows, columns)`` at ``to_source @ (x, y, 1)``, for an output of ``size``.

    The ``field`` is first added to ``(x, y)``. Each channel is multiplied by its gain and kept
    within ``limits``. Edge pixels repeat past the image. The transform must not rotate by much more
    than 45 degrees.
    """
    from .kernels import store

    out = np.empty((len(planes), *size[:2]), planes.dtype)
    whole = planes.dtype.kind != "f"

    def warp_tile(area: tuple[slice, slice]) -> None:
        rows, columns = area
        matrix = to_source @ [[1, 0, columns.start], [0, 1, rows.start], [0, 0, 1]]
        if field is None:
            tile = _by_matrix(planes, matrix, rows.stop - rows.start, columns.stop - columns.start)
        else:
            tile = _by_field(planes, matrix, field.within(rows, columns))
        store(_transposed(tile), gains, whole, *limits, out, rows.start, columns.start)

    for_each(warp_tile, product(spans(size[0], _TILE_ROWS), spans(size[1], _TILE_COLUMNS)))
    return out


def _by_matrix(planes: Array, matrix: Array, tall: int, wide: int) -> Array:
    """A tile, transposed."""
    from .kernels import resample_columns

    first, stop = _columns_read(project(matrix, corners((tall, wide)))[:, 0], planes.shape[2])
    matrix = translation(np.array([-first, 0])) @ matrix
    straightened = np.empty((len(planes), tall, stop - first), np.float32)
    resample_columns(planes, first, _source_rows(matrix), straightened)
    finished = np.empty((len(planes), wide, tall), np.float32)
    resample_columns(_transposed(straightened), 0, _source_columns(matrix), finished)
    return finished


def _by_field(planes: Array, matrix: Array, offsets: Array) -> Array:
    """A tile, transposed."""
    from .kernels import crossings, resample_columns_at, source_places

    tall, wide = offsets.shape[:2]
    xs, ys = np.empty((2, tall, wide), np.float32)
    source_places(offsets, matrix, xs, ys)
    first, stop = _columns_read(xs, planes.shape[2])
    xs -= first
    rows = np.empty((tall, stop - first), np.float32)
    crossings(xs, ys, rows)
    straightened = np.empty((len(planes), *rows.shape), np.float32)
    resample_columns_at(planes, first, rows, straightened)
    finished = np.empty((len(planes), wide, tall), np.float32)
    resample_columns_at(_transposed(straightened), 0, cv2.transpose(xs), finished)
    return finished


def _columns_read(reached: Array, width: int) -> tuple[int, int]:
    from .kernels import TAPS

    first = int(min(max(reached.min() - TAPS // 2, 0), width - 1))
    return first, int(min(max(reached.max() + TAPS // 2 + 1, first + 1), width))


def _transposed(planes: Array) -> Array:
    out = np.empty((len(planes), planes.shape[2], planes.shape[1]), np.float32)
    for plane, target in zip(planes, out, strict=True):
        cv2.transpose(plane, target)
    return out


def _source_rows(matrix: Array) -> Array:
    """The source row at which output row ``y`` crosses source column ``x``, as a ratio."""
    # In the source, the output row is the line inverse[1] - y * inverse[2]; solve it for the row.
    inverse = np.linalg.inv(matrix)
    (a, b, c), (d, e, f) = inverse[1], inverse[2]
    return np.array([[-a, f, -c, d], [0, -e, b, 0]])


def _source_columns(matrix: Array) -> Array:
    """The source column of each output pixel, with the output transposed."""
    (a, b, c), (g, h, i) = matrix[0], matrix[2]
    return np.array([[b, a, c, 0], [h, g, i, 0]])
