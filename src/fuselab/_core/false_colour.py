"""Telling a palette rendering of a thermal image from the measurement itself."""

import numpy as np

from .arrays import Array

_SAMPLES_A_SIDE = 256
_VIVID = 0.12  # of the brightest value; JPEG's colour noise on gray stays well under it
_TINTED = 0.02
_SHARE = 0.2  # a coloured logo, scale bar or crosshair on a gray picture covers less


def is_false_colour(image: Array) -> bool:
    """Whether much of an infrared image is coloured, which a single band cannot be."""
    return has_colour(image, _VIVID)


def has_colour(image: Array, least: float = _TINTED) -> bool:
    if image.ndim == 2:
        return False
    step = max(1, max(image.shape) // _SAMPLES_A_SIDE)
    sample = image[::step, ::step].astype(np.float32)
    return bool(np.mean(np.ptp(sample, axis=2) > least * np.ptp(sample)) > _SHARE)
