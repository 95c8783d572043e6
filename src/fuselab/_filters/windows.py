"""Means, variances and covariances under a sliding window, a strip of rows at a time.

Strips stay in the processor's cache, and keep memory flat. They are float64 because a variance is
a small difference of large sums.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._core.arrays import Array
from .._core.work import for_each, spans, thread_count
from .._native.filters import alternate_means, window_moments

_STRIP_ROWS = 40
_TILE_COLUMNS = 320
_STRIPS_IN_A_TASK = 8  # one is over too soon, and a signal waits for the tasks under way
_BAND_PIXELS = 1 << 19
_LARGE_PIXELS = 1 << 22


class Moments(NamedTuple):
    """One row for each image or pair, and one column for each position of the window."""

    mean: Array
    variance: Array
    with_first: Array
    """The covariance of the first image with each later one."""
    between: Array
    """If asked for, the covariances among the later ones, in the order of ``combinations``."""


def gaussian(size: int, sigma: float) -> Array:
    taps = np.exp(-0.5 * ((np.arange(size) - (size - 1) / 2) / sigma) ** 2)
    return np.asarray(taps / taps.sum())


def box(size: int) -> Array:
    return np.full(size, 1 / size)


def is_large(shape: tuple[int, ...]) -> bool:
    """Whether to spare memory before time, and keep nothing that can be computed again."""
    return math.prod(shape) > _LARGE_PIXELS


def bands(shape: tuple[int, ...]) -> list[slice]:
    """Runs of rows that are each worth a task, with small temporary arrays."""
    return spans(shape[0], max(_BAND_PIXELS // shape[1], 1))


def sum_over_strips(function: Callable[[slice], ArrayLike], height: int) -> Array:
    """Add up a function of each strip of ``range(height)``, computed on all cores."""
    strips = spans(height, _STRIP_ROWS)
    results: list[ArrayLike] = [0] * len(strips)
    in_a_task = min(max(-(-len(strips) // thread_count()), 2), _STRIPS_IN_A_TASK)

    def task(indices: slice) -> None:
        results[indices] = map(function, strips[indices])

    for_each(task, spans(len(strips), in_a_task))
    return np.asarray(np.sum(np.array(results, np.float64), axis=0))


def sum_over_windows(
    function: Callable[[Moments], ArrayLike],
    images: Sequence[Array],
    taps: Array,
    *,
    between: bool = False,
) -> Array:
    """Add up a function of the moments, over every position where the whole window fits."""
    rim = taps.size - 1
    tiles = [
        [image[:, left : left + _TILE_COLUMNS + rim] for image in images]
        for left in range(0, images[0].shape[1] - rim, _TILE_COLUMNS)
    ]

    def strip(rows: slice) -> Array:
        sums = [function(moments(tile, rows, taps, between=between)) for tile in tiles]
        return np.asarray(np.array(sums).sum(axis=0))

    return sum_over_strips(strip, len(images[0]) - rim)


def positions(image: Array, taps: Array) -> int:
    return int((image.shape[0] - taps.size + 1) * (image.shape[1] - taps.size + 1))


def moments(images: Sequence[Array], rows: slice, taps: Array, *, between: bool = False) -> Moments:
    """The moments of the windows whose top row is in ``rows``."""
    count, rim = len(images), taps.size - 1
    pairs = _pairs(count, between)
    strip = np.array([image[rows.start : rows.stop + rim] for image in images], order="C")
    out = window_moments(strip, taps, pairs)
    flat = out.reshape(len(out), -1)
    return Moments(
        flat[:count],
        flat[count : 2 * count],
        flat[2 * count : 3 * count - 1],
        flat[3 * count - 1 :],
    )


@cache
def _pairs(count: int, between: bool) -> Array:
    pairs = [(i, i) for i in range(count)] + [(0, i) for i in range(1, count)]
    return np.array([*pairs, *combinations(range(1, count), 2)] if between else pairs, np.int64)


def halve(image: Array, taps: Array) -> Array:
    """The local means where the whole window fits, in every other row and column."""
    return alternate_means(np.ascontiguousarray(image), taps)
