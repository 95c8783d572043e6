"""The histograms and entropies that the information metrics share."""

import numpy as np

from .._core.arrays import Array
from .._native.metrics import count_levels, count_pairs
from ._gray import GrayImage


def histogram(plane: GrayImage) -> Array:
    return plane.shared("histogram", lambda: count_levels(plane.levels.ravel()))


def joint_histogram(first: GrayImage, second: GrayImage) -> Array:
    return count_pairs(first.levels.ravel(), second.levels.ravel())


def entropy(counts: Array) -> float:
    """In bits."""
    seen = counts[counts > 0]
    shares = seen / seen.sum()
    return float(0.0 - np.sum(shares * np.log2(shares)))


def plane_entropy(plane: GrayImage) -> float:
    return plane.shared("entropy", lambda: entropy(histogram(plane)))


def mutual_information(fused: GrayImage, other: GrayImage) -> float:
    """In bits."""
    joint = fused.shared(("joint entropy", other), lambda: entropy(joint_histogram(fused, other)))
    return max(0.0, plane_entropy(fused) + plane_entropy(other) - joint)
