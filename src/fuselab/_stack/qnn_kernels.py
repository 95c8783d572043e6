"""The quality network's loops between its matrix products."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel

_POOL = 26


@kernel
def gather_taps(rows: Array, size: int, taps: Array) -> None:
    """Lay out ``rows`` shifted by each tap of the kernel, so that convolving is one product."""
    span = rows.shape[1] - size + 1
    for dy in range(size):
        for dx in range(size):
            for y in range(rows.shape[0] - size + 1):
                source = rows[y + dy, dx : dx + span]
                target = taps[dy * size + dx, y * span : (y + 1) * span]
                for x in range(span):
                    target[x] = source[x]


@kernel
def _pool_columns(upper: Array, lower: Array, sign: float, out: Array, running: Array) -> None:
    """Van Herk's method: a window of 26 rows is a suffix of one band and a prefix of the next."""
    span = running.size
    factor = np.float32(sign)
    running[:] = -np.inf
    for y in range(_POOL - 1, -1, -1):
        source, target = upper[y * span : (y + 1) * span], out[y * span : (y + 1) * span]
        for x in range(span):
            running[x] = target[x] = max(running[x], factor * source[x])
    running[:] = -np.inf
    for y in range(1, _POOL):
        source, target = lower[(y - 1) * span : y * span], out[y * span : (y + 1) * span]
        for x in range(span):
            running[x] = max(running[x], factor * source[x])
            target[x] = max(target[x], running[x])


@kernel
def _pool_rows(values: Array, scratch: Array, sign: float, out: Array) -> None:
    """Windows of 26 columns, as 3, then 9, then 9 + 9 + 8: every step is a vector operation."""
    span, width = values.size // _POOL, out.size // _POOL
    a, b, c = values, values[1:], values[2:]
    for i in range(c.size):
        scratch[i] = max(a[i], b[i], c[i])
    a, b, c = scratch, scratch[3:], scratch[6:-2]
    for i in range(c.size):
        values[i] = max(a[i], b[i], c[i])
    factor = np.float32(sign)
    for y in range(_POOL):
        a, b, c = values[y * span :], values[y * span + 9 :], values[y * span + 17 :]
        target = out[y * width : (y + 1) * width]
        for x in range(width):
            target[x] = factor * max(a[x], b[x], c[x])


@kernel
def pool_band(upper: Array, lower: Array, width: int, pooled: Array) -> None:
    """The 26x26 maxima, then minima, of the windows whose top row is in the ``upper`` band."""
    filters = upper.shape[0]
    columns = np.empty(upper.shape[1], np.float32)
    scratch = np.empty_like(columns)
    running = np.empty(width + _POOL - 1, np.float32)
    for channel in range(filters):
        for half in range(2):
            sign = 1.0 - 2.0 * half  # a minimum is the maximum of the negatives, negated
            _pool_columns(upper[channel], lower[channel], sign, columns, running)
            _pool_rows(columns, scratch, sign, pooled[half * filters + channel])


@kernel
def rectify_and_sum(hidden: Array, bias: Array, weights: Array, out: Array) -> None:
    """``weights @ relu(hidden + bias)`` for the first ``out.size`` pixels."""
    out[:] = 0
    for unit in range(hidden.shape[0]):
        values, shift, weight = hidden[unit], bias[unit], weights[unit]
        for i in range(out.size):
            out[i] += weight * max(values[i] + shift, np.float32(0))
