"""Standing in for pixels that were not recorded."""

import cv2
import numpy as np

from .._core.arrays import Array


def known_pixels(image: Array) -> Array:
    return np.asarray(~np.isnan(np.atleast_3d(image)).any(axis=2))


def without_nan(image: Array) -> Array:
    """Each NaN takes the nearest known pixel's value, which makes no edge. All NaN gives zeros."""
    return filled_from_nearest(image, known_pixels(image))


def filled_from_nearest(image: Array, known: Array) -> Array:
    if known.all():
        return image
    if not known.any():
        return np.zeros_like(image)
    # OpenCV numbers the zero pixels from 1, row by row, and gives each pixel its nearest's number.
    _, nearest = cv2.distanceTransformWithLabels(
        (~known).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(image[known][np.asarray(nearest, np.int32) - 1])


def blanked(image: Array, known: Array) -> Array:
    """A copy of a float image with NaN where it is not ``known``."""
    return np.where(known if image.ndim == 2 else known[..., None], image, np.nan)
