"""Phase congruency at each pixel of a band. Complex values come as pairs of float32."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel
from .wide_vectors import wide_vectors

F = np.float32
U = np.uint64  # an index that needs no test for a negative one
_BIN_SHIFT = 19  # leaves the exponent and four bits: sixteen bins to an octave
_EPSILON = F(1e-4)
_ANGULAR_SIGMA = np.pi / 6 / 1.2


@kernel
def _exp(x: F) -> F:
    """To float32's precision within 80 of zero; unlike ``exp``, it vectorises."""
    twos = np.floor(x * F(1 / np.log(2)) + F(0.5))
    t = x - twos * F(0.693359375) - twos * F(np.log(2) - 0.693359375)  # the first product is exact
    tail = F(1 / 24) + t * (F(1 / 120) + t * (F(1 / 720) + t * F(1 / 5040)))
    series = F(1) + t * (F(1) + t * (F(1 / 2) + t * (F(1 / 6) + t * tail)))
    return F(series * np.int32((np.int32(twos) + 127) << 23).view(F))


@kernel
def angular_spread(direction: Array, angle: float, out: Array) -> None:
    wide_vectors()
    for i in range(out.size):
        turn = abs(direction[i] - F(angle))
        turn = min(turn, F(2 * np.pi) - turn)
        out[i] = _exp(turn * turn * F(-0.5 / _ANGULAR_SIGMA**2))


@kernel
def apply_filter(spectrum: Array, spread: Array, radial: Array, out: Array) -> None:
    wide_vectors()
    for i in range(spread.size):
        gain, even, odd = spread[i] * radial[i], spectrum[U(2 * i)], spectrum[U(2 * i + 1)]
        out[U(2 * i)], out[U(2 * i + 1)] = even * gain, odd * gain


@kernel
def powers(response: Array, out: Array) -> None:
    wide_vectors()
    for i in range(out.size):
        out[i] = (
            response[U(2 * i)] * response[U(2 * i)]
            + response[U(2 * i + 1)] * response[U(2 * i + 1)]
        )


@kernel
def near_median(bits: Array) -> tuple[Array, int]:
    """The few values around the median, and how many are lower. Positive floats sort as bits."""
    counts = np.zeros(1 << (32 - _BIN_SHIFT), np.int64)
    for i in range(bits.size):
        counts[U(bits[i] >> _BIN_SHIFT)] += 1
    first = lower = 0
    while lower + counts[first] <= (bits.size - 1) // 2:
        first, lower = first + 1, lower + counts[first]
    last, count = first, counts[first]
    while lower + count <= bits.size // 2:
        last, count = last + 1, count + counts[last + 1]
    near, found = np.empty(count + 1, np.uint32), 0
    for i in range(bits.size):
        near[U(found)] = bits[i]
        found += 1 if U((bits[i] >> _BIN_SHIFT) - first) <= U(last - first) else 0
    return near[:count], lower


@kernel
def _size(even: F, odd: F) -> F:
    return F(np.sqrt(even * even + odd * odd))


@kernel
def _agreement(even: F, odd: F, mean_even: F, mean_odd: F) -> F:
    return F(even * mean_even + odd * mean_odd - abs(odd * mean_even - even * mean_odd))


@kernel
def weighted_energy(a: Array, b: Array, c: Array, d: Array, noise: float) -> tuple[Array, Array]:
    """Four scales' energy above the noise, weighted by how evenly they respond; their amplitude."""
    wide_vectors()
    energy, amplitude = np.empty(a.size // 2, F), np.empty(a.size // 2, F)
    for i in range(energy.size):
        ea, eb, ec, ed = a[U(2 * i)], b[U(2 * i)], c[U(2 * i)], d[U(2 * i)]
        oa, ob, oc, od = a[U(2 * i + 1)], b[U(2 * i + 1)], c[U(2 * i + 1)], d[U(2 * i + 1)]
        sa, sb, sc, sd = _size(ea, oa), _size(eb, ob), _size(ec, oc), _size(ed, od)
        even, odd, total = ea + eb + ec + ed, oa + ob + oc + od, sa + sb + sc + sd
        agreed = _agreement(ea, oa, even, odd) + _agreement(eb, ob, even, odd)
        agreed += _agreement(ec, oc, even, odd) + _agreement(ed, od, even, odd)
        above = max(agreed / (_size(even, odd) + _EPSILON) - F(noise), F(0))
        width = total / (max(sa, sb, sc, sd) + _EPSILON) * F(1 / 4)
        energy[i], amplitude[i] = above / (F(1) + _exp(F(10) * (F(0.5) - width))), total
    return energy, amplitude


@kernel
def add_moments(
    energy: Array, amplitude: Array, angle: float, xx: Array, yy: Array, xy: Array
) -> None:
    wide_vectors()
    cosine, sine = np.cos(angle), np.sin(angle)
    for i in range(energy.size):
        congruency = energy[i] / max(amplitude[i], F(1e-20))
        squared = congruency * congruency
        xx[i] += squared * F(cosine * cosine / 3)
        yy[i] += squared * F(sine * sine / 3)
        # A quarter of the textbook's cross term, as in the code behind the published scores.
        xy[i] += squared * F(cosine * sine / 6)
