"""OpenCV's warps, with the same result on any number of threads."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from typing import Any

import cv2
import numpy as np

from .._core.arrays import Array
from .._core.work import spans

_MOST_SIDE = 32_766  # OpenCV 4 holds coordinates in 16 bits
_TILE, _MARGIN = 2048, 8


@contextmanager
def _without_ipp() -> Iterator[None]:
    """Intel's warps round differently with each way that threads share out the rows."""
    before = cv2.ipp.useIPP()  # the calling thread's own setting
    cv2.ipp.setUseIPP(False)
    try:
        yield
    finally:
        cv2.ipp.setUseIPP(before)


@_without_ipp()
def warp_perspective(
    image: Array,
    to_source: Array,
    size: tuple[int, ...],
    interpolation: int = cv2.INTER_LINEAR,
    border: int = cv2.BORDER_REPLICATE,
) -> Array:
    """Sample ``image`` at ``to_source @ (x, y, 1)``, for an output of ``(rows, columns)``."""
    if interpolation == cv2.INTER_NEAREST and image.dtype == np.float32:
        # OpenCV 4.13 fetches the wrong float32 values beside a border, but the right float64 ones.
        exact = warp_perspective(image.astype(np.float64), to_source, size, interpolation, border)
        return exact.astype(np.float32)
    flags = interpolation | cv2.WARP_INVERSE_MAP
    if max(*image.shape[:2], *size[:2]) <= _MOST_SIDE:
        return cv2.warpPerspective(image, to_source, size[1::-1], flags=flags, borderMode=border)
    out = np.empty((*size[:2], *image.shape[2:]), image.dtype)
    last = np.array(image.shape[1::-1]) - 1
    for rows, columns in product(spans(size[0], _TILE), spans(size[1], _TILE)):
        outline = np.array(list(product((columns.start, columns.stop), (rows.start, rows.stop))))
        reached = cv2.perspectiveTransform(outline[None].astype(float), to_source)[0]
        left, top = np.clip(reached.min(axis=0) - _MARGIN, 0, last).astype(int)
        right, bottom = np.clip(reached.max(axis=0) + _MARGIN, 0, last).astype(int) + 1
        matrix = _shift(-left, -top) @ to_source @ _shift(columns.start, rows.start)
        tile_size = out[rows, columns].shape[1::-1]
        out[rows, columns] = cv2.warpPerspective(
            image[top:bottom, left:right], matrix, tile_size, flags=flags, borderMode=border
        )
    return out


def _shift(x: float, y: float) -> Array:
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]], float)


@_without_ipp()
def remap(
    image: Array, places: Array, interpolation: int, border: int, outside: float = 0
) -> Array:
    """Sample ``image`` at the ``(x, y)`` of ``places``."""
    no_second_map: Any = None  # the stubs ask for an array, but OpenCV 5 reads past an empty one
    return cv2.remap(image, places, no_second_map, interpolation, None, border, (outside,) * 3)
