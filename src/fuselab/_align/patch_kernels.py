"""The loop that sums what matching needs to know of each patch."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import summing_kernel

F = np.float32
U = np.uint64  # an index that cannot be negative needs no check for wrapping around
_TERMS = 6


def patch_moments(fixed: Array, moved: Array, side: int) -> tuple[Array, Array]:
    """Each patch's sums of products of six terms, and its centre as ``(x, y)``.

    The terms are 1, the two images' mean, its Laplacian, its two gradients, and their difference.
    """
    rows, columns = (fixed.shape[0] - 2) // side, (fixed.shape[1] - 2) // side
    top, left = (fixed.shape[0] - rows * side) // 2, (fixed.shape[1] - columns * side) // 2
    row, column = np.divmod(np.arange(rows * columns), columns)
    starts = np.column_stack([left + column * side, top + row * side])
    # Arrays are made here, because NumPy's functions take Numba longer to compile than loops do.
    mean = fixed + moved
    mean *= F(0.5)
    terms, moments = np.ones((_TERMS, side * side), F), np.empty((len(starts), _TERMS, _TERMS))
    _sum_products(fixed, moved, mean, starts, side, terms, moments)
    return moments, starts + (side - 1) / 2


@summing_kernel
def _sum_products(
    fixed: Array, moved: Array, mean: Array, starts: Array, side: int, terms: Array, moments: Array
) -> None:
    for patch in range(len(starts)):
        left, top = starts[patch, 0], starts[patch, 1]
        level = mean[top + side // 2, left + side // 2]  # removed, to spare float32's digits
        for row in range(side):
            y = U(top + row)
            for column in range(side):
                x, at = U(left + column), U(row * side + column)
                before, here, after = mean[y, x - U(1)], mean[y, x], mean[y, x + U(1)]
                above, below = mean[y - U(1), x], mean[y + U(1), x]
                terms[1, at] = here - level
                terms[2, at] = before + after + above + below - F(4) * here
                terms[3, at] = F(0.5) * (after - before)
                terms[4, at] = F(0.5) * (below - above)
                terms[5, at] = fixed[y, x] - moved[y, x]
        for i in range(_TERMS):
            for j in range(i + 1):
                total = F(0)
                for k in range(side * side):
                    total += terms[i, k] * terms[j, k]
                moments[patch, i, j] = moments[patch, j, i] = total
