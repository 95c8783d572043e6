"""Where to look: the places at which the result, defocused again, does not match its frames."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from .._core.arrays import Array
from .._score.explain import excess_error
from ..metrics._refocus import refocus_errors

MOST_PIXELS = 7e6
"""A larger picture is looked at in a halved size."""
_MOST_PLACES = 12
_APART = 1 / 12  # of the longer side
_SPREAD = 1.5  # cells; a patch counts for more than a speck
_WORTH_A_LOOK = 0.3


@dataclass(frozen=True)
class Flaws:
    """``places`` are the worst first, each as shares of the picture's width and height."""

    revision: int
    excess: Array
    places: list[tuple[float, float]]


def find_flaws(fused: Array, frames: Iterable[Array], revision: int) -> Flaws:
    errors = refocus_errors(fused, frames, None)
    excess = excess_error(errors)
    left = cv2.GaussianBlur(errors, (0, 0), _SPREAD) * (excess > _WORTH_A_LOOK)
    height, width = left.shape
    places: list[tuple[float, float]] = []
    while len(places) < _MOST_PLACES and left.max() > 0:
        row, column = map(int, np.unravel_index(left.argmax(), left.shape))
        places.append(((column + 0.5) / width, (row + 0.5) / height))
        cv2.circle(left, (column, row), round(_APART * max(height, width)), [0], cv2.FILLED)
    return Flaws(revision, excess, places)
