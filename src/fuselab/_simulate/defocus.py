"""Rendering a layered scene through a lens with a shallow depth of field."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from .._core.arrays import Array
from .._filters.disc import disc

_GAMMA = 2.2


@dataclass(frozen=True)
class Layer:
    """A surface: RGB on 0..1, its opacity, and its depth in frame indices (higher is nearer)."""

    colour: Array
    alpha: Array
    depth: Array


def render(
    layers: Sequence[Layer],
    focus: float,
    aperture: float,
    step: float = 0.25,
    spread: Callable[[float], Array] | None = None,
) -> Array:
    """Photograph the layers, given from far to near, in linear light.

    A point ``d`` frames from the focus spreads over a disc of radius ``aperture * d`` pixels, and a
    blurred near layer lets the far ones show through its rim. Depth is cut into slices ``step``
    thick. An aperture of 0 gives the all-in-focus truth. Returns gamma-encoded RGB on 0..1.
    ``spread`` gives another lens's kernel for a radius, which is negative behind the focus.
    """
    spread = spread or (lambda radius: disc(abs(radius)))
    light = np.zeros_like(layers[0].colour, np.float32)
    for layer in layers:
        colour, coverage = _defocus(layer, focus, aperture, step, spread)
        light += coverage * (colour - light)
    return np.asarray(np.clip(light, 0, 1) ** (1 / _GAMMA))


def expose(image: Array, noise: float, random: np.random.Generator) -> Array:
    """Round to 8 bits, with shot and read noise whose sigma at mid-gray is ``noise`` levels."""
    sigma = noise * np.sqrt(0.5 + image)
    noisy = image * 255 + sigma * random.standard_normal(image.shape, np.float32)
    return np.asarray(np.clip(np.rint(noisy), 0, 255), np.uint8)


def _defocus(
    layer: Layer, focus: float, aperture: float, step: float, spread: Callable[[float], Array]
) -> tuple[Array, Array]:
    """One layer's blurred linear colour, and how much of each pixel it covers."""
    opaque = np.dstack([layer.colour**_GAMMA, np.ones_like(layer.alpha)]).astype(np.float32)
    seen = np.zeros_like(opaque)
    coverage = np.zeros_like(opaque[..., 3:])
    slices = np.rint(layer.depth / step)
    for index in np.unique(slices[layer.alpha > 0]):
        part = opaque * (layer.alpha * (slices == index))[..., None].astype(np.float32)
        blurred = cv2.filter2D(part, -1, spread(aperture * (index * step - focus)))
        seen = seen * (1 - blurred[..., 3:]) + blurred
        coverage += blurred[..., 3:]
    if layer.alpha.min() == 1:  # light from neighbouring slices need not add up to exactly 1
        coverage[:] = 1
    return seen[..., :3] / np.maximum(seen[..., 3:], 1e-6), np.clip(coverage, 0, 1)
