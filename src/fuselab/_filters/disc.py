"""The blur of an ideal lens."""

import math

import numpy as np

from .._core.arrays import Array

_SUBSAMPLES = 8


def disc(radius: float) -> Array:
    """The circle of confusion, with each pixel weighted by the area of it that is covered."""
    side = 2 * math.ceil(radius - 0.5) + 1
    if side == 1:
        return np.ones((1, 1), np.float32)
    offsets = (np.arange(side * _SUBSAMPLES) + 0.5) / _SUBSAMPLES - side / 2
    inside = np.hypot(*np.meshgrid(offsets, offsets)) <= radius
    area = inside.reshape(side, _SUBSAMPLES, side, _SUBSAMPLES).sum(axis=(1, 3))
    return np.asarray(area / area.sum(), np.float32)
