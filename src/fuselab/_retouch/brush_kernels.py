"""How much of each pixel a stroke covers."""

import math

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel


@kernel
def cover(points: Array, radius: float, softness: float, out: Array) -> None:
    """``points`` are ``(x, y)``, with the centres of ``out``'s pixels at whole numbers."""
    height, width = out.shape
    nearest = np.full(out.shape, 4 * radius * radius)
    for index in range(max(len(points) - 1, 1)):
        x0, y0 = points[index]
        x1, y1 = points[min(index + 1, len(points) - 1)]
        dx, dy = x1 - x0, y1 - y0
        per_length = 1 / max(dx * dx + dy * dy, 1e-12)
        left, right = max(int(min(x0, x1) - radius), 0), min(int(max(x0, x1) + radius) + 2, width)
        top, bottom = max(int(min(y0, y1) - radius), 0), min(int(max(y0, y1) + radius) + 2, height)
        for y in range(top, bottom):
            row = nearest[y, left:]
            for k in range(right - left):
                u, v = left + k - x0, y - y0
                along = min(max((u * dx + v * dy) * per_length, 0.0), 1.0)
                row[k] = min(row[k], (u - along * dx) ** 2 + (v - along * dy) ** 2)
    for y in range(height):
        for x in range(width):
            depth = radius - math.sqrt(nearest[y, x])
            share = 0.0 if depth < 0 else 1.0
            if 0 <= depth < softness * radius:
                share = depth / (softness * radius)
            out[y, x] = share * share * (3 - 2 * share)
