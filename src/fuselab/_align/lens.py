"""An infrared image as a perfect lens would have shown it, so that a matrix can place it."""

import cv2
import numpy as np

from .._core.arrays import Array
from .._filters.perspective import remap
from .rig import Rig
from .rig.geometry import bent, centre, similarity

_FINER = 3  # so that resampling twice loses next to nothing


def unbent(
    values: Array, rig: Rig, interpolation: int, outside: float | None = None
) -> tuple[Array, Array]:
    """The image, and the matrix that takes its pixels to the visible image's.

    Beyond the sensor it has the value ``outside``, or else is mirrored.
    """
    if not rig.lens:
        return values, rig.matrix
    height, width = np.ceil(_FINER * (1 + max(rig.lens, 0)) * np.array(rig.ir_size)).astype(int)
    to_straight = similarity(1 / _FINER, 0, centre((height, width)), centre(rig.ir_size))
    grid = np.dstack(list(np.indices((height, width), np.float32)[::-1]))
    places = bent(grid / _FINER + to_straight[:2, 2], rig.lens, rig.ir_size).astype(np.float32)
    border = cv2.BORDER_REFLECT if outside is None else cv2.BORDER_CONSTANT
    return remap(values, places, interpolation, border, outside or 0), rig.matrix @ to_straight
