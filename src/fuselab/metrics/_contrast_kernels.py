"""Chen and Blum's masked contrast, and how much of it is kept."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel, summing_kernel

F = np.float32
_TINY = 1e-30


@kernel
def mask_contrast(centre: Array, surround: Array) -> None:
    """Overwrite ``centre`` with the masked contrast. It is never 0, so that ratios exist."""
    for i in range(centre.size):
        contrast = min(abs(centre[i] - surround[i]) / max(abs(surround[i]), F(1e-20)), F(1e10))
        squared = contrast * contrast
        centre[i] = max(contrast * squared / (squared + F(1e-4)), F(_TINY))


@kernel
def add_kept_contrast(source: Array, fused: Array, kept: Array, salience: Array) -> None:
    for i in range(source.size):
        weight = np.float64(source[i]) ** 2
        kept[i] += weight * (min(source[i], fused[i]) / max(source[i], fused[i]))
        salience[i] += weight


@summing_kernel
def sum_of_ratios(above: Array, below: Array) -> float:
    total = 0.0
    for i in range(above.size):
        total += above[i] / below[i]
    return total
