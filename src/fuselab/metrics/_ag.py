"""Average gradient."""

import math
from typing import Literal

import cv2
import numpy as np

from .._core.options import check_choice
from .._native.metrics import magnitude
from ._gray import Image, as_gray_image, too_small

_STENCILS = {"forward": (0, -1, 1), "central": (-0.5, 0, 0.5)}


def ag(
    fused: Image,
    *,
    differences: Literal["forward", "central"] = "forward",
    divisor: Literal["pixels", "cells"] = "pixels",
    data_range: float | None = None,
) -> float:
    """Average gradient: the mean of ``sqrt((dx^2 + dy^2) / 2)`` (the TBC paper's Eq. 2).

    ``dx`` and ``dy`` are forward differences on 0..255, and zero in the last column and row; or
    ``central`` ones, which are one-sided at the edges. The sum is divided by the ``H W`` pixels, or
    by the ``(H - 1)(W - 1)`` ``cells`` between them.

    From 0 to 255; higher is taken as better, though noise raises it too.

    Args:
        fused: The image to score.
        differences: How the gradient is taken.
        divisor: What the sum is divided by.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> round(ag(np.array([[0, 10], [0, 10]], np.uint8)), 3)
        3.536

    References:
        "TBC: a target-background contrast metric for low-altitude infrared and visible image
        fusion", arXiv 2512.15211.
    """
    check_choice(differences, _STENCILS, "kind of differences")
    check_choice(divisor, ("pixels", "cells"), "divisor")
    plane = as_gray_image(fused, "the fused image", data_range)
    if divisor == "cells" and too_small("ag", plane, 2):
        return math.nan
    values, stencil = (
        plane.pixels.astype(np.float32),
        np.array([_STENCILS[differences]], np.float32),
    )
    dx, dy = (
        cv2.filter2D(values, -1, k, borderType=cv2.BORDER_REPLICATE) for k in (stencil, stencil.T)
    )
    if differences == "central":
        dx[:, [0, -1]] *= 2
        dy[[0, -1]] *= 2
    count = math.prod(side - (divisor == "cells") for side in values.shape)
    return float(magnitude(dx, dy).sum(dtype=np.float64) / math.sqrt(2) / count)
