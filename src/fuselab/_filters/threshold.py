"""Choosing a threshold by the contrast of the outline that it draws, after Köhler (1981)."""

import cv2
import numpy as np

from .._core.arrays import Array

_LEVELS = 256
_REACH = 3  # pixels between the two sides of an edge, which optics blur
_LARGEST_SHARE = 0.35
_SPECK = 0.06  # outlines shorter than this share of the image's side are discounted


def sharpest_threshold(values: Array) -> float:
    """The level whose outline is the most distinct, however little or much lies above it.

    That is the level where pixels on its two sides differ most, on average. Only levels that leave
    most of the image below are tried.
    """
    mended = cv2.medianBlur(np.asarray(values - np.float64(values.flat[0]), np.float32), 3)
    lowest, highest = np.quantile(mended, 1 - _LARGEST_SHARE), mended.max()
    if highest == lowest:  # specks alone, or nothing
        return float(values.max())
    step = (highest - lowest) / _LEVELS
    levels = np.rint((mended - lowest) / step).clip(-_LEVELS).astype(np.int16) + _LEVELS
    heights, edges = np.zeros((2, 2 * _LEVELS + 1))
    for plane in levels, levels.T:
        ahead, behind = plane[_REACH:].ravel(), plane[:-_REACH].ravel()
        low, high = np.minimum(ahead, behind), np.maximum(ahead, behind)
        edges += _spanning(low, high, None)
        heights += _spanning(low, high, high - low)
    contrast = (heights / (edges + 2 * _REACH * _SPECK * np.sqrt(values.size)))[_LEVELS:-1]
    tied = np.flatnonzero(contrast == contrast.max())
    return float(values.flat[0] + np.float64(lowest + (tied[len(tied) // 2] + 0.5) * step))


def _spanning(low: Array, high: Array, weights: Array | None) -> Array:
    """For each level, the summed weight of the pairs that it separates."""
    starts, ends = (np.bincount(side, weights, 2 * _LEVELS + 1) for side in (low, high))
    return np.asarray(np.cumsum(starts - ends))
