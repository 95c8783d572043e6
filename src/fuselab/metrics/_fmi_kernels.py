"""Fast-FMI's mutual information between 3x3 windows, each read as a distribution over its cells."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel

_CELLS = 9
_TINY = 1e-12


@kernel
def _distribution(
    image: Array, y: int, x: int, shares: Array, logs: Array
) -> tuple[float, float, float]:
    """Fill in the window's shares and their logarithms; give its entropy, mean cell and spread."""
    low, total = image[y, x], 0.0
    for i in range(_CELLS):
        shares[i] = image[y + i % 3, x + i // 3]
        low = min(low, shares[i])
    for i in range(_CELLS):
        shares[i] -= low
        total += shares[i]
    entropy = mean = square = 0.0
    for i in range(_CELLS):
        shares[i] = shares[i] / total if total > 1e-9 else 1 / _CELLS
        logs[i] = np.log(shares[i]) if shares[i] > 0 else 0.0
        entropy -= shares[i] * logs[i]
        mean += i * shares[i]
        square += i * i * shares[i]
    return entropy, mean, np.sqrt(max(square - mean * mean, 0.0))


@kernel
def _couple(p: Array, q: Array, rising: bool, cells: Array, masses: Array) -> tuple[int, float]:
    """A Frechet bound: pair off the two masses in order. Gives its cell count, and ``E[i j]``."""
    i = steps = count = 0
    j = 0 if rising else _CELLS - 1
    left, right, moment = p[i], q[j], 0.0
    while True:
        mass = min(left, right)
        if mass > 0:
            cells[count, 0], cells[count, 1], masses[count] = i, j, mass
            moment += mass * i * j
            count += 1
        if left <= right:
            i += 1
            if i == _CELLS:
                return count, moment
            left, right = p[i], right - mass
        else:
            steps += 1
            if steps == _CELLS:
                return count, moment
            j += 1 if rising else -1
            left, right = left - mass, q[j]


@kernel
def information_sum(source: Array, fused: Array) -> float:
    """The sum of the normalised mutual information over every window of the strip."""
    p, q, log_p, log_q = np.empty(_CELLS), np.empty(_CELLS), np.empty(_CELLS), np.empty(_CELLS)
    cells, masses = np.empty((2 * _CELLS, 2), np.int64), np.empty(2 * _CELLS)
    total = 0.0
    for y in range(fused.shape[0] - 2):
        for x in range(fused.shape[1] - 2):
            gap = 0.0
            for i in range(_CELLS):
                gap += abs(source[y + i // 3, x + i % 3] - fused[y + i // 3, x + i % 3])
            if gap < 1e-9:
                total += 1
                continue
            entropy_p, mean_p, spread_p = _distribution(source, y, x, p, log_p)
            entropy_q, mean_q, spread_q = _distribution(fused, y, x, q, log_q)
            pq = pp = qq = 0.0
            for i in range(_CELLS):
                a, b = p[i] - 1 / _CELLS, q[i] - 1 / _CELLS
                pq, pp, qq = pq + a * b, pp + a * a, qq + b * b
            if pp + qq < _TINY:  # both flat
                total += 1
            if abs(pq) < _TINY or min(spread_p, spread_q) < 1e-6:  # independent
                continue
            count, moment = _couple(p, q, pq > 0, cells, masses)
            bound = pq / np.sqrt(pp * qq) * spread_p * spread_q / (moment - mean_p * mean_q)
            # Off the bound's few cells the joint is rest * p * q, whose entropy has a closed form.
            rest, entropies = 1 - bound, entropy_p + entropy_q
            log_rest = np.log(max(abs(rest), 1e-300))
            joint = rest * (entropies - log_rest)
            for k in range(count):
                i, j = cells[k, 0], cells[k, 1]
                plain = rest * p[i] * q[j]
                mixed = plain + bound * masses[k]
                joint += plain * (log_rest + log_p[i] + log_q[j])
                joint -= mixed * np.log(max(abs(mixed), 1e-300))
            total += 2 * (entropies - joint) / entropies
    return total
