"""The bilateral solver's loops, over a sparse grid of (row, column, level) vertices.

A vertex's key is ``column * depth + level`` within its grid row. ``neighbours`` holds the six
vertices next to each; a missing one points at a last, spare entry that stays zero.
"""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel

_SELF_WEIGHT = 6.0  # the blur is [1, 2, 1] along each of three axes, summed


@kernel
def _cell(position: int, cell: int, shift: int) -> int:
    """Cells begin at ``shift``, ``shift + cell``, and so on; what lies before is cell 0."""
    return (position + (cell - shift) % cell) // cell


@kernel
def _column_keys(width: int, depth: int, cell: int, shift: int) -> Array:
    keys = np.empty(width, np.uint32)
    for x in range(width):
        keys[x] = _cell(x, cell, shift) * depth
    return keys


@kernel
def splat(
    levels: Array, depth: int, target: Array, confidence: Array, cell: int, shift: int
) -> tuple[Array, Array, Array, Array]:
    """Find the occupied vertices, and each one's sums of 1, ``c`` and ``c * t``."""
    height, width = levels.shape
    column_keys = _column_keys(width, depth, cell, shift)
    row_size = int(column_keys[-1]) + depth
    grid_rows = _cell(height - 1, cell, shift) + 1
    most = min(levels.size, grid_rows * row_size)  # pages that stay unused cost no memory
    keys, sums = np.empty(most, np.int32), np.empty((3, most))
    row_starts = np.zeros(grid_rows + 1, np.int64)
    row_sums = np.zeros((row_size, 3))
    count = 0
    for y in range(height):
        for x in range(width):
            key = column_keys[x] + levels[y, x]
            row_sums[key, 0] += 1
            row_sums[key, 1] += confidence[y, x]
            row_sums[key, 2] += confidence[y, x] * target[y, x]
        row = _cell(y, cell, shift)
        if y == height - 1 or _cell(y + 1, cell, shift) != row:
            for key in range(row_size):
                if row_sums[key, 0]:
                    keys[count] = key
                    for i in range(3):
                        sums[i, count] = row_sums[key, i]
                        row_sums[key, i] = 0
                    count += 1
            row_starts[row + 1] = count
    keys = keys[:count].copy()
    return row_starts, keys, _link(row_starts, keys, depth, row_size), sums[:, :count].copy()


@kernel
def _link(row_starts: Array, keys: Array, depth: int, row_size: int) -> Array:
    neighbours = np.full((keys.size, 6), keys.size, np.uint32)
    latest = np.full(row_size, -1, np.int64)  # the last vertex seen with each key
    for row in range(row_starts.size - 1):
        start = row_starts[row]
        for vertex in range(start, row_starts[row + 1]):
            key = keys[vertex]
            if key % depth and latest[key - 1] >= start:
                neighbours[vertex, 0], neighbours[latest[key - 1], 1] = latest[key - 1], vertex
            if key >= depth and latest[key - depth] >= start:
                left = latest[key - depth]
                neighbours[vertex, 2], neighbours[left, 3] = left, vertex
            if row and latest[key] >= row_starts[row - 1]:
                neighbours[vertex, 4], neighbours[latest[key], 5] = latest[key], vertex
            latest[key] = vertex
    return neighbours


@kernel
def _sum_neighbours(neighbours: Array, values: Array, out: Array) -> None:
    for i in range(neighbours.shape[0]):
        out[i] = (
            (values[neighbours[i, 0]] + values[neighbours[i, 1]])
            + (values[neighbours[i, 2]] + values[neighbours[i, 3]])
            + (values[neighbours[i, 4]] + values[neighbours[i, 5]])
        )


@kernel
def bistochastise(neighbours: Array, mass: Array, steps: int) -> Array:
    """The scale ``n`` for which ``n * blur(n)`` is each vertex's pixel count."""
    scale, around = np.ones(mass.size + 1), np.empty(mass.size)
    scale[-1] = 0
    for _ in range(steps):
        _sum_neighbours(neighbours, scale, around)
        for i in range(mass.size):
            scale[i] = np.sqrt(scale[i] * mass[i] / (_SELF_WEIGHT * scale[i] + around[i]))
    return scale


@kernel
def conjugate_gradients(
    neighbours: Array,
    scale: Array,
    confidence: Array,
    right_side: Array,
    smoothness: float,
    iterations: int,
    tolerance: float,
) -> Array:
    """Solve ``(smoothness (Dm - Dn B Dn) + diag(Sc)) y = S(c t)``, with Jacobi preconditioning.

    ``Dm`` is ``n * blur(n)``, so that a constant target stays constant. The unknown is ``n * y``:
    the steps are the same, and every off-diagonal entry becomes ``-smoothness``.
    """
    count = confidence.size
    n = scale[:count]
    product = np.empty(count)
    _sum_neighbours(neighbours, scale, product)
    diagonal = (smoothness * n * product + confidence) / (n * n)
    inverse = 1 / diagonal
    solution, direction = np.zeros(count + 1), np.zeros(count + 1)
    solution[:count] = n * right_side / confidence
    _sum_neighbours(neighbours, solution, product)
    residual = right_side / n - diagonal * solution[:count] + smoothness * product
    direction[:count] = residual * inverse
    error = np.sum(residual * residual * inverse)
    enough = tolerance**2 * np.sum((right_side / n) ** 2 * inverse)
    for _ in range(iterations):
        if error <= enough:
            break
        _sum_neighbours(neighbours, direction, product)
        curvature = 0.0
        for i in range(count):
            product[i] = diagonal[i] * direction[i] - smoothness * product[i]
            curvature += direction[i] * product[i]
        step, previous, error = error / curvature, error, 0.0
        for i in range(count):
            solution[i] += step * direction[i]
            residual[i] -= step * product[i]
            error += residual[i] * residual[i] * inverse[i]
        carry = error / previous
        for i in range(count):
            direction[i] = residual[i] * inverse[i] + carry * direction[i]
    result: Array = solution[:count] / n
    return result


@kernel
def add_slice(
    levels: Array,
    depth: int,
    cell: int,
    shift: int,
    top: int,
    row_starts: Array,
    keys: Array,
    values: Array,
    out: Array,
) -> None:
    """Add each pixel's vertex value to ``out``, for a band of rows that begins at ``top``."""
    column_keys = _column_keys(levels.shape[1], depth, cell, shift)
    row_values = np.empty(int(column_keys[-1]) + depth, np.float32)
    loaded = -1
    for y in range(levels.shape[0]):
        row = _cell(top + y, cell, shift)
        if row != loaded:
            for vertex in range(row_starts[row], row_starts[row + 1]):
                row_values[keys[vertex]] = values[vertex]
            loaded = row
        for x in range(levels.shape[1]):
            out[y, x] += row_values[column_keys[x] + levels[y, x]]
