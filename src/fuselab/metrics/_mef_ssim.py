"""One scale of MEF-SSIM (Ma, Zeng and Wang, IEEE Transactions on Image Processing 24, 2015).

Each window is compared with an ideal patch: a weighted sum of the sources' structures, at the
strongest source's contrast. The patch is linear in the sources, so its moments follow from theirs
and it is never built.
"""

from itertools import combinations

import numpy as np

from .._core.arrays import Array
from .._filters.windows import Moments, box, gaussian, moments, positions, sum_over_strips
from ._statistics import FLAT

_SIDE = 11
_CONSTANT = (0.03 * 255) ** 2
_EPSILON = float(np.finfo(float).eps)


def mef_ssim(images: list[Array]) -> float:
    """Of the first image, against the rest."""
    square, bell = box(_SIDE), gaussian(_SIDE, 1.5)

    def strip(rows: slice) -> float:
        mix = _ideal_mix(moments(images, rows, square, between=True))
        local = moments(images, rows, bell, between=True)
        covariance = np.sum(mix * local.with_first, axis=0)
        variances = _variance_of_sum(mix, local) + local.variance[0]
        return float(np.sum((2 * covariance + _CONSTANT) / (variances + _CONSTANT)))

    return float(sum_over_strips(strip, len(images[0]) - _SIDE + 1) / positions(images[0], bell))


def _ideal_mix(local: Moments) -> Array:
    """Each source's coefficient in each window's ideal patch."""
    textured = local.variance[1:] > FLAT
    lengths = _SIDE * np.sqrt(local.variance[1:] * textured)
    together = _SIDE * np.sqrt(_variance_of_sum(textured.astype(float), local))
    consistency = np.minimum((together + _EPSILON) / (lengths.sum(axis=0) + _EPSILON), 1 - _EPSILON)
    contrasts = lengths + 0.001
    weights = (contrasts / _SIDE) ** np.minimum(np.tan(np.pi / 2 * consistency), 10) + _EPSILON
    mix = textured * weights / weights.sum(axis=0) / contrasts
    length = _SIDE * np.sqrt(_variance_of_sum(mix, local))
    # Sources that cancel leave only rounding, which must not be enlarged into structure.
    return np.asarray(mix * contrasts.max(axis=0) / np.where(length > 1e-5, length, np.inf))


def _variance_of_sum(mix: Array, local: Moments) -> Array:
    total = np.sum(mix * mix * local.variance[1:], axis=0)
    for (first, second), covariance in zip(combinations(mix, 2), local.between, strict=True):
        total += 2 * first * second * covariance
    return np.asarray(np.maximum(total, 0))
