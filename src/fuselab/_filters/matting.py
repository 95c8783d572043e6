"""Closed-form matting (Levin, Lischinski and Weiss, IEEE TPAMI 30(2), 2008)."""

from typing import Any

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._core.arrays import Array
from .._core.work import serial_blas

_EPSILON = 1e-7
_WINDOW = 3
_MOST_SOLVED = 256 * 256


def matte(image: Array, foreground: Array, background: Array) -> Array:
    """Alpha in 0..1, for a gray or colour image on 0..1 and two masks that do not overlap.

    Alpha is 1 on the foreground and 0 on the background. Elsewhere it is as near as can be to a
    linear function of the colour in each 3x3 window, or one half if nothing is known. A large
    image is solved at half size and those functions are enlarged, so the cost is linear in pixels.
    """
    known = foreground | background
    if known.all() or not known.any():
        return np.where(known, foreground, np.float32(0.5))
    if known.size <= _MOST_SOLVED:
        alpha = _solve(image, foreground, known)
    else:
        small, front, back = _halve(image), _halve(foreground), _halve(background)
        coarse = matte(small, front > back, back > front)  # thin marks must survive
        alpha = _enlarge(coarse, small, image)
    return np.where(known, foreground, alpha.clip(0, 1))


def _halve(image: Array) -> Array:
    size = (image.shape[1] + 1) // 2, (image.shape[0] + 1) // 2
    return cv2.resize(image.astype(np.float32, copy=False), size, interpolation=cv2.INTER_AREA)


def _enlarge(alpha: Array, small: Array, image: Array) -> Array:
    """Fit alpha to the colours in each window of the small image, and apply that to the large."""

    def mean(values: Array) -> Array:
        planes = values.reshape(*alpha.shape, -1)
        return np.reshape(cv2.blur(planes, (_WINDOW, _WINDOW)), values.shape)

    def enlarged(plane: Array) -> Array:
        return cv2.resize(mean(plane).astype(np.float32), image.shape[1::-1])

    colour, target = np.atleast_3d(small)[..., None].astype(np.float64), alpha[..., None, None]
    centre, level = mean(colour), mean(target.astype(np.float64))
    covariance = mean(colour * colour.mT)
    covariance -= centre * centre.mT
    covariance += _EPSILON / _WINDOW**2 * np.eye(colour.shape[2])
    slopes = np.linalg.solve(covariance, mean(colour * target) - centre * level)
    fitted = enlarged((level - slopes.mT @ centre)[..., 0, 0])
    for channel in range(colour.shape[2]):
        fitted += enlarged(slopes[..., channel, 0]) * np.atleast_3d(image)[..., channel]
    return fitted


def _solve(image: Array, foreground: Array, known: Array) -> Array:
    """Minimise ``alpha @ L @ alpha`` over the unknown pixels."""
    from scipy.sparse.linalg import splu

    alpha, unknown = foreground.astype(np.float32).ravel(), np.flatnonzero(~known)
    with serial_blas():
        rows = _laplacian(image, ~known)[unknown]
        factors = splu(
            rows[:, unknown].tocsc(),
            permc_spec="MMD_AT_PLUS_A",
            diag_pivot_thresh=0,  # the system is positive definite, and pivoting would fill it in
            options={"SymmetricMode": True},
        )
        alpha[unknown] = factors.solve(-(rows @ alpha))
    return alpha.reshape(known.shape)


def _laplacian(image: Array, needed: Array) -> Any:
    """The sparse matting Laplacian, summed over the windows that hold a ``needed`` pixel."""
    from scipy.sparse import coo_array

    height, width = needed.shape
    shape = min(_WINDOW, height), min(_WINDOW, width)
    area = shape[0] * shape[1]
    numbers = np.arange(needed.size, dtype=np.int32).reshape(needed.shape)
    windows = sliding_window_view(numbers, shape).reshape(-1, area)
    windows = windows[needed.ravel()[windows].any(1)]
    colours = image.reshape(needed.size, -1)[windows].astype(np.float64)
    colours -= colours.mean(1, keepdims=True)
    scatter = colours.mT @ colours + _EPSILON * np.eye(colours.shape[2])
    entries = np.eye(area) - 1 / area - colours @ np.linalg.solve(scatter, colours.mT)
    places = np.repeat(windows, area, axis=1).ravel(), np.tile(windows, area).ravel()
    return coo_array((entries.ravel(), places), shape=(needed.size, needed.size)).tocsr()
