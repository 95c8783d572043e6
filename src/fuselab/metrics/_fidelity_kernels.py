"""Visual information in a strip's windows. Row 0 of the variances is the fused image's."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel, summing_kernel
from .._filters.wide_vectors import wide_vectors

_EPSILON = 1e-10
_RUN = 992  # mantissas are under 2, so the product of this many cannot overflow
_MANTISSA_BITS, _BIAS = 52, 1023


@kernel
def _split(value: float) -> tuple[float, int]:
    """The mantissa and exponent of a positive number; unlike ``frexp``, it vectorises."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits >> _MANTISSA_BITS) - _BIAS
    return float(np.int64(bits - (exponent << _MANTISSA_BITS)).view(np.float64)), int(exponent)


@summing_kernel
def _information(
    gain: Array, variance: Array, fused_variance: Array, noise: float
) -> tuple[float, float]:
    """What reaches the viewer through the fused image, and what would from the source itself.

    Each is a sum of logarithms, taken as one logarithm of a product for each run of windows.
    """
    wide_vectors()
    kept = available = 0.0
    for start in range(0, gain.size, _RUN):
        kept_product = available_product = 1.0
        kept_bits = available_bits = 0
        for i in range(np.uint64(start), np.uint64(min(start + _RUN, gain.size))):
            signal = gain[i] * gain[i] * variance[i]
            distortion = max(fused_variance[i] - signal, _EPSILON)
            mantissa, exponent = _split(1 + signal / (distortion + noise))
            kept_product *= mantissa
            kept_bits += exponent
            mantissa, exponent = _split(1 + variance[i] * (1 / noise))
            available_product *= mantissa
            available_bits += exponent
        kept += kept_bits + np.log2(kept_product)
        available += available_bits + np.log2(available_product)
    return kept * np.log10(2), available * np.log10(2)


@kernel
def information_sums(
    variances: Array, with_fused: Array, noise: float, joint_noise: float
) -> Array:
    """Kept and available information: a row for each source, then one for VIFF's choice of them."""
    wide_vectors()
    count, size = with_fused.shape
    sums = np.empty((count + 1, 2))
    gain, variance = np.empty(size), np.empty(size)
    least_gain, its_variance = np.full(size, 1e300), np.zeros(size)
    fused = variances[0]
    for k in range(count):
        own, covariance = variances[k + 1], with_fused[k]
        for i in range(size):
            slope = max(covariance[i], 0.0) / max(own[i], _EPSILON)
            gain[i] = 0.0 if min(own[i], fused[i]) < _EPSILON else slope
        for i in range(size):
            variance[i] = 0.0 if own[i] < _EPSILON else own[i]
        sums[k, 0], sums[k, 1] = _information(gain, variance, fused, noise)
        for i in range(size):
            g, v, least, chosen = gain[i], variance[i], least_gain[i], its_variance[i]
            its_variance[i] = v if (g < least) | ((g == least) & (v > chosen)) else chosen
            least_gain[i] = min(g, least)
    sums[count, 0], sums[count, 1] = _information(least_gain, its_variance, fused, joint_noise)
    return sums
