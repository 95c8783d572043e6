"""Matching the frames' exposure and white balance, as one gain a channel."""

import cv2
import numpy as np

from .._core.arrays import Array
from .._filters.perspective import warp_perspective
from .models import resized, weighted_median

_THUMBNAIL = 48  # pixels along the longer side
_BLOCK = 4
# Defocus keeps the mean of the light, not of its encoding. Files do not reliably say which they
# hold, so both are tried, and the one under which the frames differ more evenly is believed.
_GAMMAS = (1.0, 2.2)
_CLIPPED = 0.97
_DARK = 0.02
_NEGLIGIBLE = 0.003
_ODD_EXPOSURE = 0.1
_LEAST_FLICKER = 0.02
_FEWEST_FOR_A_TREND = 4  # frames


def thumbnail(preview: Array, white: float) -> Array:
    """A tiny copy of a frame for each of the encodings: ``(encoding, rows, columns, channels)``."""
    stride = max(1, max(preview.shape[:2]) // 300)
    values = np.maximum(preview[::stride, ::stride] / np.float32(white), 0, dtype=np.float32)
    scale = min(1, _THUMBNAIL / max(values.shape[:2]))
    size = [max(1, round(length * scale)) for length in values.shape[1::-1]]
    small = [cv2.resize(cv2.pow(values, g), size, interpolation=cv2.INTER_AREA) for g in _GAMMAS]
    return np.array([np.atleast_3d(image) for image in small])


def match_gains(
    thumbnails: dict[int, Array],
    transforms: dict[int, Array],
    reference: int,
    longest: int,
    *,
    keep_trends: bool = False,
) -> dict[int, Array]:
    """The gains that give each frame the reference's exposure, or the usual one if that is odd.

    With ``keep_trends``, there are none unless the light flickers.
    """
    blocks = {i: _blocks(thumbnails[i], transforms[i], longest) for i in transforms}
    # Indexed by frame, encoding, (log gain, unevenness) and channel.
    estimates = np.array(
        [
            [_log_gain(own, target) for own, target in zip(frame, blocks[reference], strict=True)]
            for frame in blocks.values()
        ]
    )
    logs, unevenness = estimates[:, estimates[:, :, 1].sum(axis=(0, 2)).argmin()].swapaxes(0, 1)
    if keep_trends and not _flickers(logs.mean(axis=1)):
        return {}
    usual = np.median(logs, axis=0)
    spread = np.median(np.abs(logs - usual), axis=0)
    if (np.abs(usual) > np.maximum(_ODD_EXPOSURE, 5 * spread)).any():
        logs = logs - usual
    # A change of exposure moves every block alike; what is smaller than their scatter is the scene.
    is_real = (np.abs(logs) > np.maximum(_NEGLIGIBLE, unevenness)).any(axis=1, keepdims=True)
    return dict(zip(blocks, np.exp(logs * is_real), strict=True))


def _flickers(logs: Array) -> bool:
    """Whether brightness jumps from frame to frame, which bleaching and depth never do."""
    if len(logs) < _FEWEST_FOR_A_TREND:
        return True
    slopes, bends = np.abs(np.diff(logs)), np.abs(np.diff(logs, 2))
    return bool(bends.sum() > slopes.sum() and bends.max() > _LEAST_FLICKER)


def _blocks(encodings: Array, transform: Array, longest: int) -> list[Array]:
    """Block means in the reference's geometry and the file's encoding; NaN outside the frame."""
    height, width, channels = encodings.shape[1:]
    scale = max(height, width) / longest
    small = np.linalg.inv(resized(transform, scale))
    size = (max(1, width // _BLOCK), max(1, height // _BLOCK))
    means = []
    for gamma, light in zip(_GAMMAS, encodings, strict=True):
        moved, covered = (
            cv2.resize(
                warp_perspective(image, small, (height, width), border=cv2.BORDER_CONSTANT),
                size,
                interpolation=cv2.INTER_AREA,
            ).reshape(-1, channels)
            for image in (light, np.ones_like(light))
        )
        means.append(np.where(covered > 0.999, moved, np.nan) ** (1 / gamma))
    return means


def _log_gain(own: Array, target: Array) -> Array:
    """For each channel, the median log ratio of the blocks, and its median absolute deviation."""
    result = np.zeros((2, own.shape[1]))
    for channel, (a, b) in enumerate(zip(own.T, target.T, strict=True)):
        brighter = np.maximum(a, b)
        usable = (brighter > _DARK) & (brighter < _CLIPPED)
        if usable.any():
            ratios = np.log(np.maximum(b[usable], 1e-4) / np.maximum(a[usable], 1e-4))
            weights = brighter[usable]  # rounding and noise matter less in bright blocks
            middle = weighted_median(ratios, weights)
            scatter = weighted_median(np.abs(ratios - middle), weights)
            result[:, channel] = middle, scatter
    return result
