"""The guided filter (He, Sun and Tang, 2010), with a gray or a colour guide."""

from collections.abc import Callable

import cv2
import numpy as np

from .._core.arrays import Array
from .._core.work import for_each, spans

_LEAST_ROWS = 260


def guided_filter(guide: Array, values: Array, radius: int, epsilon: float) -> Array:
    """Fit ``values`` as a linear function of the guide in each window, and average the fits.

    Windows stop at the image's edge. The sums are float64, since ``epsilon`` may be tiny, and run
    in bands of rows to keep memory low.
    """
    radius = min(radius, max(values.shape))
    out = np.empty(values.shape, np.float32)

    def filter_band(rows: slice) -> None:
        top = max(rows.start - 2 * radius, 0)
        near = slice(top, rows.stop + 2 * radius)
        channels = [plane.astype(float) for plane in np.atleast_3d(guide[near]).transpose(2, 0, 1)]
        fitted = _filter(channels, values[near].astype(float), radius, epsilon)
        out[rows] = fitted[rows.start - top : rows.stop - top]

    for_each(filter_band, spans(len(values), max(_LEAST_ROWS, 12 * radius)))
    return out


def _filter(guide: list[Array], values: Array, radius: int, epsilon: float) -> Array:
    mean = _window_mean(values.shape, radius)
    centres, level = [mean(plane) for plane in guide], mean(values)
    shared = [mean(g * values) - c * level for g, c in zip(guide, centres, strict=True)]
    covariances = [
        mean(guide[i] * guide[j]) - centres[i] * centres[j] + epsilon * (i == j)
        for i in range(len(guide))
        for j in range(i, len(guide))
    ]
    slopes = [shared[0] / covariances[0]] if len(guide) == 1 else _solve(covariances, shared)
    fitted = mean(level - sum(slope * c for slope, c in zip(slopes, centres, strict=True)))
    for slope, plane in zip(slopes, guide, strict=True):
        fitted += mean(slope) * plane
    return fitted


def _window_mean(size: tuple[int, ...], radius: int) -> Callable[[Array], Array]:
    def total(plane: Array) -> Array:
        side = 2 * radius + 1
        return cv2.boxFilter(plane, -1, (side, side), None, (-1, -1), False, cv2.BORDER_CONSTANT)

    share = 1 / total(np.ones(size))
    return lambda plane: np.multiply(sums := total(plane), share, out=sums)


def _solve(upper: list[Array], right: list[Array]) -> list[Array]:
    """A symmetric 3x3 system at each pixel, which is definite and so needs no pivoting."""
    a, b, c, d, e, f = upper
    x, y, z = right
    d, e, f, y, z = d - b * b / a, e - b * c / a, f - c * c / a, y - b * x / a, z - c * x / a
    z = (z - e * y / d) / (f - e * e / d)
    y = (y - e * z) / d
    return [(x - b * y - c * z) / a, y, z]
