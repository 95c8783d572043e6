"""The whole-image means, variances and distances that several metrics share.

OpenCV only adds whole numbers here, because the order of its sums depends on its threads.
"""

import cv2
import numpy as np

from .._core.arrays import Array
from ._gray import GrayImage


def mean_and_variance(plane: GrayImage) -> tuple[float, float]:
    def compute() -> tuple[float, float]:
        pixels, count = plane.pixels, plane.pixels.size
        if pixels.dtype.kind == "f":
            return float(pixels.mean()), float(pixels.var())
        total, squares = (round(cv2.norm(pixels, kind)) for kind in (cv2.NORM_L1, cv2.NORM_L2SQR))
        return total / count, (count * squares - total**2) / count**2

    return plane.shared("mean and variance", compute)


def variance(plane: GrayImage) -> float:
    return mean_and_variance(plane)[1]


def squared_distance(first: Array, second: Array) -> float:
    if first.dtype == second.dtype == np.uint8:
        return round(cv2.norm(first, second, cv2.NORM_L2SQR))
    return float(np.square(first - second).sum())


def mean_squared_error(fused: GrayImage, other: GrayImage) -> float:
    def compute() -> float:
        return squared_distance(fused.pixels, other.pixels) / fused.pixels.size

    return fused.shared(("squared error", other), compute)


def difference_variance(fused: GrayImage, other: GrayImage) -> float:
    offset = mean_and_variance(fused)[0] - mean_and_variance(other)[0]
    return mean_squared_error(fused, other) - offset**2


def covariance(fused: GrayImage, other: GrayImage) -> float:
    return (variance(fused) + variance(other) - difference_variance(fused, other)) / 2
