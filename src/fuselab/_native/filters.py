"""Sliding windows, phase congruency, matching pursuit and the domain transform."""

import math

import numpy as np

from .._core.arrays import Array
from .call import call, expect

_TAP_COUNTS = (3, 5, 7, 8, 9, 11, 17)  # each has code of its own
_TILE_WIDTH, _CACHE_LINE = 160, 8
_BINS = 2**13


def window_moments(images: Array, taps: Array, pairs: Array) -> Array:
    """Each image's local means, then each pair's local covariances, where the window fits."""
    (count, height, width), rim = images.shape, len(taps) - 1
    expect(len(taps) in _TAP_COUNTS and rim < min(height, width), "a known window that fits")
    out = np.empty((count + len(pairs), height - rim, width - rim))
    pitch = _TILE_WIDTH + -(-rim // _CACHE_LINE) * _CACHE_LINE
    # A vector that straddles two cache lines takes twice as long to load.
    spare = np.zeros((height + 4) * pitch + _CACHE_LINE)
    tile = spare[-spare.ctypes.data // 8 % _CACHE_LINE :][: (height + 4) * pitch].reshape(-1, pitch)
    form = "u8|f32|f64[_,_,_] f64[_] i64[N,2] >f64[_,_] >f64[_,_,_]"
    call("window_moments", form, images, taps, pairs, tile, out)
    return out


def alternate_means(image: Array, taps: Array) -> Array:
    """The local means where the whole window fits, in every other row and column."""
    expect(len(taps) in _TAP_COUNTS and len(taps) <= min(image.shape), "a known window that fits")
    out = np.empty([(side - len(taps)) // 2 + 1 for side in image.shape])
    scratch = np.empty((2, image.shape[-1]))
    call("alternate_means", "u8|f64[_,w] f64[_] >f64[2,w] >f64[_,_]", image, taps, scratch, out)
    return out


def _pairs(values: Array) -> Array:
    """Complex values as pairs of floats, along one row."""
    expect(values.dtype == np.complex64, "complex64 values")
    return values.view(np.float32)


def angular_spread(direction: Array, angle: float) -> Array:
    """A log-Gabor filter's Gaussian around ``angle``, at each of a row of directions."""
    out = np.empty(direction.shape, np.float32)
    call("angular_spread", "f32[n] float >f32[n]", direction, angle, out)
    return out


def apply_filter(spectrum: Array, spread: Array, radial: Array, out: Array) -> None:
    expect(spectrum.shape == spread.shape, "a gain for each frequency")
    form = "f32[m] f32[n] f32[n] >f32[m]"
    call("apply_filter", form, _pairs(spectrum), spread, radial, _pairs(out))


def median_power(response: Array) -> float:
    """Of a row of complex values, in two passes and with no sorting of them all."""
    values, counts = np.empty(response.shape, np.float32), np.empty(2, np.int64)
    call("powers", "f32[_] >f32[_]", _pairs(response), values)
    bins = np.zeros(_BINS, np.int64)
    call("near_median", ">u32[_] >i64[_] >i64[2]", values.view(np.uint32), bins, counts)
    near, lower = counts.tolist()
    ranks = [(values.size - 1) // 2 - lower, values.size // 2 - lower]
    return float(np.partition(values[:near], ranks)[ranks].mean())


def weighted_energy(responses: Array, noise: float) -> Array:
    """Four scales' energy above the noise, weighted by how evenly they respond; their amplitude."""
    out = np.empty((2, responses.shape[-1]), np.float32)
    call("weighted_energy", "f32[4,_] float >f32[n] >f32[n]", _pairs(responses), noise, *out)
    return out


def add_moments(
    energy: Array, amplitude: Array, angle: float, xx: Array, yy: Array, xy: Array
) -> None:
    form = "f32[n] f32[n] float float >f32[n] >f32[n] >f32[n]"
    call("add_moments", form, energy, amplitude, math.cos(angle), math.sin(angle), xx, yy, xy)


def pursue(signals: Array, atoms: Array, tolerance: float, chosen: Array, values: Array) -> None:
    """Fill the zeroed ``chosen`` and ``values`` by orthogonal matching pursuit.

    Each row of the signals and of the atoms has its products with every atom, and then itself.
    """
    (count, width), most = atoms.shape, chosen.shape[-1]
    expect(count < width, "rows that start with their products")
    shapes = (most + 4, width), (most, most + 4), (most,), (2, width)
    scratch = [np.zeros(shape, np.float32) for shape in shapes]
    form = "f32[S,w] f32[_,w] float >f32[_,w] >f32[m,_] >f32[m] >f32[2,w] >i32[S,m] >f32[S,m]"
    call("pursue", form, signals, atoms, tolerance, *scratch, chosen, values)


def smooth(values: Array, across: Array, down: Array) -> None:
    """In place: right, left, down and up. A weight ties a pixel to the one left of it, or above."""
    call("smooth", ">f32[h,w] f32[h,w] f32[h,w]", values, across, down)
