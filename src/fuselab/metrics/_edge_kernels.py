"""Per-pixel edge comparisons. Series replace ``exp`` and ``arctan``, which do not vectorise."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel, summing_kernel
from .._filters.wide_vectors import wide_vectors
from ._gray import ROUNDING_ERROR

F = np.float32
_QUARTER_TURN = F(np.pi / 2)
_TINY = F(1e-20)


@kernel
def _arctan(rise: F, run: F) -> F:
    """Of non-negative sides, to 2e-7: folded to within pi/8 of zero, then Taylor's series."""
    low, high = min(rise, run), max(max(rise, run), _TINY)
    folded = low > F(0.41421356) * high
    t = (low - high if folded else low) / (low + high if folded else high)
    s = t * t
    tail = F(1 / 9) - s * (F(1 / 11) - s * F(1 / 13))
    angle = t * (F(1) - s * (F(1 / 3) - s * (F(1 / 5) - s * (F(1 / 7) - s * tail))))
    angle += F(np.pi / 4) if folded else F(0)
    return F(_QUARTER_TURN - angle if rise > run else angle)


@kernel
def _one_plus_exp(x: F) -> F:
    """``1 + exp(x)`` from -16 up, as the 16th power of a series; rough only where it is huge."""
    t = min(max(x, F(-16)), F(32)) * F(1 / 16)
    tail = F(1 / 24) + t * (F(1 / 120) + t * (F(1 / 720) + t * F(1 / 5040)))
    power = F(1) + t * (F(1) + t * (F(1 / 2) + t * (F(1 / 6) + t * tail)))
    power *= power
    power *= power
    power *= power
    return F(F(1) + power * power)


@kernel
def lengths(dx: Array, dy: Array, out: Array) -> None:
    for i in range(out.size):
        out[i] = np.sqrt(F(dx[i]) * F(dx[i]) + F(dy[i]) * F(dy[i]))


@kernel
def polar(dx: Array, dy: Array, signed: bool, strength: Array, angle: Array) -> None:
    wide_vectors()
    for i in range(dx.size):
        # The angle jumps by pi where dx changes sign, so rounding must not decide a zero's sign.
        x = F(0) if abs(F(dx[i])) < F(ROUNDING_ERROR) else F(dx[i])
        y = F(0) if abs(F(dy[i])) < F(ROUNDING_ERROR) else F(dy[i])
        size = _arctan(abs(y), abs(x))
        turned = -size if (x < 0) != (y < 0) else size
        strength[i] = np.sqrt(x * x + y * y)
        angle[i] = turned if signed | (x != 0) else -_QUARTER_TURN


@summing_kernel
def total(values: Array) -> float:
    result = 0.0
    for i in range(values.size):
        result += values[i]
    return result


@kernel
def kept_edges(source: Array, fused: Array, strength_at_ties: bool, out: Array) -> None:
    """Q_G's preservation at each pixel, times the source's strength."""
    wide_vectors()
    strengths, angles, fused_strengths, fused_angles = source[0], source[1], fused[0], fused[1]
    for i in range(out.size):
        strength, other = strengths[i], fused_strengths[i]
        ratio = min(strength, other) / max(max(strength, other), _TINY)
        ratio = strength if strength_at_ties & (strength == other) else ratio
        agreement = F(1) - abs(angles[i] - fused_angles[i]) * F(2 / np.pi)
        by_strength = _one_plus_exp(F(-15) * (ratio - F(0.5)))
        by_angle = _one_plus_exp(F(-22) * (agreement - F(0.8)))
        out[i] = strength * F(0.9994 * 0.9879) / (by_strength * by_angle)


@kernel
def edge_weights(strengths: Array, out: Array) -> None:
    """N^AB/F's weights. Its Sobel operator is divided by 8."""
    for i in range(out.size):
        strength = strengths[i] * F(1 / 8)
        out[i] = strength * np.sqrt(strength) if strength >= F(2) else F(0.001)


@kernel
def weigh_artefacts(source: Array, fused: Array, strongest: Array, weights: Array) -> None:
    """Multiply by the loss where the fused edge is stronger than every source's, and else by 0."""
    wide_vectors()
    strengths, angles, fused_strengths, fused_angles = source[0], source[1], fused[0], fused[1]
    for i in range(weights.size):
        ratio = min(strengths[i] / max(fused_strengths[i], _TINY), F(1))
        agreement = abs(abs(angles[i] - fused_angles[i]) * F(2 / np.pi) - F(1))
        by_strength = _one_plus_exp(F(-19) * (ratio - F(0.5)))
        by_angle = _one_plus_exp(F(-22) * (agreement - F(0.5)))
        loss = F(1) - np.sqrt(F(0.9999 * 0.9995) / (by_strength * by_angle))
        weights[i] *= loss if fused_strengths[i] > strongest[i] else F(0)
