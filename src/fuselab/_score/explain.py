"""A picture of where ``refocus`` finds its error."""

import cv2
import numpy as np

from .._core.arrays import Array, cast, to_gray, white_level

_LEAST_SHOWN = 2.0  # levels of error above the picture's usual; less is not worth a look
_TINT = np.array([255, 30, 0], np.float32)


def excess_error(squared_errors: Array) -> Array:
    """From 0 where the error is the picture's usual, such as its noise, to 1 at its worst."""
    errors = np.sqrt(squared_errors)
    usual, worst = np.quantile(errors, [0.5, 0.995]).tolist()
    return np.asarray(((errors - usual) / max(worst - usual, _LEAST_SHOWN)).clip(0, 1))


def draw_errors(fused: Array, squared_errors: Array, data_range: float | None) -> Array:
    """The image in gray, turning red where the error is."""
    gray = to_gray(fused, 200 / white_level(fused, "the fused image", data_range))[..., None]
    share = cv2.resize(excess_error(squared_errors), gray.shape[1::-1])[..., None]
    return cast(gray + share * (_TINT - gray), np.uint8)
