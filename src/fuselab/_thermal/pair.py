"""What every thermal method takes, and how its brightness gets its colour and type back."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.arrays import Array, cast
from .smoothing import TemporalSmoother

_KERNEL_TYPES = (np.uint8, np.uint16)


@dataclass(frozen=True)
class Pair:
    """Two float32 planes of one size on 0..255, and the image that lends the result its colour."""

    heat: Array
    luma: Array
    colours: Array
    colours_white: float
    dtype: np.dtype[Any]
    white: float
    smoother: TemporalSmoother
    covered: Array | None = None
    """From 1 where the infrared camera sees to 0 where it does not; ``None`` if it sees all."""
    heat_has_colours: bool = False

    def finish(self, luma: Array) -> Array:
        """The result with this brightness. Colours that would not fit pale, and keep their hue."""
        from .kernels import recolour

        if self.covered is not None:
            luma = self.luma + self.covered * (luma - self.luma)
        if self.colours.ndim == 2:
            return cast(luma.clip(0, 255) * np.float32(self.white / 255), self.dtype)
        colours = np.require(self.colours, _kernel_type(self.colours.dtype), ["C", "W"])
        out = np.empty(colours.shape, _kernel_type(self.dtype))
        rows = len(out), -1
        scale = 255 / self.colours_white
        recolour(luma, colours.reshape(rows), scale, float(self.white), out.reshape(rows))
        return cast(out, self.dtype)


def _kernel_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype in _KERNEL_TYPES else np.dtype(np.float32)
