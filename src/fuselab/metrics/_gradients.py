"""Sobel responses, a strip of rows at a time."""

import cv2
import numpy as np

from .._core.arrays import Array
from .._native.metrics import polar
from ._gray import ROUNDING_ERROR


def sobel(pixels: Array, rows: slice, border: int) -> tuple[Array, Array]:
    """The horizontal and vertical responses in ``rows``. ``border`` is OpenCV's."""
    top = max(rows.start - 1, 0)
    strip, inner = pixels[top : rows.stop + 1], slice(rows.start - top, rows.stop - top)
    depth = cv2.CV_16S if pixels.dtype == np.uint8 else cv2.CV_64F
    dx = cv2.Sobel(strip, depth, 1, 0, borderType=border)
    dy = cv2.Sobel(strip, depth, 0, 1, borderType=border)
    return dx[inner], dy[inner]


def edges(pixels: Array, rows: slice, border: int, *, signed: bool) -> Array:
    """Two rows: each pixel's Sobel strength, and its angle ``arctan(dy / dx)``.

    Where ``dx`` is zero the angle is ``pi / 2`` times the sign of ``dy`` if ``signed``, and else
    ``-pi / 2``.
    """
    dx, dy = sobel(pixels, rows, border)
    return polar(dx.ravel(), dy.ravel(), signed, ROUNDING_ERROR)
