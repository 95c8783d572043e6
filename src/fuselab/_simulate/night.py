"""A street at night, as a thermal camera and a colour camera on one axis would record it."""

import cv2
import numpy as np

from .._core.arrays import Array, cast
from .street import LAMPS, View, street

_SIZE = (640, 480)
_OVERSAMPLING = 2
_LAMPLIGHT = np.array([9.0, 5.6, 2.4], np.float32)
_SKYLIGHT = np.array([0.016, 0.021, 0.036], np.float32)
_READ_NOISE, _SHOT_NOISE = 0.014, 0.0006
_THERMAL_BLUR, _THERMAL_NOISE = 0.9, 0.12
_BLACK_CELSIUS, _WHITE_CELSIUS = 0.0, 34.0


def night_pair(seed: int = 0) -> tuple[Array, Array]:
    """An aligned 640x480 pair, both 8-bit: gray white-hot infrared, and dark, noisy colour."""
    random = np.random.default_rng(seed)
    view = street(_SIZE[0] * _OVERSAMPLING, _SIZE[1] * _OVERSAMPLING, random)
    return _infrared(view, random), _visible(view, random)


def _visible(view: View, random: np.random.Generator) -> Array:
    lit = np.zeros(view.depth.shape, np.float32)
    x, y, z = view.position()
    for lamp_x, lamp_y, lamp_z in LAMPS:
        below = np.maximum(lamp_y - y, 0.25)
        squared = (x - lamp_x) ** 2 + below**2 + (z - lamp_z) ** 2 + 0.5
        lit += 2.5 * (below**2 / squared) ** 1.5 / squared  # a shade throws the light downward
    light = _SKYLIGHT + lit[..., None] * _LAMPLIGHT
    radiance = cv2.resize(view.colour * light + view.glow, _SIZE, interpolation=cv2.INTER_AREA)
    glare = np.maximum(radiance - 1, 0)
    for sigma, share in ((3, 0.1), (14, 0.08)):
        radiance = radiance + share * cv2.GaussianBlur(glare, (0, 0), sigma)
    encoded = np.clip(radiance, 0, 1) ** (1 / 2.2)
    grain = random.standard_normal((*encoded.shape[:2], 1)) + random.normal(0, 0.6, encoded.shape)
    return cast(255 * (encoded + grain * np.sqrt(_READ_NOISE**2 + _SHOT_NOISE * encoded)), np.uint8)


def _infrared(view: View, random: np.random.Generator) -> Array:
    sharp = cv2.resize(view.celsius, _SIZE, interpolation=cv2.INTER_AREA)
    celsius = cv2.GaussianBlur(sharp, (0, 0), _THERMAL_BLUR)
    stripes = random.normal(0, _THERMAL_NOISE / 3, _SIZE[0])  # each column has its own amplifier
    measured = celsius + stripes + random.normal(0, _THERMAL_NOISE, celsius.shape)
    return cast(255 * (measured - _BLACK_CELSIUS) / (_WHITE_CELSIUS - _BLACK_CELSIUS), np.uint8)
