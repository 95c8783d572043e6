"""Finding single bright pixels in a whole frame."""

import numpy as np

from ..._core.arrays import Array
from ..._core.jit import kernel


@kernel
def find_spikes(rows: Array, channels: int, least: float, out: Array) -> int:
    """Peaks that stand more than ``least`` above the ring of pixels two away, in any channel.

    ``rows`` has its channels interleaved. Each line of ``out`` gets an ``x``, a ``y`` and the
    excess, until it is full. Returns how many lines were filled.
    """
    count, side = 0, 2 * channels
    length = rows.shape[1] - 2 * side
    limit = np.float32(least)
    for y in range(2, rows.shape[0] - 2):
        row, left, right = rows[y, side:], rows[y], rows[y, 2 * side :]
        above, below = rows[y - 2, side:], rows[y + 2, side:]
        hits = 0
        for i in range(length):  # runs in vector lanes, and rules out most rows
            cross = max(max(left[i], right[i]), max(above[i], below[i]))
            hits += 1 if np.float32(row[i]) - np.float32(cross) > limit else 0
        for i in range(length if hits else 0):
            value = np.float32(row[i])
            if value - np.float32(max(max(left[i], right[i]), max(above[i], below[i]))) <= limit:
                continue
            excess, is_peak = np.float32(value - np.float32(left[i])), True
            for dy in range(-2, 3):
                for dx in range(-2, 3):
                    step = value - np.float32(rows[y + dy, i + side + dx * channels])
                    if max(abs(dx), abs(dy)) == 2:
                        excess = min(excess, step)
                    elif step < 0:
                        is_peak = False
            if is_peak and excess > limit and count < len(out):
                out[count, 0], out[count, 1], out[count, 2] = i // channels + 2, y, excess
                count += 1
    return count
