"""The per-pixel loops of thermal fusion."""

import numpy as np

from .._core.arrays import GRAY_WEIGHTS, Array
from .._core.jit import kernel

_RED, _GREEN, _BLUE = GRAY_WEIGHTS.astype(np.float32)
_ZERO, _WHITE = np.float32(0), np.float32(255)


@kernel
def steeper(first: Array, second: Array, faint: float, out: Array) -> None:
    """Each pixel's vote, from 1 where only ``first`` has a slope to -1 where only ``second`` has.

    Slopes under ``faint`` count for little, and the outermost pixels abstain.
    """
    least = np.float32(2 * faint)
    out[0], out[-1] = 0, 0
    for y in range(1, len(out) - 1):
        out[y, 0], out[y, -1] = 0, 0
        for x in range(1, out.shape[1] - 1):
            a, b = first[y, x + 1] - first[y, x - 1], first[y + 1, x] - first[y - 1, x]
            c, d = second[y, x + 1] - second[y, x - 1], second[y + 1, x] - second[y - 1, x]
            one, other = np.sqrt(a * a + b * b), np.sqrt(c * c + d * d)
            out[y, x] = (one - other) / (one + other + least)


@kernel
def brighter(heat: Array, luma: Array, curves: Array, favour: Array, out: Array) -> None:
    """The brighter of the toned heat and the lifted luma, after the less favoured one steps back.

    ``curves`` has, for heat from 0 to 256, its toned level, how far it lifts luma to white, and
    how far it may step back. White luma never steps back, or skies would be blotched.
    """
    for y in range(len(out)):
        for x in range(out.shape[1]):
            level = min(max(heat[y, x], _ZERO), _WHITE)
            index = np.uint32(level)
            part = level - np.float32(index)
            after = index + np.uint32(1)
            toned = curves[index, 0] + part * (curves[after, 0] - curves[index, 0])
            lift = curves[index, 1] + part * (curves[after, 1] - curves[index, 1])
            seen = luma[y, x] + lift * (_WHITE - luma[y, x])
            gives = curves[index, 2] + part * (curves[after, 2] - curves[index, 2])
            lead = favour[y, x]
            toned += min(lead, _ZERO) * gives
            seen -= max(lead, _ZERO) * (_WHITE - seen) / _WHITE
            out[y, x] = max(toned, seen)


@kernel
def recolour(luma: Array, colours: Array, scale: float, white: float, out: Array) -> None:
    """Give ``luma`` the chroma of ``colours * scale``, as much of it as fits in 0..255.

    Rows of ``colours`` and ``out`` are interleaved RGB. ``out`` is on 0..``white``.
    """
    to_levels, to_out = np.float32(scale), np.float32(white / 255)
    half = np.float32(0.5 if out.itemsize <= 2 else 0)  # whole types truncate
    tiny = np.float32(1e-6)
    for y in range(len(luma)):
        source, target = colours[y], out[y]
        for x in range(luma.shape[1]):
            red, green = np.float32(source[3 * x]), np.float32(source[3 * x + 1])
            blue = np.float32(source[3 * x + 2])
            gray = _RED * red + _GREEN * green + _BLUE * blue
            red, green, blue = red - gray, green - gray, blue - gray
            level = min(max(luma[y, x], _ZERO), _WHITE)
            above = (_WHITE - level) / max(max(red, green), max(blue, tiny))
            below = level / max(max(-red, -green), max(-blue, tiny))
            share = min(to_levels, min(above, below))
            target[3 * x] = min(max(level + share * red, _ZERO), _WHITE) * to_out + half
            target[3 * x + 1] = min(max(level + share * green, _ZERO), _WHITE) * to_out + half
            target[3 * x + 2] = min(max(level + share * blue, _ZERO), _WHITE) * to_out + half
