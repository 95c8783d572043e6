"""The cross, or joint, bilateral filter (Petschnigg and others, 2004; Eisemann and Durand)."""

from itertools import product

import cv2
import numpy as np

from .._core.arrays import Array
from .planes import in_bands

_LEAST_EXPONENT = -60  # such a weight is as good as 0, and smaller ones are slow subnormal numbers


def cross_bilateral(
    image: Array, guide: Array, radius: int, sigma_space: float, sigma_range: float
) -> Array:
    """Average each square window, weighted by nearness and by likeness in ``guide``.

    Both images are gray and float32. Edges are mirrored.
    """
    padded, padded_guide = (np.pad(plane, radius, mode="reflect") for plane in (image, guide))
    filtered = np.empty_like(image)

    def filter_band(rows: slice) -> None:
        centre = image[rows]
        change, total = np.zeros_like(centre), np.zeros_like(centre)
        for y, x in product(range(2 * radius + 1), repeat=2):
            neighbour = np.s_[rows.start + y : rows.stop + y, x : x + image.shape[1]]
            exponent = padded_guide[neighbour] - guide[rows]
            exponent *= exponent
            exponent *= -0.5 / sigma_range**2
            exponent -= 0.5 * ((y - radius) ** 2 + (x - radius) ** 2) / sigma_space**2
            weight = cv2.exp(exponent.clip(_LEAST_EXPONENT, 0, out=exponent))
            total += weight
            # Summing differences leaves a flat region exactly as it was.
            cv2.accumulateProduct(weight, padded[neighbour] - centre, change)
        filtered[rows] = centre + change / total

    in_bands(filter_band, image.shape)
    return filtered
