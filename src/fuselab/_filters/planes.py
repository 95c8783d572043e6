"""Images as stacks of planes, ``(channels, rows, columns)``, and work on them in bands of rows."""

from collections.abc import Callable

import cv2
import numpy as np

from .._core.arrays import Array
from .._core.work import for_each, spans

_BAND_PIXELS = 2**18  # a few planes of a band stay in the cache
_LEAST_ROWS = 16


def in_bands(work: Callable[[slice], object], size: tuple[int, ...]) -> None:
    """Call ``work(rows)`` on all cores, for bands that together cover planes of ``size``."""
    for_each(work, spans(size[-2], max(_LEAST_ROWS, _BAND_PIXELS // size[-1])))


def to_planes(image: Array) -> Array:
    """As contiguous ``uint8``, ``uint16`` or ``float32``: the types that kernels are made for."""
    if image.dtype not in (np.uint8, np.uint16):
        image = image.astype(np.float32, copy=False)
    if image.ndim == 2:
        return np.require(image[None], requirements=["C", "W"])
    planes = np.empty((3, *image.shape[:2]), image.dtype)
    cv2.split(image, list(planes))
    return planes


def from_planes(planes: Array) -> Array:
    return np.asarray(planes[0] if len(planes) == 1 else cv2.merge(list(planes)))
