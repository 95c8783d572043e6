"""The scales of MS-SSIM, whose first three are MEF-SSIM's."""

import cv2
import numpy as np

from .._core.arrays import Array

EXPONENTS = np.array([0.0448, 0.2856, 0.3001, 0.2363, 0.1333])


def at_scales(images: list[Array], count: int) -> list[list[Array]]:
    """The images at each scale, finest first."""
    scales = [images]
    for _ in range(count - 1):
        scales.append([_halve(image) for image in scales[-1]])
    return scales


def _halve(image: Array) -> Array:
    """An odd side repeats its last pixels. Float32 holds these means of 8-bit values exactly."""
    height, width = image.shape
    even = cv2.copyMakeBorder(image, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    size = ((width + 1) // 2, (height + 1) // 2)
    return cv2.resize(even.astype(np.float32), size, interpolation=cv2.INTER_AREA)
