"""Resampling a frame through a homography with a Lanczos-3 kernel.

It is done down the columns and then along the rows (Catmull and Smith, 1980), which is exact
geometry, and several times faster than OpenCV's cubic warp while keeping more detail.
"""

from itertools import product

import cv2
import numpy as np

from .._core.arrays import Array
from .._core.work import for_each, spans
from .models import corners, project

_TILE_ROWS, _TILE_COLUMNS = 256, 384


def warp(
    planes: Array,
    to_source: Array,
    size: tuple[int, ...],
    gains: Array,
    limits: tuple[float, float],
) -> Array:
    """Sample ``(channels, rows, columns)`` at ``to_source @ (x, y, 1)``, for an output of ``size``.

    Each channel is multiplied by its gain and kept within ``limits``. Edge pixels repeat past the
    image. The transform must not rotate by much more than 45 degrees.
    """
    from .kernels import TAPS, resample_columns, store

    channels, _, width = planes.shape
    out = np.empty((channels, *size[:2]), planes.dtype)
    whole = planes.dtype.kind != "f"

    def warp_tile(area: tuple[slice, slice]) -> None:
        rows, columns = area
        tall, wide = rows.stop - rows.start, columns.stop - columns.start
        matrix = to_source @ [[1, 0, columns.start], [0, 1, rows.start], [0, 0, 1]]
        reached = project(matrix, corners((tall, wide)))[:, 0].tolist()
        first = int(min(max(min(reached) - TAPS // 2, 0), width - 1))
        stop = int(min(max(max(reached) + TAPS // 2 + 1, first + 1), width))
        matrix[0] -= first * matrix[2]
        straightened = np.empty((channels, tall, stop - first), np.float32)
        resample_columns(planes, first, _source_rows(matrix), straightened)
        finished = np.empty((channels, wide, tall), np.float32)
        resample_columns(_transposed(straightened), 0, _source_columns(matrix), finished)
        store(_transposed(finished), gains, whole, *limits, out, rows.start, columns.start)

    for_each(warp_tile, product(spans(size[0], _TILE_ROWS), spans(size[1], _TILE_COLUMNS)))
    return out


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
