"""Spatial frequency."""

import math
from typing import Literal

from .._core.options import check_choice
from ._gray import Image, as_gray_image
from ._statistics import squared_distance


def sf(
    fused: Image,
    *,
    divisor: Literal["pixels", "differences"] = "pixels",
    data_range: float | None = None,
) -> float:
    """Spatial frequency: ``sqrt(sum(dx^2) / n + sum(dy^2) / n)``, between neighbours on 0..255.

    ``n`` is the number of ``pixels``, or each sum's own number of ``differences``.

    From 0 to 361; higher is taken as better, though noise raises it too.

    Args:
        fused: The image to score.
        divisor: What the sum is divided by.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> sf(np.array([[0, 10], [0, 10]], np.uint8), divisor="differences")
        10.0

    References:
        A. M. Eskicioglu and P. S. Fisher, "Image quality measures and their performance", IEEE
        Transactions on Communications 43 (1995).
    """
    check_choice(divisor, ("pixels", "differences"), "divisor")
    pixels = as_gray_image(fused, "the fused image", data_range).pixels
    total = 0.0
    for first, second in ((pixels[:, 1:], pixels[:, :-1]), (pixels[1:], pixels[:-1])):
        if first.size:
            count = pixels.size if divisor == "pixels" else first.size
            total += squared_distance(first, second) / count
    return math.sqrt(total)
