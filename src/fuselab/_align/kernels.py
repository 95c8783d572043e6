"""Registration's loops: resampling along columns."""

from typing import Any

import numpy as np

from .._core.arrays import Array
from .._core.jit import inner_kernel, kernel

F = np.float32
TAPS = 6
_CENTRE = 2


def _lanczos_polynomials() -> Array:
    """Each tap's Lanczos-3 weight at phase ``t``, as ``t (a + b t + c t^2 + d t^3)``.

    The weights apply to differences from the pixel at phase 0, so they always sum to 1. The fit
    is exact at both ends, so whole-pixel shifts copy, and it keeps ramps straight.
    """
    t = np.linspace(0, 1, 65)[:, None]
    taps = np.arange(TAPS) - _CENTRE
    weights = np.sinc(t - taps) * np.sinc((t - taps) / 3)
    weights /= weights.sum(axis=1, keepdims=True)
    lag = t[:, 0] - weights @ taps
    weights[:, 3] += lag
    weights[:, 2] -= lag
    line = (1 - t) * (taps == 0) + t * (taps == 1)
    a, b, c = np.linalg.lstsq(t * (1 - t) * t ** np.arange(3), weights - line)[0]
    return np.array([a + (taps == 1), b - a, c - b, -c], np.float32).T


_POLYNOMIALS = np.ascontiguousarray(_lanczos_polynomials())


@inner_kernel
def _weigh_row(ratio: Array, y: int, wholes: Array, weights: Array) -> int:
    """Fill in each pixel's source row, less the base that is returned, and its taps' weights."""
    slope, origin = ratio[0, 0] + ratio[0, 3] * y, ratio[0, 1] * y + ratio[0, 2]
    taper, divisor = ratio[1, 0] + ratio[1, 3] * y, ratio[1, 1] * y + ratio[1, 2]
    base = np.floor(origin / divisor)  # split off, so that float32 can hold the rest
    a, b, c, d = F(slope - base * taper), F(origin - base * divisor), F(taper), F(divisor)
    phases = weights[_CENTRE]  # that tap needs no weight
    for x in range(wholes.size):
        across = F(np.int32(x))  # 32 bits convert in vectors on every processor
        row = (a * across + b) / (c * across + d)
        wholes[x] = np.floor(row)
        phases[x] = row - np.floor(row)
    _weigh_taps(weights)
    return int(base)


@inner_kernel
def _weigh_taps(weights: Array) -> None:
    """From the phases, which the centre tap's row holds."""
    phases = weights[_CENTRE]
    for tap in range(TAPS):
        if tap != _CENTRE:
            a, b, c, d = _POLYNOMIALS[tap]
            target = weights[tap]
            for x in range(phases.size):
                t = phases[x]
                target[x] = t * (a + t * (b + t * (c + t * d)))


@kernel
def resample_columns(source: Array, ratio: Array, out: Array) -> None:
    """Set each plane's ``out[y, x]`` to ``source`` at column ``x`` and a fractional row.

    That row is ``(ratio[0] . q) / (ratio[1] . q)`` with ``q = (x, y, 1, xy)``, and is clamped to
    the image. Frames are rotated only a little, so long runs of a row read the same six source
    rows, and the loop over a run is all vectors.
    """
    width = out.shape[2]
    wholes, weights = np.empty(width, np.float32), np.empty((TAPS, width), np.float32)
    for y in range(out.shape[1]):
        base = _weigh_row(ratio, y, wholes, weights)
        start: Any = np.intp(0)  # a literal would compile the run a second time
        while start < width:
            stop, beyond = start + 1, width
            while stop < beyond:  # the row is monotonic in x, so bisect for the run's end
                middle = (stop + beyond) // 2
                if wholes[middle] == wholes[start]:
                    stop = middle + 1
                else:
                    beyond = middle
            _resample_run(source, base + int(wholes[start]), weights, start, stop, out, y)
            start = stop


@kernel
def resample_columns_at(source: Array, rows: Array, out: Array) -> None:
    """As ``resample_columns``, but each pixel's fractional row is given."""
    width = out.shape[2]
    wholes, weights = np.empty(width, np.float32), np.empty((TAPS, width), np.float32)
    for y in range(out.shape[1]):
        wanted, phases = rows[y], weights[_CENTRE]
        for x in range(width):
            wholes[x] = np.floor(wanted[x])
            phases[x] = wanted[x] - np.floor(wanted[x])
        _weigh_taps(weights)
        start: Any = np.intp(0)
        for stop in range(1, width + 1):
            if stop == width or wholes[stop] != wholes[start]:
                _resample_run(source, int(wholes[start]), weights, start, stop, out, y)
                start = stop


@inner_kernel
def _resample_run(
    source: Array, row: int, w: Array, start: int, stop: int, out: Array, y: int
) -> None:
    last = source.shape[1] - 1
    r0, r1, r2 = _clamp(row - 2, last), _clamp(row - 1, last), _clamp(row, last)
    r3, r4, r5 = _clamp(row + 1, last), _clamp(row + 2, last), _clamp(row + 3, last)
    for c in range(source.shape[0]):
        for step in range(stop - start):
            # Unsigned, or Numba allows for negative indices and cannot use vectors.
            x = np.uint64(start + step)
            centre = F(source[c, r2, x])
            out[c, y, x] = (
                centre
                + w[0, x] * (F(source[c, r0, x]) - centre)
                + w[1, x] * (F(source[c, r1, x]) - centre)
                + w[3, x] * (F(source[c, r3, x]) - centre)
                + w[4, x] * (F(source[c, r4, x]) - centre)
                + w[5, x] * (F(source[c, r5, x]) - centre)
            )


@kernel
def source_places(offsets: Array, matrix: Array, xs: Array, ys: Array) -> None:
    """Where ``matrix`` takes each pixel's place plus its ``(x, y)`` of the offsets."""
    a, b, c, d, e, f, g, h, i = matrix.astype(np.float32).ravel()
    for y in range(xs.shape[0]):
        moves, across, down = offsets[y].ravel(), xs[y], ys[y]
        for x in range(across.size):
            u, v = F(x) + moves[2 * x], F(y) + moves[2 * x + 1]
            scale = F(1) / (g * u + h * v + i)
            across[x], down[x] = (a * u + b * v + c) * scale, (d * u + e * v + f) * scale


@kernel
def crossings(xs: Array, ys: Array, out: Array) -> None:
    """The row at which each output row, a curve through the source, crosses each whole column."""
    last = xs.shape[1] - 1
    for y in range(xs.shape[0]):
        across, down, target = xs[y], ys[y], out[y]
        before = 0
        for column in range(target.size):
            while before < last - 1 and across[before + 1] < column:
                before += 1
            after = min(before + 1, last)
            share = (F(column) - across[before]) / max(across[after] - across[before], F(1e-3))
            target[column] = down[before] + min(max(share, F(0)), F(1)) * (
                down[after] - down[before]
            )


@inner_kernel
def _clamp(index: int, last: int) -> int:
    return min(max(index, 0), last)


@kernel
def store(values: Array, gains: Array, whole: bool, low: float, high: float, out: Array) -> None:
    """Write each row of ``values`` times its gain into ``out``, within ``low..high``."""
    least, most = F(low), F(high)
    for channel in range(values.shape[0]):
        source, target, gain = values[channel], out[channel], gains[channel]
        if whole:
            for x in range(source.size):
                target[x] = np.int32(min(max(source[x] * gain, least), most) + F(0.5))
        else:
            for x in range(source.size):
                target[x] = min(max(source[x] * gain, least), most)
