"""The ``detail`` method: all the heat in a palette, with the visible image's outlines."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from .._core.arrays import Array
from .._core.options import Options
from .._filters.noise import noise_level
from .heat import sample
from .pair import Pair

_FAINT_EDGE = 12.0  # levels; the heat does not follow a visible edge that is much weaker
_INK = 0.6  # the share of the palette's colour that the darkest outline takes
_LIGHT = 35.0  # the levels that the lightest outline adds
_STRONG_OUTLINE = 0.97  # the quantile of the picture's detail that gets most of that
_FAINT_OUTLINE = 12.0  # levels; in a plain picture, the blocks of JPEG would be embossed
_OUTLINE_WIDTH = 1 / 400  # of the picture's longer side


class DetailOptions(Options, frozen=True, kw_only=True):
    strength: Annotated[
        float, Meta(ge=0, le=3, description="How strongly outlines show; 0 for not at all")
    ] = 1.0


def fuse_detail(pair: Pair, options: DetailOptions) -> Array:
    reading = pair.reading()
    values = _along_edges(reading.placed(), pair.luma, reading.magnification)
    outlines = _outlines(pair, options.strength)

    def colours(rows: slice) -> Array:
        """Dark strokes take a share of the colour, as ink does, so they show on the hottest."""
        painted, outline = reading.scale.colours(values[rows]), outlines[rows]
        painted *= cv2.merge([1 + _INK * np.minimum(outline, 0)] * 3)
        return cv2.add(painted, cv2.merge([_LIGHT * np.maximum(outline, 0)] * 3))

    return pair.paint(colours, None)


def _along_edges(values: Array, luma: Array, magnification: float) -> Array:
    """Where heat and brightness change together, the heat gets the detail that its sensor lost.

    This is He and Sun's fast guided filter, for the finest detail only. No value leaves the range
    of the sensor's pixels around it.
    """
    if magnification < 1.5:
        return values
    size = luma.shape[::-1]
    small = [max(1, round(length / magnification)) for length in size]
    seen = cv2.GaussianBlur(luma, (0, 0), 0.7 * magnification)
    heat, guide = (
        cv2.resize(plane, small, interpolation=cv2.INTER_AREA) for plane in (values, seen)
    )

    def mean(plane: Array) -> Array:
        return cv2.blur(plane, (5, 5))

    above = heat - heat.mean()  # spares float32's digits
    shared = mean(above * guide) - mean(above) * mean(guide)
    slope = mean(shared / (mean(guide * guide) - mean(guide) ** 2 + _FAINT_EDGE**2))
    around = np.ones((3, 3), np.uint8)
    slope, least, most = (
        cv2.resize(plane, size)
        for plane in (slope, cv2.erode(heat, around), cv2.dilate(heat, around))
    )
    sharpened = values + slope * (luma - seen)
    return np.asarray(sharpened.clip(np.minimum(least, values), np.maximum(most, values)))


def _outlines(pair: Pair, strength: float) -> Array:
    """From ``-strength`` to ``strength``. Lettering has no heat of its own, so it is embossed."""
    width = max(2.0, _OUTLINE_WIDTH * max(pair.luma.shape))
    detail = cv2.GaussianBlur(pair.luma, (0, 0), width / 4) - cv2.GaussianBlur(
        pair.luma, (0, 0), width
    )
    strong = np.quantile(np.abs(sample(detail, pair.covered)), _STRONG_OUTLINE)
    (level,) = pair.smoother("outlines", max(strong, 3 * noise_level(pair.luma), _FAINT_OUTLINE))
    return np.asarray(np.tanh(detail / np.float32(level)) * np.float32(strength))
