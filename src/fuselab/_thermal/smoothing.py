"""Holding a video's measurements steady, so that the picture does not flicker."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._core.arrays import Array

_SETTLING_SECONDS = 2.0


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
        self._last = samples, offset + float(np.median(samples - before))
        return self._last[1]

    def __call__(self, name: str, measured: ArrayLike) -> list[float]:
        values = np.array(measured, np.float64, ndmin=1)
        if self.elapsed is not None and name in self._means:
            kept = math.exp(-max(self.elapsed, 0) / _SETTLING_SECONDS)
            values += kept * (self._means[name] - values)
        self._means[name] = values
        return [float(value) for value in values]
