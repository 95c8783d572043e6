"""The domain transform's recursions."""

from .._core.arrays import Array
from .._core.jit import kernel


@kernel
def smooth(values: Array, across: Array, down: Array) -> None:
    """In place: right, left, down and up. A weight ties a pixel to the one left of it, or above."""
    height, width = values.shape
    for y in range(height):
        row, ties = values[y], across[y]
        carried = row[0]
        for x in range(1, width):
            row[x] = carried = row[x] + ties[x] * (carried - row[x])
        for x in range(width - 2, -1, -1):
            row[x] = carried = row[x] + ties[x + 1] * (carried - row[x])
    for y in range(1, height):
        _draw_towards(values[y], values[y - 1], down[y])
    for y in range(height - 2, -1, -1):
        _draw_towards(values[y], values[y + 1], down[y + 1])


@kernel
def _draw_towards(row: Array, other: Array, ties: Array) -> None:
    for x in range(row.size):
        row[x] += ties[x] * (other[x] - row[x])
