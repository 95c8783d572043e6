"""Between light and the levels that stand for it."""

import numpy as np

from .arrays import Array


def from_srgb(levels: Array) -> Array:
    return np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def to_srgb(light: Array) -> Array:
    light = light.clip(0, 1)
    return np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
