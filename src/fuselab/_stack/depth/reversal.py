"""The height of a clear object, such as an unstained cell, whose contrast reverses through focus.

It shows least when it is in focus, and most on either side, where what was dark has become bright.
So its height is where its detail passes through zero, and not where its contrast peaks.
"""

import cv2
import numpy as np

from ..._core.arrays import Array
from ..._core.spool import Spool

_OPPOSITE = 0.6  # the anticorrelation of the slices on either side
_PLAIN = 0.05  # of the most energy in any slice
_SPANS = (1, 2, 4)  # slices to either side; the steps may be fine or coarse
_REACH = 3.0  # pixels of the record
_IN_MEMORY = 2**21  # bytes


class SignedDetail:
    """Each slice's detail of a few pixels, with its sign, at the size of the contrast record."""

    def __init__(self, count: int, size: tuple[int, ...], halvings: int) -> None:
        self._bands, self._halvings = Spool(count, size, np.float32, _IN_MEMORY), halvings

    def add(self, position: int, gaussians: list[Array]) -> None:
        gray = gaussians[self._halvings].mean(axis=0)
        self._bands[position] = gray - cv2.GaussianBlur(gray, (0, 0), 2)

    def crossings(self) -> tuple[Array, Array]:
        """For each pixel, the position at which its contrast reverses, and whether it does."""
        count = len(self._bands)
        strongest, place, most = np.zeros((3, *self._bands[0].shape), np.float32)
        for position in range(count):
            own = self._bands[position]
            np.maximum(most, _pooled(own * own), out=most)
            for span in (span for span in _SPANS if span <= position < count - span):
                before, after = self._bands[position - span], self._bands[position + span]
                opposed, change = -_pooled(before * after), after - before
                is_clear = opposed > _OPPOSITE * _pooled(before * before + after * after) / 2
                offset = -2 * span * _pooled(own * change) / (_pooled(change * change) + 1e-30)
                wins = is_clear & (np.abs(offset) <= 0.75) & (opposed > strongest)
                np.copyto(strongest, opposed, where=wins)
                np.copyto(place, position + offset, where=wins)
        # The ringing of an ordinary blur reverses too, but only faintly.
        return place, strongest > most * _PLAIN


def _pooled(values: Array) -> Array:
    return cv2.GaussianBlur(values, (0, 0), _REACH)
