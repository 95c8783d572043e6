"""Letting the nearer of two surfaces win where both show, such as a hair and its backdrop."""

import numpy as np

from ..._core.arrays import Array
from ..._filters.pyramid import reduce

_PAST_THE_PEAK = 0.7  # of the best focus so far; noise alone never falls this far
_HANDICAP = 0.1  # what later frames' focus is multiplied by, once a nearer peak has passed


class NearFirst:
    """Given frames from near to far, handicaps all that comes after a pixel's first focus peak."""

    def __init__(self, size: tuple[int, ...]) -> None:
        self._peak = np.zeros(size, np.float32)
        self._factor = np.ones(size, np.float32)

    def watch(self, finest: Array) -> None:
        """Peaks are sought in the finest contrast, which a blurred backdrop does not reach."""
        np.maximum(self._peak, finest, out=self._peak)
        self._factor[finest < _PAST_THE_PEAK * self._peak] = _HANDICAP

    def handicap(self, levels: list[Array]) -> None:
        """Scale a frame's focus, at levels 1 and up, in place."""
        factor = self._factor
        for focus in levels:
            focus *= factor
            factor = reduce(factor[None])[0]
