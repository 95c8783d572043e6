"""Root mean squared error."""

import math
from collections.abc import Sequence
from statistics import fmean

from ._gray import Image, as_gray_images
from ._statistics import mean_squared_error


def rmse(
    fused: Image,
    references: Sequence[Image],
    *,
    root_first: bool = False,
    data_range: float | None = None,
) -> float:
    """RMSE: ``sqrt(mean((fused - reference)^2))`` on 0..255, over all pixels of all references.

    The references are any number of sources, or ``[truth]``. With ``root_first`` it is the mean
    over the references of ``sqrt(sum((fused - reference)^2)) / (H W)``, which shrinks as images
    grow.

    From 0 to 255; lower is better.

    Args:
        fused: The image to score.
        references: Its sources, or ``[truth]``.
        root_first: Take the root before dividing by the size.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> rmse(np.full((2, 2), 13, np.uint8), [np.full((2, 2), 10, np.uint8)])
        3.0

    References:
        P. Jagalingam and A. V. Hegde, "A review of quality metrics for fused image", Aquatic
        Procedia 4 (2015).
    """
    result, planes = as_gray_images(fused, references, data_range)
    errors = [mean_squared_error(result, plane) for plane in planes]
    if root_first:
        return fmean(math.sqrt(error / result.pixels.size) for error in errors)
    return math.sqrt(fmean(errors))
