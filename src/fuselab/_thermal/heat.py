"""From an infrared image of any type and range to levels of heat on 0..255."""

import math

import cv2
import numpy as np

from .._core.arrays import Array, to_gray
from .._core.ranges import is_own_16_bits
from .smoothing import TemporalSmoother

_SAMPLES = 10_000  # enough pixels to place a percentile near the ends
_SPAN_IN_SCENES = 4  # a flame or an exhaust gets no more of the range than this leaves it
_SPAN_IN_NOISE = 128  # so stretching lifts noise to two levels at most
_SHOULDER = 215.0


def sample(plane: Array) -> Array:
    """An even grid of the pixels, enough for percentiles. Odd steps miss no sensor pattern."""
    step = int(math.sqrt(plane.size / _SAMPLES)) | 1
    return plane[step // 2 :: step, step // 2 :: step] if min(plane.shape) > step else plane


def heat_levels(ir: Array, black_hot: bool, smoother: TemporalSmoother) -> Array:
    """An 8-bit picture keeps its levels, in whatever type; counts and degrees are stretched."""
    scale = _picture_scale(ir)
    if scale is not None:
        levels = to_gray(ir, scale)
        return 255 - levels if black_hot else levels
    # Float32 would round away the small differences between large counts.
    values = to_gray(ir - np.float64(smoother.offset(sample(ir[..., 0] if ir.ndim == 3 else ir))))
    return _stretched(-values if black_hot else values, smoother)


def _picture_scale(ir: Array) -> float | None:
    """The factor that gives whole levels of 0..255, if the image was made from such."""
    if ir.dtype == np.uint8:
        return 1.0
    if ir.dtype == np.uint16:
        return None if is_own_16_bits(ir) else 255 / 65535
    if ir.dtype.kind != "f" or ir.min() < 0 or ir.max() > 1:
        return None
    levels = ir * np.float32(255)
    return 255.0 if np.abs(levels - np.rint(levels)).max() < 1e-3 else None


def _stretched(values: Array, smoother: TemporalSmoother) -> Array:
    mended = cv2.medianBlur(values, 3)  # dead pixels, pairs and lines vanish; small targets stay
    coldest, warm = np.percentile(sample(mended), [0.5, 90])
    noise = 1.25 * np.abs(sample(values) - sample(mended)).clip(max=warm - coldest).mean()
    span = float(mended.max() - coldest)
    if warm > coldest:
        span = max(min(span, _SPAN_IN_SCENES * (warm - coldest)), _SPAN_IN_NOISE * noise)
    if span:  # a blank frame says nothing about the range
        # The eye sees ratios: a plain mean would follow a wider span much faster than a narrower.
        coldest, octaves = smoother("range", (coldest, math.log2(span)))
        span = 2**octaves
    levels = (values - np.float32(coldest)) * np.float32(255 / (span or 1))
    # Above the shoulder, levels approach white without reaching it, so hot things keep detail.
    excess, room = np.maximum(levels - _SHOULDER, 0), 255 - _SHOULDER
    return np.asarray(levels.clip(0, _SHOULDER) + room * (excess / (excess + room)))
