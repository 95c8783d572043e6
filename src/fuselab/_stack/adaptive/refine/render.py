"""What a frame should look like, given the sharp image and each pixel's blur."""

from functools import cache

import cv2
import numpy as np

from ...._core.arrays import Array
from ...._filters.disc import disc
from ...._filters.planes import in_bands
from ...._native.stack import defocus_rows, run_ends

WIDEST = 32  # pixels of radius; a wider blur is drawn as this one
_WHOLE_CHORDS = 4  # a wider disc's chords end on whole pixels, which halves the work
_FINEST_STEP, _RELATIVE_STEP = 0.2, 0.1  # between the radii of neighbouring layers


def to_light(planes: Array, gamma: float) -> Array:
    """Planes on 0..1 as opaque linear light, ``(rows, columns, 4)``."""
    light = np.ones((*planes.shape[1:], 4), np.float32)
    for channel, plane in enumerate(planes):
        light[..., channel] = cv2.pow(np.maximum(plane, 0), gamma)
    return light


def defocused(light: Array, radii: Array, gamma: float, channels: int) -> Array:
    """Planes on 0..1. ``radii`` are positive in front of the focus, and negative behind it."""
    table, chords = _layers()
    height, width = radii.shape
    places = (np.clip(radii, -WIDEST, WIDEST) + (WIDEST + _FINEST_STEP / 2)) / _FINEST_STEP
    labels = table[places.astype(np.int32, order="C")]
    ends = run_ends(labels)
    reach = int(np.count_nonzero(chords[[labels.min(), labels.max()], :, 1], axis=1).max())
    planes = np.empty((channels, height, width), np.float32)

    def render_band(rows: slice) -> None:
        seen = defocus_rows(light, labels, ends, chords, reach, rows)
        opacity = np.maximum(seen[..., 3], 1e-6)
        for channel in range(channels):
            planes[channel, rows] = np.maximum(seen[..., channel] / opacity, 0) ** (1 / gamma)

    in_bands(render_band, radii.shape)
    return planes


@cache
def _layers() -> tuple[Array, Array]:
    """The layer of each evenly spaced radius, and the chords of each layer's disc."""
    sizes = [0.0, 0.6]
    while sizes[-1] < WIDEST:
        sizes.append(min(sizes[-1] + max(_FINEST_STEP, _RELATIVE_STEP * sizes[-1]), WIDEST))
    chords = np.zeros((len(sizes), WIDEST + 2, 2), np.float32)
    for chord, size in zip(chords, sizes, strict=True):
        kernel = disc(size)
        rows = kernel[len(kernel) // 2 :]
        rows = rows[rows.any(axis=1)]
        halves = (rows.sum(axis=1) / rows.max(axis=1) - 1) / 2
        halves = halves.round() if size > _WHOLE_CHORDS else halves
        chord[: len(rows)] = np.column_stack([halves, rows.sum(axis=1) / (2 * halves + 1)])
    signed = np.array([-size for size in sizes[:0:-1]] + sizes)
    even = np.arange(-WIDEST, WIDEST + 2 * _FINEST_STEP, _FINEST_STEP)
    table = np.abs(even[:, None] - signed).argmin(axis=1).astype(np.uint8)
    return table, np.concatenate([chords[:0:-1], chords])
