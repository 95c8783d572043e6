"""Holding a video's measurements steady, so that the picture does not flicker."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._core.arrays import Array

_SETTLING_SECONDS = 2.0
_NEW_SCENE = 3  # times more contrast, or less


class TemporalSmoother:
    """Running means of named measurements. ``elapsed`` is ``None`` for a picture on its own."""

    def __init__(self) -> None:
        self.elapsed: float | None = None
        self._means: dict[str, Array] = {}
        self._last: tuple[Array, float] | None = None

    def offset(self, samples: Array) -> float:
        """The sensor's zero: a first frame's median, moved by the change that most pixels share.

        So a jump of the sensor is followed at once, and an object that enters moves nothing.
        """
        samples = samples.astype(np.float64)
        before, offset = np.zeros_like(samples), 0.0
        if self.elapsed is not None and self._last and self._last[0].shape == samples.shape:
            before, offset = self._last
            if _is_another_scene(before, samples):
                self._means.clear()
        self._last = samples, offset + float(np.median(samples - before))
        return self._last[1]

    def __call__(self, name: str, measured: ArrayLike, most: ArrayLike = np.inf) -> Array:
        """The running mean, which changes by at ``most`` so much from one frame to the next."""
        values = np.array(measured, np.float64, ndmin=1)
        if self.elapsed is not None and name in self._means:
            share = -math.expm1(-max(self.elapsed, 0) / _SETTLING_SECONDS)
            change = share * (values - self._means[name])
            values = self._means[name] + np.clip(change, np.negative(most), most)
        self._means[name] = values
        return values

    def range(self, name: str, low: float, span: float, levels: float = 0.4) -> tuple[float, float]:
        """A scale's lower end and its span. A frame moves a value by about so many ``levels``."""
        # The eye sees ratios: a plain mean would follow a wider span much faster than a narrower.
        before = 2 ** self._means[name][1] if name in self._means else span
        most = levels / 255 * np.array([before / 2, 1 / math.log(2)])
        low, octaves = self(name, (low, math.log2(span)), most).tolist()
        return low, 2**octaves


def _is_another_scene(before: Array, after: Array) -> bool:
    """Whether most of the picture has a very different contrast, which no one object causes."""
    old, new = (np.median(np.abs(values - np.median(values))) for values in (before, after))
    return bool(max(old, new) > _NEW_SCENE * min(old, new))
