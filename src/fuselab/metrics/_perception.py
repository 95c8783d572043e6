"""The stretched images and their spectra, which the two models of human vision share."""

import cv2
import numpy as np

from .._core.arrays import Array
from .._filters.windows import is_large
from ._gray import LEVELS, GrayImage


def stretched(plane: GrayImage) -> Array:
    """Whole levels from 0 at the image's minimum to 255 at its maximum; black if it is flat."""

    def compute() -> Array:
        low, high = float(plane.pixels.min()), float(plane.pixels.max())
        whole = plane.pixels.dtype == np.uint8
        values = np.clip(np.arange(LEVELS), low, high) if whole else plane.pixels
        levels = np.floor((values - low) / (high - low or 1) * 255 + 0.5).astype(np.uint8)
        return np.asarray(cv2.LUT(plane.pixels, levels) if whole else levels)

    return compute() if is_large(plane.pixels.shape) else plane.shared("stretched", compute)


def spectrum(plane: GrayImage) -> Array:
    """The half of the stretched image's Fourier transform that a real image needs."""
    from scipy import fft

    def compute() -> Array:
        return np.asarray(
            fft.fft(fft.rfft(stretched(plane).astype(np.float32)), axis=0, overwrite_x=True)
        )

    return compute() if is_large(plane.pixels.shape) else plane.shared("spectrum", compute)


def from_spectrum(half: Array, shape: tuple[int, ...]) -> Array:
    """The inverse transform. It overwrites ``half``."""
    from scipy import fft

    return np.asarray(fft.irfft(fft.ifft(half, axis=0, overwrite_x=True), shape[1]))


def cycles(shape: tuple[int, ...]) -> Array:
    """Each entry of ``spectrum``'s radial frequency, in cycles across the image."""
    height, width = shape
    return np.asarray(
        np.hypot(np.fft.fftfreq(height, 1 / height)[:, None], np.arange(width // 2 + 1))
    )
