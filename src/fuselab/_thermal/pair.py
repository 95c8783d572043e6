"""What every thermal method takes, and how its brightness gets its colour and type back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from .._core.arrays import Array, cast
from .._filters.planes import in_bands
from .._native.thermal import recolour
from .reading import Reading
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
    reading: Callable[[], Reading]
    covered: Array | None = None
    """From 1 where the infrared camera sees to 0 where it does not; ``None`` if it sees all."""
    heat_has_colours: bool = False

    def finish(self, luma: Array) -> Array:
        """The result with this brightness. Colours that would not fit pale, and keep their hue."""

        def within_view(rows: slice) -> Array:
            if self.covered is None:
                return luma[rows]
            return np.asarray(self.luma[rows] + self.covered[rows] * (luma[rows] - self.luma[rows]))

        if self.colours.ndim == 2:
            return cast(
                within_view(slice(None)).clip(0, 255) * np.float32(self.white / 255), self.dtype
            )
        colours = np.require(self.colours, _kernel_type(self.colours.dtype), ["C", "A"])
        out = np.empty(colours.shape, _kernel_type(self.dtype))
        source, target = (image.reshape(len(out), -1) for image in (colours, out))
        scale, white = 255 / self.colours_white, float(self.white)
        in_bands(lambda r: recolour(within_view(r), source[r], scale, white, target[r]), luma.shape)
        return cast(out, self.dtype)

    def paint(self, colours: Callable[[slice], Array], opacity: Array | None) -> Array:
        """The RGB result of laying ``colours(rows)``, float32 on 0..255, over the visible image."""
        image = np.empty((*self.luma.shape, 3), self.dtype)

        def paint_band(rows: slice) -> None:
            paint, share = colours(rows), np.ones_like(self.luma[rows])
            paint.clip(0, 255, out=paint)
            paint *= np.float32(self.white / 255)
            for factor in (opacity, self.covered):
                share *= 1 if factor is None else factor[rows]
            beneath = np.broadcast_to(np.atleast_3d(self.colours[rows]), paint.shape)
            image[rows] = _mixed(beneath, paint, cv2.merge([share] * 3))

        in_bands(paint_band, self.luma.shape)
        return image


def _mixed(beneath: Array, paint: Array, share: Array) -> Array:
    """In the type of what is beneath. ``paint`` is used up."""
    paint -= beneath
    paint *= share
    paint += beneath
    return cast(paint, beneath.dtype)


def _kernel_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype in _KERNEL_TYPES else np.dtype(np.float32)
