"""The sum of the correlations of differences."""

import math
from collections.abc import Sequence

from .._native.metrics import FLAT
from ._gray import Image, as_gray_images, check_two_sources, undefined
from ._statistics import covariance, difference_variance, variance


def scd(fused: Image, sources: Sequence[Image], *, data_range: float | None = None) -> float:
    """SCD: ``r(F - B, A) + r(F - A, B)``, with Pearson's ``r``, for exactly two sources.

    From -2 to 2; higher is better. It is NaN if a source is flat, or if the fused image is a source
    plus a constant.

    Args:
        fused: The image to score.
        sources: The two images that it was fused from.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> a, b, unrelated = np.random.default_rng(0).random((3, 64, 64))
        >>> scd((a + b) / 2, [a, b]) > scd(unrelated, [a, b])
        True

    References:
        V. Aslantas and E. Bendes, "A new image quality metric for image fusion: the sum of the
        correlations of differences", AEU International Journal of Electronics and Communications 69
        (2015).
    """
    result, planes = as_gray_images(fused, sources, data_range)
    check_two_sources("scd", len(planes))
    between, total = covariance(*planes), 0.0
    for source, other in (planes, planes[::-1]):
        if variance(source) < FLAT:
            return undefined("scd", f"{source.name} is flat")
        spread = difference_variance(result, other)
        if spread < FLAT:
            return undefined("scd", f"{result.name} adds nothing to {other.name}")
        total += (covariance(result, source) - between) / math.sqrt(spread * variance(source))
    return total
