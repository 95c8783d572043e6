"""Piella and Heijmans's edge-dependent fusion quality."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from .._core.arrays import Array
from .._native.metrics import magnitude
from ._gray import GrayImage, Image, as_gray_images, map_images, too_small
from ._qw import WINDOW, qw, weighted_quality

_SLOPE, _LEVEL = np.array([-1, 0, 1], np.float32), np.ones(3, np.float32)


def qe(fused: Image, sources: Sequence[Image], *, data_range: float | None = None) -> float:
    """Q_E: ``qw(images) * qw(their edge images)``, for any number of sources.

    An edge image is the size of the Prewitt gradient, with zeros past the borders. The paper's
    exponent on the second factor is 1.

    From -1 to 1; higher is better.

    Args:
        fused: The image to score.
        sources: The images that it was fused from.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> a, b, unrelated = np.random.default_rng(0).random((3, 64, 64))
        >>> qe((a + b) / 2, [a, b]) > qe(unrelated, [a, b])
        True

    References:
        G. Piella and H. Heijmans, "A new quality metric for image fusion", ICIP (2003).
    """
    result, planes = as_gray_images(fused, sources, data_range)
    if too_small("qe", result, WINDOW):
        return math.nan
    edge_images = list(map_images("qe", _prewitt, result, [result, *planes]))
    return qw(result, planes) * weighted_quality(edge_images)


def _prewitt(plane: GrayImage) -> Array:
    values = plane.pixels.astype(np.float32)
    dx = cv2.sepFilter2D(values, -1, _SLOPE, _LEVEL, borderType=cv2.BORDER_CONSTANT)
    dy = cv2.sepFilter2D(values, -1, _LEVEL, _SLOPE, borderType=cv2.BORDER_CONSTANT)
    return magnitude(dx, dy)
