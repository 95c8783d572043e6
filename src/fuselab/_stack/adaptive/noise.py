"""Estimating a stack's noise from two of its frames."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..._core.arrays import Array

_BLOCK = 16  # pixels a side: small enough to find plain areas, large enough to give a variance
_RIM = 4  # filtered with each block and then dropped
_MOST_BLOCKS = 20  # along each side
_QUIET = 0.3  # this share of a frame at the end of a stack is taken to hold no detail
_MEDIAN_OF_NORMAL = 0.6745  # of its absolute value, in standard deviations
_CLEANEST = 1e-3  # of the mean brightness; it keeps contrasts finite in noise-free frames


@dataclass(frozen=True)
class Noise:
    """Variances in the finest Laplacian band.

    Luma is the mean of the channels, and chroma is what each channel has besides.
    """

    luma: float
    chroma: float


def sample_blocks(frame: Array) -> Array:
    """Blocks from all over the frame, as float32 ``(count, side, side, channels)``."""
    side = _BLOCK + 2 * _RIM
    pixels = np.atleast_3d(frame)
    if min(pixels.shape[:2]) < side:
        short = [(0, max(0, side - length)) for length in pixels.shape[:2]]
        pixels = np.pad(pixels, [*short, (0, 0)], mode="reflect")
    tops, lefts = (
        np.linspace(0, length - side, min(_MOST_BLOCKS, length // _BLOCK), dtype=int)
        for length in pixels.shape[:2]
    )
    return np.array([pixels[y : y + side, x : x + side] for y in tops for x in lefts], np.float32)


def estimate_noise(first: Array, last: Array, brightness: float | None = None) -> Noise:
    """From the same blocks of the stack's two end frames, whose mean is the default ``brightness``.

    A block's noise is at most its energy in either frame, and at most half that of their
    difference. Defocus has emptied most blocks of one or the other.
    """
    energies = np.min([_energies(first), _energies(last), _energies(first - last) / 2], axis=0)
    # Clipped and painted areas have no noise, and say nothing of the rest.
    varied = _varies(first) & _varies(last)
    quiet = np.quantile(energies[..., varied] if varied.any() else energies, _QUIET, axis=-1)
    brightness = brightness or float(first.mean() + last.mean()) / 2
    least = (_CLEANEST * brightness) ** 2 or 1.0
    return Noise(max(float(quiet[0]), least), float(quiet[1]))


def _varies(blocks: Array) -> Array:
    return np.asarray((blocks != blocks[:, :1, :1]).any(axis=(1, 2, 3)))


def _energies(blocks: Array) -> Array:
    """Each block's variance in the finest band, ignoring a few edges: luma, then chroma."""
    column = blocks.reshape(-1, *blocks.shape[2:])
    band = blocks - cv2.pyrUp(cv2.pyrDown(column)).reshape(blocks.shape)
    band = band[:, _RIM:-_RIM, _RIM:-_RIM]
    luma = np.einsum("byxc->byx", band)[..., None] / band.shape[3]
    parts = (np.abs(part).reshape(len(blocks), -1) for part in (luma, band - luma))
    return np.array([(np.median(part, axis=1) / _MEDIAN_OF_NORMAL) ** 2 for part in parts])
