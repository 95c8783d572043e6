"""Views from either side, made by sliding each pixel in proportion to its depth."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from .._core.arrays import Array
from .._io.output import Drafts

_SWING = 0.015  # of the width, between the nearest and the farthest point
_SMOOTHING = 0.004  # of the width; a depth map's speckle would shimmer
_VIEWS, _MILLISECONDS = 24, 70


def stereo_pair(image: Array, nearness: Array) -> Array:
    """The left eye's view, then the right's."""
    shifts = _shifts(nearness, image.shape)
    return np.hstack([_view(image, shifts), _view(image, -shifts)])


def write_rocking(drafts: Drafts, path: Path, image: Array, nearness: Array) -> None:
    shifts, colours = _shifts(nearness, image.shape), Image.fromarray(image).quantize()
    first, *rest = (
        # One palette for all views, or the colours would flicker.
        Image.fromarray(_view(image, shifts * np.float32(np.sin(phase))))
        .convert("RGB")
        .quantize(palette=colours)
        for phase in np.linspace(0, 2 * np.pi, _VIEWS, endpoint=False)
    )
    encoded = io.BytesIO()  # given a real file, Pillow can overlook a full disk
    first.save(encoded, "GIF", save_all=True, append_images=rest, duration=_MILLISECONDS, loop=0)
    drafts.write_bytes(path, encoded.getbuffer())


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


def _view(image: Array, shifts: Array) -> Array:
    rows, columns = np.meshgrid(*(np.arange(n, dtype="f4") for n in shifts.shape), indexing="ij")
    return cv2.remap(image, columns - shifts, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
