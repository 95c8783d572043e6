"""Stacks from cameras that differ as real ones do: in aperture, steps, tone curve and direction."""

import math
from collections.abc import Sequence
from functools import cache, partial

import cv2
import numpy as np

from fuselab._core.arrays import Array
from fuselab._simulate.defocus import Layer, expose, render

_SUBSAMPLES = 6


@cache
def iris(blades: int, rim: float, radius: float) -> Array:
    """A polygon, turned over behind the focus, whose rim is ``1 + rim`` times as bright."""
    side = 2 * math.ceil(abs(radius)) + 1
    if abs(radius) < 0.4:
        return np.ones((1, 1), np.float32)
    offsets = ((np.arange(side * _SUBSAMPLES) + 0.5) / _SUBSAMPLES - side / 2) / radius
    x, y = np.meshgrid(offsets, offsets)
    angles = 0.3 + 2 * np.pi * np.arange(blades) / blades
    reach = np.max([x * np.cos(angle) + y * np.sin(angle) for angle in angles], axis=0)
    light = (reach <= np.cos(np.pi / blades)) * (1 + rim * reach**2)
    kernel = cv2.resize(light, (side, side), interpolation=cv2.INTER_AREA)
    return np.asarray(kernel / kernel.sum(), np.float32)


def photograph(
    layers: Sequence[Layer], count: int, noise: float, is_ideal: bool, random: np.random.Generator
) -> tuple[list[Array], Array]:
    """The 8-bit frames and their truth. An ideal camera has a round iris and even steps."""
    aperture = np.exp(random.uniform(np.log(0.6), np.log(2.2)))
    steps = np.ones(count) if is_ideal else random.uniform(0.6, 1.4, count)
    places = np.interp(steps.cumsum(), [steps[0], steps.sum()], [0, count - 1])
    spread = None if is_ideal else partial(iris, random.integers(5, 9), random.uniform(-0.6, 1))
    contrast, power = (0, 1) if is_ideal else (random.uniform(0, 0.7), random.uniform(0.8, 1.3))
    softness = 0 if is_ideal else random.choice([0, 0.5, 0.9])

    def shot(focus: float, aperture: float) -> Array:
        image = render(layers, focus, aperture, spread=spread)
        if softness:
            image = cv2.GaussianBlur(image**2.2, (0, 0), softness) ** (1 / 2.2)
        image = image**power
        return np.asarray(image + contrast * (image**2 * (3 - 2 * image) - image), np.float32)

    frames = [expose(shot(place, aperture), noise, random) for place in places]
    return frames[:: random.choice([-1, 1])], 255 * shot(0, 0)
