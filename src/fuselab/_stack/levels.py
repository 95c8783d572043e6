"""Where a stack's values lie. A microscope's are data, with any offset, sign and scale."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._core.arrays import Array
from .._core.errors import FuselabError
from .._core.work import ordered_map

_LARGE_OFFSET = 8  # times the values' span
_LEAST_SPAN, _MOST_SPAN = 2.0**-20, 2.0**32  # float32 can hold the squares of what lies between


@dataclass(frozen=True)
class Levels:
    """The stages work on ``(stored - origin) / unit``, which rounds nothing.

    Attributes:
        origin: An offset so large that it would hide the signal from the methods, or else 0.
        unit: A power of two that brings extreme floats within reach of float32, or else 1.
        black, white: The ends of the scale, in working values.
        has_white: The type or the user says what white is; otherwise it is the highest value.
        brightness: The mean above the least value; ``None`` for photos, which are not measured.
        has_nan: Some pixels were not recorded.
    """

    black: float
    white: float
    origin: float = 0
    unit: float = 1
    brightness: float | None = None
    has_white: bool = True
    has_nan: bool = False

    @property
    def are_stored(self) -> bool:
        return (self.origin, self.unit) == (0, 1)

    def working(self, stored: Array) -> Array:
        if self.are_stored:
            return stored
        above = stored - stored.dtype.type(self.origin)
        return np.asarray(above if self.unit == 1 else above / stored.dtype.type(self.unit))

    def on_255(self, working: Array) -> Array:
        """As float32, with black at 0 and white at 255."""
        above = np.subtract(working, self.black, dtype=np.float32) if self.black else working
        return np.asarray(np.multiply(above, 255 / (self.white - self.black), dtype=np.float32))

    def stored(self, working: Array) -> Array:
        if self.are_stored:
            return working
        scaled = working if self.unit == 1 else working * working.dtype.type(self.unit)
        return np.asarray(scaled + working.dtype.type(self.origin))


def measure_levels(
    load: Callable[[int], Array], count: int, name: str, white: Callable[[float], float | None]
) -> Levels:
    """Read every frame. ``white`` gives the stated or implied white, given the highest value."""
    lows, highs, means, gaps = zip(
        *ordered_map(lambda i: _summary(load(i)), range(count)), strict=True
    )
    if all(map(math.isnan, means)):
        raise FuselabError(f"{name}: holds nothing but NaN")
    low, high = min(lows), max(highs)
    span, nominal = high - low, white(high)
    origin = low if 0 < _LARGE_OFFSET * span < min(abs(low), abs(high)) else 0
    is_extreme = isinstance(span, float) and span > 0 and not _LEAST_SPAN < span < _MOST_SPAN
    unit = 2.0 ** round(math.log2(span)) if is_extreme else 1
    black = min(low - origin, 0) / unit
    highest = (high - origin) / unit if span else black + max(abs(high), 1)
    top = highest if nominal is None or origin or is_extreme else nominal
    brightness = max(float(np.nanmean(means)) - low, span / 100) / unit
    return Levels(black, top, origin, unit, brightness, nominal is not None, any(gaps))


def _summary(frame: Array) -> tuple[float, float, float, bool]:
    """The least, the greatest and the mean value, and whether any is missing."""
    has_nan = bool(np.isnan(frame.min()))
    known = frame[~np.isnan(frame)] if has_nan else frame
    if not known.size:
        return math.inf, -math.inf, math.nan, True
    return known.min().item(), known.max().item(), float(known.mean(dtype=float)), has_nan
