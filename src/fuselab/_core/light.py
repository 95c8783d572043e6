"""Between light and the levels that stand for it."""

from collections.abc import Callable

import numpy as np

from .arrays import Array
from .work import for_each, spans

LEVELS = np.linspace(0, 1, 65536)
"""Every 16-bit level, on 0..1."""
_BAND_PIXELS = 65536


def from_srgb(levels: Array) -> Array:
    return np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def to_srgb(light: Array) -> Array:
    light = light.clip(0, 1)
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)


def by_bands(change: Callable[[Array], Array], image: Array, dtype: type[np.generic]) -> Array:
    """A change of each pixel by itself, without a full-size temporary."""
    changed = np.empty(image.shape, dtype)

    def work(rows: slice) -> None:
        changed[rows] = change(image[rows])

    for_each(work, spans(len(image), max(1, _BAND_PIXELS // image.shape[1])))
    return changed
