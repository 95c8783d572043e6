"""Sums of structural similarity over a strip's windows. Row 0 of the moments is the fused image."""

import numpy as np

from .._core.arrays import Array
from .._core.jit import kernel, summing_kernel
from .._filters.wide_vectors import wide_vectors
from ._statistics import FLAT

_PIELLA_CONSTANT = (1e-6 * 255) ** 2
_YANG_CONSTANT = 2e-16
_ZHAO_CONSTANT = 1e-4


@kernel
def _index(mean: float, other: float, variances: float, covariance: float, c: float) -> float:
    """SSIM with a vanishing constant, where rounding must not decide a flat window's structure."""
    flat = variances < FLAT
    above, below = (1.0 if flat else 2 * covariance + c), (1.0 if flat else variances + c)
    return (2 * mean * other + c) * above / ((mean * mean + other * other + c) * below)


@summing_kernel
def ssim_sums(mean: Array, variance: Array, with_fused: Array, c1: float, c2: float) -> Array:
    """For each reference: the sum of SSIM, and that of its contrast and structure terms alone."""
    wide_vectors()
    sums = np.empty((len(with_fused), 2))
    for k in range(len(with_fused)):
        whole = partial = 0.0
        for i in range(mean.shape[1]):
            f, s = mean[0, i], mean[k + 1, i]
            structure = (2 * with_fused[k, i] + c2) / (variance[0, i] + variance[k + 1, i] + c2)
            partial += structure
            whole += structure * (2 * f * s + c1) / (f * f + s * s + c1)
        sums[k, 0], sums[k, 1] = whole, partial
    return sums


@summing_kernel
def piella_sums(mean: Array, variance: Array, with_fused: Array) -> tuple[float, float]:
    """The sum of the windows' weighted qualities, and that of their weights."""
    wide_vectors()
    count, size = with_fused.shape
    salience, largest, mixed = np.zeros(size), np.zeros(size), np.zeros(size)
    for k in range(count):
        for i in range(size):
            largest[i] = max(largest[i], variance[k + 1, i])
    for k in range(count):
        for i in range(size):
            own = variance[k + 1, i]
            share = 0.5 if largest[i] < FLAT else own
            salience[i] += share
            mixed[i] += share * _index(
                mean[0, i], mean[k + 1, i], variance[0, i] + own, with_fused[k, i], _PIELLA_CONSTANT
            )
    quality = weights = 0.0
    for i in range(size):
        weight = 0.5 if largest[i] < FLAT else largest[i]
        quality += weight * mixed[i] / salience[i]
        weights += weight
    return quality, weights


@summing_kernel
def keep_best_correlation(variance: Array, covariance: Array, salient: Array, best: Array) -> float:
    """Raise ``best`` to the correlation, which is 0 where not salient, and give its sum."""
    wide_vectors()
    total = 0.0
    for i in range(best.size):
        spread = np.sqrt(abs(variance[0, i] * variance[1, i]))
        correlation = (covariance[i] + _ZHAO_CONSTANT) / (spread + _ZHAO_CONSTANT)
        value = max(best[i], np.float32(correlation if salient[i] else 0.0))
        best[i] = value
        total += float(value)
    return total


@summing_kernel
def yang_sum(mean: Array, variance: Array, with_fused: Array, between: Array) -> float:
    wide_vectors()
    total = 0.0
    for i in range(mean.shape[1]):
        f, a, b = mean[0, i], mean[1, i], mean[2, i]
        vf, va, vb = variance[0, i], variance[1, i], variance[2, i]
        first = _index(a, f, va + vf, with_fused[0, i], _YANG_CONSTANT)
        second = _index(b, f, vb + vf, with_fused[1, i], _YANG_CONSTANT)
        share = 0.5 if va + vb < FLAT else va / (va + vb)
        alike = _index(a, b, va + vb, between[0, i], _YANG_CONSTANT) >= 0.75
        total += share * first + (1 - share) * second if alike else max(first, second)
    return total
