"""Fusing only the luminance of colour sources, and putting their colour back, as papers do."""

import cv2
import numpy as np

from .._core.arrays import Array, cast, to_gray, white_level
from .._core.ranges import with_white
from .scenes import Scene

_NEUTRAL = 0.5


def luminance(image: Array) -> Array:
    return cast(to_gray(image), image.dtype) if image.ndim == 3 else image


def recoloured(
    result: Array, sources: list[Array], scene: Scene, data_range: float | None
) -> Array:
    """The result as Y, with the sources' Cb and Cr, each weighted by its distance from gray.

    Of an infrared pair, only the visible image gives its colour, or a PET or SPECT scan.
    """
    if scene.thermal:
        sources = [sources[0 if scene.ir_colours else 1]]
    if all(source.ndim == 2 for source in sources):
        return result
    total = weights = np.zeros((*result.shape[:2], 2), np.float32)
    for source in sources:
        if source.ndim == 3:
            image, white = with_white(source, data_range, infrared=False)
            planes = cv2.cvtColor((image / white).astype(np.float32), cv2.COLOR_RGB2YCrCb)
            chroma = planes[..., 1:] - _NEUTRAL
            total, weights = total + chroma * np.abs(chroma), weights + np.abs(chroma)
    white = white_level(result, "the method's result", data_range)
    planes = np.dstack([to_gray(result, 1 / white), total / np.maximum(weights, 1e-9) + _NEUTRAL])
    colour = cv2.cvtColor(planes.astype(np.float32), cv2.COLOR_YCrCb2RGB)
    return cast(np.clip(colour, 0, 1) * white, result.dtype)
