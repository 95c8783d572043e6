"""Edge intensity."""

import cv2
import numpy as np

from .._native.metrics import magnitude
from ._gradients import sobel
from ._gray import Image, as_gray_image


def ei(fused: Image, *, data_range: float | None = None) -> float:
    """Edge intensity: the mean of ``sqrt(sx^2 + sy^2)``, the Sobel responses on 0..255.

    The border pixels are repeated outward. From 0 to 1141; higher is taken as better, though noise
    raises it too.

    Args:
        fused: The image to score.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> ei(np.array([[0, 10], [0, 10]], np.uint8))
        40.0

    References:
        B. Rajalingam and R. Priya, "Hybrid multimodality medical image fusion technique for feature
        enhancement in medical diagnosis", International Journal of Engineering Science Invention
        (2018).
    """
    pixels = as_gray_image(fused, "the fused image", data_range).pixels
    dx, dy = sobel(pixels, slice(0, len(pixels)), cv2.BORDER_REPLICATE)
    return float(magnitude(dx, dy).mean(dtype=np.float64))
