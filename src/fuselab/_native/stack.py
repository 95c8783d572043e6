"""Stacking's other loops: hot pixels, rendered blur, the quality network, and the brush."""

import numpy as np

from .._core.arrays import Array
from .call import call, expect

_POOL = 26


def find_spikes(rows: Array, channels: int, least: float, most: int) -> Array:
    """Peaks that stand more than ``least`` above the ring of pixels two away, in any channel.

    ``rows`` has its channels interleaved. Each of up to ``most`` has its x, its y and that excess.
    """
    expect(0 < channels <= rows.shape[-1], "channels that fit in a row")
    found = np.empty((most, 3), np.float32)
    form = "u8|u16|f32[_,_] int float >f32[N,3]"
    return found[: int(call("find_spikes", form, rows, channels, least, found))]


def run_ends(labels: Array) -> Array:
    """For each pixel, the column at which its row's run of equal labels stops."""
    ends = np.empty(labels.shape, np.int32)
    call("run_ends", "u8[h,w] >i32[h,w]", labels, ends)
    return ends


def defocus_rows(
    light: Array, labels: Array, ends: Array, chords: Array, reach: int, rows: slice
) -> Array:
    """Spread each layer over its disc, and lay the layers over each other in the labels' order.

    ``light`` and the result have four values a pixel, of which the last is opacity.
    ``chords[label, row]`` is the half-length and the weight of one row of a disc. A chord is drawn
    as a step up and a step down, which a running sum then fills in.
    """
    (height, width), (layers, tallest, _) = labels.shape, chords.shape
    expect(0 <= rows.start < rows.stop <= height, "rows that lie in the image")
    expect(0 <= reach < tallest and light.shape == (height, width, 4), "light and chords that fit")
    out = np.empty((rows.stop - rows.start, 4 * width), np.float32)
    steps = np.zeros((2, layers, 4 * (width + 2 * reach + 4)), np.float32)
    scratch = steps, np.empty(steps.shape[2], np.float32), np.empty((2, layers), np.int64)
    form = "f32[h,v] u8[h,w] i32[h,w] f32[n,_,2] int int >f32[2,n,p] >f32[p] >i64[2,n] >f32[_,v]"
    lines = light.reshape(height, -1)
    call("defocus_rows", form, lines, labels, ends, chords, reach, rows.start, *scratch, out)
    return out.reshape(-1, width, 4)


def gather_taps(rows: Array, size: int, taps: Array) -> None:
    """Lay out ``rows`` shifted by each tap of the filter, so that convolving is one product."""
    height, width = (side - size + 1 for side in rows.shape)
    fits = min(size, height, width) > 0 and taps.shape == (size * size, height * width)
    expect(fits, "a row for each tap, and a column for each place")
    call("gather_taps", "f32[_,_] int >f32[_,_]", rows, size, taps)


def pool_band(upper: Array, lower: Array, width: int, pooled: Array) -> None:
    """The 26x26 maxima, then minima, of the windows whose top row is in the ``upper`` band."""
    span, filters = width + _POOL - 1, len(upper)
    fits = upper.shape == (filters, _POOL * span) and pooled.shape == (2 * filters, _POOL * width)
    expect(fits, "bands of 26 rows")
    scratch = np.empty(span, np.float32), np.empty((2, _POOL * span), np.float32)
    form = "f32[f,n] f32[f,n] >f32[_] >f32[2,n] >f32[_,_]"
    call("pool_band", form, upper, lower, *scratch, pooled)


def rectify_and_sum(hidden: Array, bias: Array, weights: Array, out: Array) -> None:
    """``weights @ relu(hidden + bias)`` for the first ``out.size`` pixels."""
    form = "f32[U,n] f32[U] f32[U] >f32[n]"
    call("rectify_and_sum", form, hidden[:, : out.size], bias, weights, out)


def cover(points: Array, radius: float, softness: float, out: Array) -> None:
    """How much of each pixel a stroke covers. Pixels' centres are at whole ``(x, y)``."""
    call("cover", "f64[_,2] float float >f64[_,_]", points, radius, softness, out)
