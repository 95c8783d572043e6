"""Orthogonal matching pursuit, with the chosen atoms kept orthonormal by Gram-Schmidt.

A vector is held *extended*: its products with every atom, then the vector itself. That is linear,
so one update gives both the residual and its correlations, and no step touches the dictionary.
"""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel, summing_kernel
from .wide_vectors import wide_vectors

U = np.uint64
_UNROLL = 4
_IN_SPAN = 1e-6  # an atom with less energy outside the span than this adds only rounding error


@kernel
def _largest(bits: Array, count: int) -> int:
    """Where the first largest magnitude is. Floats order as their bits do, and those vectorise."""
    wide_vectors()
    top = np.int32(0)
    for i in range(count):
        top = max(top, np.int32(bits[U(i)] & 0x7FFFFFFF))
    first = np.int32(count)
    for i in range(count):
        first = min(first, np.int32(i if np.int32(bits[U(i)] & 0x7FFFFFFF) == top else count))
    return int(first)


@summing_kernel
def _energy(vector: Array, start: int) -> float:
    wide_vectors()
    total = np.float32(0)
    for i in range(start, len(vector)):
        total += vector[U(i)] * vector[U(i)]
    return float(total)


@kernel
def _project_out(vector: Array, basis: Array, shares: Array, count: int) -> None:
    """``vector -= shares[count, :count] @ basis[:count]``. Later shares must be zero."""
    wide_vectors()
    for first in range(0, count, _UNROLL):
        for i in range(len(vector)):
            value = vector[i]
            for j in range(_UNROLL):
                value -= shares[count, U(first + j)] * basis[U(first + j), i]
            vector[i] = value


@kernel
def pursue(signals: Array, atoms: Array, tolerance: float, chosen: Array, values: Array) -> None:
    """Fill the zeroed ``chosen`` and ``values``. Signals and atoms are extended float32 rows."""
    wide_vectors()
    count, width = atoms.shape
    most = chosen.shape[1]
    basis = np.zeros((most + _UNROLL, width), np.float32)
    shares = np.zeros((most, most + _UNROLL), np.float32)  # each atom's, of the basis before it
    lengths = np.zeros(most, np.float32)
    residual = np.empty(width, np.float32)
    fresh = np.empty(width, np.float32)
    bits = residual.view(np.int32)
    for signal in range(len(signals)):
        for i in range(width):
            residual[i] = signals[signal, i]
        used = 0
        while used < most and _energy(residual, count) > tolerance * tolerance:
            atom = _largest(bits, count)
            for j in range(used):
                shares[used, j] = basis[j, U(atom)]
            for i in range(width):
                fresh[i] = atoms[U(atom), i]
            _project_out(fresh, basis, shares, used)
            outside = _energy(fresh, count)
            if outside < _IN_SPAN:
                break
            lengths[used] = np.sqrt(outside)
            scale = np.float32(1) / lengths[used]
            along = residual[U(atom)] * scale
            for i in range(width):
                unit = fresh[i] * scale
                basis[U(used), i] = unit
                residual[i] -= along * unit
            chosen[signal, used], values[signal, used] = atom, along
            used += 1
        for k in range(used - 1, -1, -1):  # from the basis back to the atoms
            value = values[signal, k] / lengths[k]
            values[signal, k] = value
            for j in range(k):
                values[signal, j] -= value * shares[U(k), j]
