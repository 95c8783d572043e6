"""Resampling along columns, and the sums by which patches are matched."""

from functools import cache

import numpy as np

from .._core.arrays import Array
from .call import call, expect

_TAPS, _CENTRE, _TERMS = 6, 2, 6
_RESAMPLING = "f32[6,4] >f32[6,w] >i32[w] >f32[c,h,w]"


@cache
def _lanczos_polynomials() -> Array:
    """Each tap's Lanczos-3 weight at phase ``t``, as ``t (a + b t + c t^2 + d t^3)``.

    The weights apply to differences from the pixel at phase 0, so they always sum to 1. The fit
    is exact at both ends, so whole-pixel shifts copy, and it keeps ramps straight.
    """
    t = np.linspace(0, 1, 65)[:, None]
    taps = np.arange(_TAPS) - _CENTRE
    weights = np.sinc(t - taps) * np.sinc((t - taps) / 3)
    weights /= weights.sum(axis=1, keepdims=True)
    lag = t[:, 0] - weights @ taps
    weights[:, 3] += lag
    weights[:, 2] -= lag
    line = (1 - t) * (taps == 0) + t * (taps == 1)
    a, b, c = np.linalg.lstsq(t * (1 - t) * t ** np.arange(3), weights - line)[0]
    return np.stack([a + (taps == 1), b - a, c - b, -c], axis=1).astype(np.float32)


def _for_resampling(out: Array) -> tuple[Array, ...]:
    width = out.shape[-1]
    weights, wholes = np.empty((_TAPS, width), np.float32), np.empty(width, np.int32)
    return _lanczos_polynomials(), weights, wholes, out


def resample_columns(source: Array, ratio: Array, out: Array) -> None:
    """Set each plane's ``out[y, x]`` to ``source`` at column ``x`` and a fractional row.

    That row is ``(ratio[0] . q) / (ratio[1] . q)`` with ``q = (x, y, 1, xy)``, and is clamped to
    the image. Frames are rotated only a little, so long runs of a row read the same six source
    rows, and the loop over a run is all vectors.
    """
    form = f"u8|u16|f32[c,_,w] f64[2,4] {_RESAMPLING}"
    call("resample_columns", form, source, ratio, *_for_resampling(out))


def resample_columns_at(source: Array, rows: Array, out: Array) -> None:
    """As ``resample_columns``, but each pixel's fractional row is given."""
    form = f"u8|u16|f32[c,_,w] f32[h,w] {_RESAMPLING}"
    call("resample_columns_at", form, source, rows, *_for_resampling(out))


def source_places(offsets: Array, matrix: Array) -> Array:
    """The planes of x and y to which ``matrix`` takes each pixel, once moved by its offsets."""
    height, width, _ = offsets.shape
    places, moves = np.empty((2, height, width), np.float32), offsets.reshape(height, 2 * width)
    form = "f32[h,_] f32[9] >f32[h,w] >f32[h,w]"
    call("source_places", form, moves, matrix.astype(np.float32).ravel(), *places)
    return places


def crossings(xs: Array, ys: Array, out: Array) -> None:
    """The row at which each output row, a curve through the source, crosses each whole column."""
    call("crossings", "f32[h,w] f32[h,w] >f32[h,_]", xs, ys, out)


def store_gained(values: Array, gains: Array, low: float, high: float, out: Array) -> None:
    """Write each row of ``values`` times its gain into ``out``, within ``low..high``."""
    form = "f32[c,n] f32[c] float float >u8|u16|f32[c,n]"
    call("store_gained", form, values, gains, low, high, out)


def patch_moments(fixed: Array, moved: Array, side: int) -> tuple[Array, Array]:
    """Each patch's sums of products of six terms, and its centre as ``(x, y)``.

    The terms are 1, the two images' mean, its Laplacian, its two gradients, and their difference.
    """
    expect(side > 0, "patches with a side")
    rows, columns = (max(length - 2, 0) // side for length in fixed.shape)
    top, left = (fixed.shape[0] - rows * side) // 2, (fixed.shape[1] - columns * side) // 2
    mean = fixed + moved
    mean *= np.float32(0.5)
    terms = np.ones((_TERMS, side * side), np.float32)
    moments = np.empty((rows, columns, _TERMS, _TERMS))
    form = "f32[h,w] f32[h,w] f32[h,w] int int int >f32[6,_] >f64[R,C,6,6]"
    call("patch_moments", form, fixed, moved, mean, left, top, side, terms, moments)
    row, column = np.indices((rows, columns)).reshape(2, -1)
    starts = np.column_stack([left + column * side, top + row * side])
    return moments.reshape(-1, _TERMS, _TERMS), starts + (side - 1) / 2


def lower_to_unexplained(ladder: Array, target: Array, tall: int, wide: int, least: Array) -> None:
    """Lower each cell of ``least`` to the mean square by which the best blur misses ``target``.

    The ``ladder`` has one picture at ever more blur. Cells are ``tall`` by ``wide`` values, and
    ``least`` has a plane of them for each gap between two blurs.
    """
    expect(least.ndim == 3 and len(least) == len(ladder) - 1, "a plane for each gap")
    fits = least.shape[1] * tall <= target.shape[0] and least.shape[2] * wide <= target.shape[1]
    expect(fits and min(tall, wide) > 0, "cells that lie in the pictures")
    sums = np.empty((3, target.shape[1]), np.float32)
    form = "f32[_,h,w] f32[h,w] int int >f32[3,w] >f32[G,R,C]"
    call("lower_to_unexplained", form, ladder, target, tall, wide, sums, least)
