"""Views from either side, made by sliding each pixel in proportion to its depth."""

import io
import math

import cv2
import numpy as np
from PIL import Image

from .._core.arrays import Array

_SWING = 0.015  # of the width, between the nearest and the farthest point
_SMOOTHING = 0.004  # of the width; a depth map's speckle would shimmer
_VIEWS, _MILLISECONDS = 24, 70
_PALETTE_SIDE = 400


def stereo_pair(image: Array, nearness: Array) -> Array:
    """The left eye's view, then the right's."""
    shifts = _shifts(nearness, image.shape)
    return np.hstack([_view(image, shifts, 1), _view(image, shifts, -1)])


def rocking_gif(image: Array, nearness: Array) -> bytes:
    shifts, colours = _shifts(nearness, image.shape), _palette(image)
    first, *rest = (
        # One palette for all views, or the colours would flicker.
        Image.fromarray(_view(image, shifts, math.sin(phase)))
        .convert("RGB")
        .quantize(palette=colours)
        for phase in np.linspace(0, 2 * np.pi, _VIEWS, endpoint=False)
    )
    encoded = io.BytesIO()
    first.save(encoded, "GIF", save_all=True, append_images=rest, duration=_MILLISECONDS, loop=0)
    return encoded.getvalue()


def _palette(image: Array) -> Image.Image:
    """Half goes to the common colours, and half to the range, which a small bright thing needs."""
    picture = Image.fromarray(image).convert("RGB")
    picture.thumbnail((_PALETTE_SIDE, _PALETTE_SIDE), Image.Resampling.NEAREST)
    ways = Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE
    palette = Image.new("P", (1, 1))
    palette.putpalette([v for way in ways for v in picture.quantize(128, way).getpalette() or []])
    return palette


def _shifts(nearness: Array, shape: tuple[int, ...]) -> Array:
    """For the left eye, to which near things lie further right."""
    height, width = shape[:2]
    small = cv2.resize(
        nearness, (256, -(-256 * height // max(width, height // 8))), interpolation=cv2.INTER_AREA
    )
    smooth = cv2.GaussianBlur(cv2.medianBlur(small, 5), (0, 0), 256 * _SMOOTHING)
    far, middle, near = np.percentile(smooth, [2, 50, 98])
    scaled: Array = (smooth.clip(far, near) - middle) * (_SWING * width / max(near - far, 1))
    return cv2.resize(scaled.astype(np.float32), (width, height), interpolation=cv2.INTER_CUBIC)


def _view(image: Array, shifts: Array, turn: float) -> Array:
    """Where two things slide onto one pixel, the nearer hides the other."""
    width, reach = shifts.shape[1], math.ceil(np.abs(shifts).max())
    padded = np.pad(shifts, [(0, 0), (reach, reach)], "edge")
    seen = np.full_like(shifts, -reach)
    for shift in range(-reach, reach + 1):
        start = reach - round(turn * shift)
        np.maximum(seen, np.minimum(padded[:, start : start + width], shift), out=seen)
    rows, columns = np.meshgrid(*(np.arange(n, dtype="f4") for n in shifts.shape), indexing="ij")
    columns -= np.float32(turn) * seen
    return cv2.remap(image, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
