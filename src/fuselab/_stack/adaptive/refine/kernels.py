"""The loops of the refining pass."""

import numpy as np

from ...._core.arrays import Array
from ...._core.jit import kernel


@kernel
def run_ends(labels: Array, ends: Array) -> None:
    """For each pixel, the column at which its row's run of equal labels stops."""
    height, width = labels.shape
    for y in range(height):
        end = width
        for x in range(width - 1, -1, -1):
            if x + 1 < width and labels[y, x] != labels[y, x + 1]:
                end = x + 1
            ends[y, x] = end


@kernel
def defocus_rows(
    light: Array, labels: Array, ends: Array, chords: Array, reach: int, first: int, out: Array
) -> None:
    """Spread each layer over its disc, and lay the layers over each other in the labels' order.

    ``light`` and ``out`` have four values a pixel along each row, of which the last is opacity.
    ``chords[label, row]`` is the half-length and the weight of one row of a disc. A chord is drawn
    as a step up and a step down, which a running sum then fills in.
    """
    height, width = labels.shape
    pad = reach + 2
    rises = np.zeros((len(chords), 4 * (width + 2 * pad)), np.float32)
    falls = np.zeros_like(rises)
    seen = np.empty(4 * (width + 2 * pad), np.float32)
    lefts, rights = np.empty(len(chords), np.int64), np.empty(len(chords), np.int64)
    for y in range(first, first + len(out)):
        lefts[:], rights[:], seen[:] = width + 2 * pad, 0, 0
        for row in range(max(y - reach, 0), min(y + reach + 1, height)):
            x = 0
            while x < width:
                label, end = labels[row, x], ends[row, x]
                half, weight = chords[label, abs(row - y), 0], chords[label, abs(row - y), 1]
                if weight > 0:
                    whole = int(half)
                    left, right = x + pad - whole - 1, x + pad + whole + 1
                    outer = np.float32(weight * (half - whole))
                    for shift in range(2 if outer else 1):
                        part = outer if shift else weight - outer
                        # Unsigned, the indices need no check for a count from the end.
                        up, down = np.uint64(4 * (left + 1 - shift)), np.uint64(4 * (right + shift))
                        source, count = np.uint64(4 * x), np.uint64(4 * (end - x))
                        for i in range(count):
                            value = part * light[row, source + i]
                            rises[label, up + i] += value
                            falls[label, down + i] += value
                    lefts[label] = min(lefts[label], left)
                    rights[label] = max(rights[label], right + end - x + 1)
                x = end
        for label in range(len(chords)):
            if lefts[label] < rights[label]:
                span = slice(4 * lefts[label], 4 * rights[label])
                _lay_over(rises[label][span], falls[label][span], seen[span])
        out[y - first] = seen[4 * pad : 4 * (pad + width)]


@kernel
def _lay_over(rises: Array, falls: Array, seen: Array) -> None:
    """Sum one layer's steps along the row, clear them, and put the layer in front of ``seen``."""
    rises -= falls
    red = green = blue = opacity = np.float32(0)
    for pixel in range(len(rises) // 4):
        i = 4 * pixel
        red, green = red + rises[i], green + rises[i + 1]
        blue, opacity = blue + rises[i + 2], opacity + rises[i + 3]
        clear = np.float32(1) - opacity
        seen[i], seen[i + 1] = seen[i] * clear + red, seen[i + 1] * clear + green
        seen[i + 2], seen[i + 3] = seen[i + 2] * clear + blue, seen[i + 3] * clear + opacity
    rises[:], falls[:] = 0, 0
