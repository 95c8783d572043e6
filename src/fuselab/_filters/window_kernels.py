"""Separable, symmetric windows slid over the positions where they fit, in float64.

The taps come as a tuple, so each length gets its own code, with the sum over the taps unrolled.
Unsigned indices need no test for a negative one, which would keep the loops from vectorising.
"""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel
from .wide_vectors import wide_vectors

Taps = tuple[float, ...]
U = np.uint64
_TILE = 160  # a window's rows of this many columns fit the first-level cache
_LANES = 8
_ROWS = 4


@kernel
def _weighed(source: Array, start: int, step: int, taps: Taps) -> float:
    """``sum taps[k] * source[start + k * step]``."""
    last = len(taps) - 1
    total = 0.0 if last % 2 else taps[last // 2] * source[U(start + last // 2 * step)]
    for k in range(len(taps) // 2):
        total += taps[k] * (source[U(start + k * step)] + source[U(start + (last - k) * step)])
    return total


@kernel
def _aligned_zeros(size: int) -> Array:
    """A vector that straddles two cache lines takes twice as long to load."""
    spare = np.zeros(size + _LANES)
    return spare[_LANES - np.int64(spare.ctypes.data) // 8 % _LANES :]


@kernel
def _fill(images: Array, first: int, second: int, left: int, width: int, tile: Array) -> None:
    """Columns of one image, or if ``second`` is not negative, of the product of two."""
    wide_vectors()
    for y in range(len(tile)):
        if second < 0:
            for x in range(width):
                tile[y, x] = images[first, y, U(left + x)]
        else:
            for x in range(width):
                value = np.float64(images[first, y, U(left + x)])
                tile[y, x] = value * np.float64(images[second, y, U(left + x)])


@kernel
def _down_four_rows(tile: Array, taps: Taps, out: Array) -> None:
    """The vertical pass for four rows at once, which share most of their loads."""
    wide_vectors()
    pitch = _TILE + (len(taps) + _LANES - 2) // _LANES * _LANES
    for x in range(pitch):
        a, b = _weighed(tile, x, pitch, taps), _weighed(tile, x + pitch, pitch, taps)
        c = _weighed(tile, x + 2 * pitch, pitch, taps)
        d = _weighed(tile, x + 3 * pitch, pitch, taps)
        out[U(x)], out[U(x + pitch)], out[U(x + 2 * pitch)], out[U(x + 3 * pitch)] = a, b, c, d


@kernel
def window_moments(images: Array, taps: Taps, pairs: Array, out: Array) -> None:
    """Fill ``out`` with each image's local means, then with each pair's local covariances."""
    wide_vectors()
    count, height, rim = len(images), images.shape[1], len(taps) - 1
    pitch = _TILE + (rim + _LANES - 1) // _LANES * _LANES
    tile, columns = _aligned_zeros((height + _ROWS) * pitch), _aligned_zeros(_ROWS * pitch)
    filled = tile[: height * pitch].reshape(height, pitch)
    for left in range(0, out.shape[2], _TILE):
        width = min(_TILE, out.shape[2] - left)
        for index in range(len(out)):
            first, second = index, -1
            if index >= count:
                first, second = pairs[index - count, 0], pairs[index - count, 1]
            _fill(images, first, second, left, width + rim, filled)
            for y in range(out.shape[1]):
                if y % _ROWS == 0:
                    _down_four_rows(tile[y * pitch :], taps, columns)
                row = y % _ROWS * pitch
                if second < 0:
                    for x in range(width):
                        out[index, y, U(left + x)] = _weighed(columns, row + x, 1, taps)
                else:
                    for x in range(width):
                        means = out[first, y, U(left + x)] * out[second, y, U(left + x)]
                        out[index, y, U(left + x)] = _weighed(columns, row + x, 1, taps) - means


@kernel
def alternate_means(image: Array, taps: Taps, out: Array) -> None:
    """Fill ``out`` with the local means in every other row and column."""
    wide_vectors()
    width = image.shape[1]
    flat, columns, row = image.reshape(image.size), np.empty(width), np.empty(width - len(taps) + 1)
    for y in range(out.shape[0]):
        for x in range(width):
            columns[x] = _weighed(flat, 2 * y * width + x, width, taps)
        for x in range(row.size):  # all of them, as vectors load neighbours faster than alternates
            row[x] = _weighed(columns, x, 1, taps)
        for x in range(out.shape[1]):
            out[y, x] = row[U(2 * x)]
