"""A quick search for dark spots that look the same at one place on the sensor in every frame."""

from collections.abc import Iterator

import cv2
import numpy as np

from ..._core.arrays import Array
from .marks import Shadow
from .tracks import Tracks

_OCTAVES = 4
_RADIUS = 2.4  # of the disc to which an octave's band answers most, in its pixels
_LEAST_CONTRAST = 0.008  # in log intensity, in that band
_STEADINESS = 2.5  # the contrast, over its mean change from frame to frame
_LEAST_TRAVEL = 0.6  # radii
_DEPTH_PER_CONTRAST = 3.0


def find_suspects(logs: list[Array], tracks: Tracks) -> list[Shadow]:
    """A first guess at each spot in frames of log intensity, with the steadiest first."""
    found: list[tuple[float, Shadow]] = []
    for octave in range(_OCTAVES):
        if min(logs[0].shape) < 16:
            break
        bands = [_darkness(log) for log in logs]
        found += _steady_peaks(bands, tracks, 2**octave)
        logs = [cv2.pyrDown(log) for log in logs]
    return [shadow for _, shadow in sorted(found, key=lambda pair: -pair[0])]


def _darkness(log: Array) -> Array:
    fine = cv2.GaussianBlur(log, (5, 5), 1.1)
    return np.asarray(cv2.blur(fine, (7, 7)) - fine)


def _steady_peaks(bands: list[Array], tracks: Tracks, scale: int) -> Iterator[tuple[float, Shadow]]:
    mean = sum(bands[1:], bands[0]) / len(bands)
    y, x = np.nonzero((mean == cv2.dilate(mean, np.ones((3, 3)))) & (mean > _LEAST_CONTRAST))
    values = np.array([band[y, x] for band in bands])
    contrast = np.median(values, axis=0)
    change = np.abs(values - contrast).mean(axis=0) + 1e-4
    steady = contrast > np.maximum(_STEADINESS * change, _LEAST_CONTRAST)
    points = np.column_stack([x, y])[steady].astype(float) * scale
    if not len(points):
        return
    contrast, change = contrast[steady], change[steady]
    # What belongs to the subject is steadier along its track than at one place on the sensor.
    along = np.array(
        [sample(band, at / scale) for band, at in zip(bands, tracks.follow(points), strict=True)]
    )
    stays = np.abs(along - contrast).mean(axis=0) > 1.2 * change
    for i in np.flatnonzero(stays & (tracks.travel(points) > _LEAST_TRAVEL * _RADIUS * scale)):
        depth = min(_DEPTH_PER_CONTRAST * float(contrast[i]), 0.5)
        guess = Shadow(points[i, 0], points[i, 1], _RADIUS * scale, 0.5 * scale, depth)
        yield float(contrast[i] ** 1.5 / change[i]), guess


def sample(image: Array, points: Array) -> Array:
    """Values at ``(..., 2)`` points. Edge pixels repeat past the image."""
    flat = points.reshape(-1, 2).astype(np.float32)
    grid = np.resize(flat, (-(-len(flat) // 256), 256, 2))  # remap takes under 32,767 a side
    values = cv2.remap(
        image, grid[..., 0], grid[..., 1], cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    return np.asarray(values.ravel()[: len(flat)].reshape(points.shape[:-1]))
