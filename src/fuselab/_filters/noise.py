"""Measuring and fading the noise of a single plane."""

import math

import cv2
import numpy as np

from .._core.arrays import Array
from .._core.work import serial_blas

_BLOCK = 10
_MOST_BLOCKS = 20  # along each side
_QUIET = 0.25  # this share of an image is taken to hold no fine texture
_QUIET_OF_NOISE = 0.89  # that quantile of the blocks, where all hold noise of sigma 1 alone
_BAND_VARIANCES = (0.89, 0.055, 0.0105)  # of white noise, in the first Laplacian bands
_CAUTION = 2.0  # a band is emptied where its energy is under this many times the noise's
_WINDOW = (5, 5)
_PATCH = 5
_MOST_PATCHES = 4096


def noise_level(plane: Array) -> float:
    """The sigma of white noise, from the second differences of the quietest blocks.

    Differencing along both axes cancels ramps and straight edges (Immerkaer, 1996).
    """
    if min(plane.shape) < _BLOCK:
        return 0.0
    tops, lefts = (
        np.linspace(0, length - _BLOCK, min(_MOST_BLOCKS, length // _BLOCK), dtype=int)
        for length in plane.shape
    )
    windows = np.lib.stride_tricks.sliding_window_view(plane, (_BLOCK, _BLOCK))
    blocks = windows[tops[:, None], lefts].reshape(-1, _BLOCK).astype(np.float32)
    second = np.array([1, -2, 1], np.float32)
    residue = cv2.sepFilter2D(blocks, -1, second, second).reshape(-1, _BLOCK, _BLOCK)[:, 1:-1, 1:-1]
    levels = np.sqrt(np.einsum("byx,byx->b", residue, residue) / residue[0].size) / 6
    # Clipped and painted areas have no noise, and say nothing of the rest.
    varied = levels[levels > 0]
    enough = len(varied) > _QUIET * len(levels)
    return float(np.quantile(varied, _QUIET)) / _QUIET_OF_NOISE if enough else 0.0


def noise_floor(plane: Array, region: Array) -> float:
    """The sigma of white noise within a region, however textured that is; 0 if it is too small.

    Texture, even a fine and regular one, leaves some direction among small patches nearly unused,
    while white noise fills all alike. So the patches' least variance is the noise's.
    """
    square = np.ones((_PATCH, _PATCH), np.uint8)
    whole = cv2.erode(region.view(np.uint8), square, anchor=(0, 0), borderValue=(0,))
    corners = np.flatnonzero(whole.view(bool))
    if len(corners) < 4 * square.size:
        return 0.0
    tops, lefts = np.divmod(corners[:: -(-len(corners) // _MOST_PATCHES)], plane.shape[1])
    patches = np.lib.stride_tricks.sliding_window_view(plane, square.shape)[tops, lefts]
    with serial_blas():
        least = np.linalg.eigvalsh(np.cov(patches.reshape(len(tops), -1), rowvar=False))[0]
    # Of many sample variances the least is too small, by Marchenko and Pastur's factor.
    return math.sqrt(max(least, 0)) / (1 - math.sqrt(square.size / len(tops)))


def fade_noise(plane: Array, sigma: float, band: int = 0) -> Array:
    """A local Wiener filter in the fine Laplacian bands of a float32 plane."""
    if sigma <= 0 or band == len(_BAND_VARIANCES):
        return plane
    size = plane.shape[::-1]
    coarse = cv2.pyrDown(plane)
    detail = plane - cv2.pyrUp(coarse, dstsize=size)
    noise = np.float32(max(_CAUTION * _BAND_VARIANCES[band] * sigma**2, 1e-12))
    kept = cv2.blur(np.square(detail), _WINDOW)
    np.divide(noise, np.maximum(kept, noise, out=kept), out=kept)
    detail *= np.subtract(1, kept, out=kept)
    smooth = cv2.pyrUp(fade_noise(coarse, sigma, band + 1), dstsize=size)
    return np.asarray(np.add(detail, smooth, out=detail))
