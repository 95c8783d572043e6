"""Burt and Adelson's REDUCE and EXPAND, a row at a time, on single planes with mirrored edges."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import inner_kernel, kernel

F = np.float32


@inner_kernel
def mirror(index: int, length: int) -> int:
    period = max(2 * length - 2, 1)
    index = abs(index) % period
    return min(index, period - index)


@inner_kernel
def mirror_ends(padded: Array, rim: int) -> None:
    """Fill the ``rim`` spare entries at each end of a row."""
    length = padded.size - 2 * rim
    for i in range(1, rim + 1):
        padded[rim - i] = padded[rim + mirror(-i, length)]
        padded[rim + length - 1 + i] = padded[rim + mirror(length - 1 + i, length)]


@kernel
def reduce_rows(plane: Array, first: int, height: int, top: int, out: Array) -> None:
    """Fill ``out`` with the reduced image's rows from ``top``.

    ``plane`` holds the rows of an image of that ``height``, from row ``first``.
    """
    width = plane.shape[1]
    padded = np.empty(width + 4, np.float32)
    inner = padded[2:]
    for y in range(out.shape[0]):
        middle = 2 * (top + y)
        a, b = plane[mirror(middle - 2, height) - first], plane[mirror(middle - 1, height) - first]
        d, e = plane[mirror(middle + 1, height) - first], plane[mirror(middle + 2, height) - first]
        c, target = plane[middle - first], out[y]
        for x in range(width):
            inner[x] = F(a[x]) + F(e[x]) + F(4) * (F(b[x]) + F(d[x])) + F(6) * F(c[x])
        mirror_ends(padded, 2)
        for x in range(target.size):
            outer, near = padded[2 * x] + padded[2 * x + 4], padded[2 * x + 1] + padded[2 * x + 3]
            target[x] = (outer + F(4) * near + F(6) * padded[2 * x + 2]) * F(1 / 256)


@kernel
def expand_rows(plane: Array, top: int, out: Array) -> None:
    """Fill ``out`` with the expanded image's rows from ``top``."""
    height, width = plane.shape
    padded = np.empty(width + 2, np.float32)
    inner = padded[1:]
    for y in range(out.shape[0]):
        middle = (top + y) // 2
        a, b, c = (
            plane[mirror(middle - 1, height)],
            plane[middle],
            plane[min(middle + 1, height - 1)],
        )
        wa, wb, wc = (F(0), F(4), F(4)) if (top + y) % 2 else (F(1), F(6), F(1))
        for x in range(width):
            inner[x] = (wa * a[x] + wb * b[x] + wc * c[x]) * F(1 / 64)
        padded[0], padded[-1] = inner[min(1, width - 1)], inner[width - 1]
        target = out[y]
        for x in range(target.size // 2):
            left, centre, right = padded[x], padded[x + 1], padded[x + 2]
            target[2 * x] = left + F(6) * centre + right
            target[2 * x + 1] = F(4) * (centre + right)
        if target.size % 2:
            target[-1] = padded[width - 1] + F(6) * padded[width] + padded[width + 1]
