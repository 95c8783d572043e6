"""Counting gray levels."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel


@kernel
def count_levels(levels: Array) -> Array:
    # Neighbours often share a level; separate tallies keep them from waiting for each other.
    counts = np.zeros((4, 256), np.int64)
    for i in range(levels.size):
        counts[i & 3, levels[i]] += 1
    return np.asarray(counts[0] + counts[1] + counts[2] + counts[3])


@kernel
def count_pairs(first: Array, second: Array, counts: Array) -> None:
    for i in range(first.size):
        counts[first[i], second[i]] += 1
