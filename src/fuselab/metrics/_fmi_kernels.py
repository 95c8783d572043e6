"""Fast-FMI's mutual information between 3x3 windows, each read as a distribution over its cells.

Every loop runs along a row of windows, without a branch, so that most of them vectorise.
"""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel
from .._filters.wide_vectors import wide_vectors

U = np.uint64
_CELLS = 9
_LAST = _CELLS - 1
_STEPS = 2 * _CELLS - 1
_TINY = 1e-12
_AT_ONCE = 160  # windows whose tables stay in the cache
_MANTISSA_BITS = 52
_ROOT_HALF_BITS = int(np.sqrt(np.float64(0.5)).view(np.int64))


@kernel
def _x_log_x(x: float) -> float:
    """``x log |x|`` to 1e-12, and 0 at 0; unlike ``log``, it vectorises."""
    bits = np.float64(abs(x)).view(np.int64)
    twos = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    near_one = np.int64(bits - (twos << _MANTISSA_BITS)).view(np.float64)
    t = (near_one - 1) / (near_one + 1)
    s = t * t
    series = 2 + s * (2 / 3 + s * (2 / 5 + s * (2 / 7 + s * (2 / 9 + s * (2 / 11 + s * (2 / 13))))))
    return float(x * (np.int32(twos) * np.log(2) + t * series))


@kernel
def _distributions(
    image: Array, y: int, left: int, count: int
) -> tuple[Array, Array, Array, Array]:
    """Each window's shares; its entropy, its mean cell, and the spread around that."""
    wide_vectors()
    shares, low = np.empty((_CELLS, count)), np.full(count, 1e300)
    total, entropy, mean, square = np.zeros((4, count))
    for i in range(_CELLS):
        for x in range(count):
            shares[i, x] = image[y + i % 3, U(left + i // 3 + x)]
            low[x] = min(low[x], shares[i, x])
    for i in range(_CELLS):
        for x in range(count):
            total[x] += shares[i, x] - low[x]
    for i in range(_CELLS):
        for x in range(count):
            share = (shares[i, x] - low[x]) / max(total[x], 1e-9)
            shares[i, x] = share if total[x] > 1e-9 else 1 / _CELLS
        for x in range(count):
            share = shares[i, x]
            entropy[x] -= _x_log_x(share)
            mean[x] += i * share
            square[x] += i * i * share
    for x in range(count):
        square[x] = np.sqrt(max(square[x] - mean[x] * mean[x], 0.0))
    return shares, entropy, mean, square


@kernel
def _couple(p: Array, q: Array, covariance: Array) -> tuple[Array, Array, Array]:
    """A Frechet bound pairs off the two masses in order; in opposite orders if they disagree.

    Gives the mass of each cell on its path, the independent mass of that cell, and ``E[i j]``.
    """
    count = p.shape[1]
    ordered, p_below, q_below = np.empty_like(q), np.empty_like(p), np.empty_like(q)
    for i in range(_CELLS):
        for x in range(count):
            forward, backward = q[i, x], q[_LAST - i, x]
            ordered[i, x] = forward if covariance[x] > 0 else backward
        for x in range(count):
            p_below[i, x] = p[i, x] + (p_below[i - 1, x] if i else 0.0)
            q_below[i, x] = ordered[i, x] + (q_below[i - 1, x] if i else 0.0)
    p_below[_LAST], q_below[_LAST] = 2.0, 2.0  # so that the path never leaves by a side
    masses, independent = np.empty((_STEPS, count)), np.empty((_STEPS, count))
    row, spent, moment = np.zeros(count, np.int64), np.zeros(count), np.zeros(count)
    for step in range(_STEPS):
        for x in range(count):
            i = row[x]
            j = step - i
            p_end, q_end = p_below[U(i), x], q_below[U(j), x]
            end = min(p_end, q_end, 1.0)
            mass = end - spent[x]
            masses[step, x], independent[step, x] = mass, p[U(i), x] * ordered[U(j), x]
            moment[x] += mass * (i * j)
            row[x], spent[x] = i + (p_end <= q_end), end
    return masses, independent, moment


@kernel
def _windows_sum(source: Array, fused: Array, y: int, left: int, count: int) -> float:
    wide_vectors()
    p, entropy_p, mean_p, spread_p = _distributions(source, y, left, count)
    q, entropy_q, mean_q, spread_q = _distributions(fused, y, left, count)
    gap, pq, pp, qq, bound, joint = np.zeros((6, count))
    for i in range(_CELLS):
        for x in range(count):
            row, column = y + i // 3, U(left + i % 3 + x)
            gap[x] += abs(source[row, column] - fused[row, column])
        for x in range(count):
            a, b = p[i, x] - 1 / _CELLS, q[i, x] - 1 / _CELLS
            pq[x], pp[x], qq[x] = pq[x] + a * b, pp[x] + a * a, qq[x] + b * b
    masses, independent, moment = _couple(p, q, pq)
    for x in range(count):
        if abs(pq[x]) >= _TINY and min(spread_p[x], spread_q[x]) >= 1e-6:  # else independent
            in_order = moment[x] if pq[x] > 0 else _LAST * mean_p[x] - moment[x]
            wanted = pq[x] / np.sqrt(pp[x] * qq[x]) * spread_p[x] * spread_q[x]
            bound[x] = wanted / (in_order - mean_p[x] * mean_q[x])
    # Off the bound's path the joint is (1 - bound) p q, whose entropy has a closed form.
    for x in range(count):
        joint[x] = (1 - bound[x]) * (entropy_p[x] + entropy_q[x]) - _x_log_x(1 - bound[x])
    for step in range(_STEPS):
        for x in range(count):
            plain = (1 - bound[x]) * independent[step, x]
            joint[x] += _x_log_x(plain) - _x_log_x(plain + bound[x] * masses[step, x])
    total = 0.0
    for x in range(count):
        if gap[x] < 1e-9 or pp[x] + qq[x] < _TINY:  # equal, or both flat
            total += 1
        elif bound[x] != 0:
            total += 2 * (1 - joint[x] / (entropy_p[x] + entropy_q[x]))
    return total


@kernel
def information_sum(source: Array, fused: Array) -> float:
    """The sum of the normalised mutual information over every window of the strip."""
    total, width = 0.0, fused.shape[1] - 2
    for y in range(fused.shape[0] - 2):
        for left in range(0, width, _AT_ONCE):
            total += _windows_sum(source, fused, y, left, min(_AT_ONCE, width - left))
    return total
