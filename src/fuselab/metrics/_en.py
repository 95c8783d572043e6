"""Entropy."""

from ._gray import Image, as_gray_image
from ._histograms import plane_entropy


def en(fused: Image, *, data_range: float | None = None) -> float:
    """Entropy: ``-sum p log2 p`` over the 256 gray levels (the TBC paper's Eq. 1).

    From 0 to 8 bits; higher is taken as better, though noise raises it too.

    Args:
        fused: The image to score.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> en(np.array([[0, 0], [255, 255]], np.uint8))
        1.0

    References:
        "TBC: a target-background contrast metric for low-altitude infrared and visible image
        fusion", arXiv 2512.15211.
    """
    return plane_entropy(as_gray_image(fused, "the fused image", data_range))
