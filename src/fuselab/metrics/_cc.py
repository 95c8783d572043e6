"""Correlation coefficient."""

import math
from collections.abc import Sequence

from .._native.metrics import FLAT
from ._gray import Image, as_gray_images, undefined
from ._statistics import covariance, variance


def cc(fused: Image, sources: Sequence[Image], *, data_range: float | None = None) -> float:
    """CC: ``cov(source, fused) / (sd(source) sd(fused))``, averaged over any number of sources.

    From -1 to 1; higher is better. It is NaN if an image is flat. This is Pearson's coefficient.

    Args:
        fused: The image to score.
        sources: The images that it was fused from.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> a, b, unrelated = np.random.default_rng(0).random((3, 64, 64))
        >>> cc((a + b) / 2, [a, b]) > cc(unrelated, [a, b])
        True

    References:
        J. Ma, Y. Ma and C. Li, "Infrared and visible image fusion methods and applications: a
        survey", Information Fusion 45 (2019).
    """
    result, planes = as_gray_images(fused, sources, data_range)
    for plane in (result, *planes):
        if variance(plane) < FLAT:
            return undefined("cc", f"{plane.name} is flat")
    return sum(
        covariance(result, plane) / math.sqrt(variance(result) * variance(plane))
        for plane in planes
    ) / len(planes)
