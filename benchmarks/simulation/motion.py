"""Subjects that do not hold still, and a score that forgives a smooth warp but no ghost."""

from collections.abc import Sequence

import cv2
import numpy as np

from fuselab._core.arrays import Array, cast
from fuselab._simulate.defocus import Layer

INNER = np.s_[20:-20, 20:-20]
_DEPTH_SLICES = 24


def displaced(image: Array, field: Array) -> Array:
    """The image sampled at each pixel's place plus its ``(x, y)`` of the field."""
    places = np.dstack(np.indices(image.shape[:2], np.float32)[::-1]) + field.astype(np.float32)
    return cv2.remap(image, places, None, cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT)


def sway(size: tuple[int, ...], pixels: float, random: np.random.Generator) -> Array:
    """A smooth field, as of leaves in a breeze."""
    cells = int(random.integers(3, 7))
    coarse = pixels * random.standard_normal((cells, cells, 2), np.float32)
    return cv2.resize(coarse, size[1::-1], interpolation=cv2.INTER_CUBIC)


def seen_from(layers: Sequence[Layer], step: Array) -> list[Layer]:
    """The scene after a sideways step of the camera, in pixels for each frame of depth."""
    seen = []
    for layer in layers:
        depth = layer.depth.astype(np.float32)
        found = depth.copy()
        for level in np.linspace(depth.min(), depth.max(), _DEPTH_SLICES):  # the nearest wins
            there = displaced(depth, np.broadcast_to(level * step, (*depth.shape, 2)))
            found = np.where(np.abs(there - level) <= np.ptp(depth) / _DEPTH_SLICES, there, found)
        colour, alpha = (
            displaced(plane.astype(np.float32), found[..., None] * step).clip(0, 1)
            for plane in (layer.colour, layer.alpha)
        )
        seen.append(Layer(colour, layer.alpha if layer.alpha.min() == 1 else alpha, found))
    return seen


def settled(truth: Array, result: Array) -> Array:
    """The truth, warped smoothly onto the result."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(0)
    grays = [cv2.cvtColor(cast(image, np.uint8), cv2.COLOR_RGB2GRAY) for image in (result, truth)]
    return displaced(truth, cv2.GaussianBlur(flow.calc(*grays, None), (0, 0), 6))


def settled_psnr(result: Array, truth: Array) -> float:
    """The better PSNR, against the truth or against the truth settled onto the result."""
    return max(cv2.PSNR(result[INNER], image[INNER]) for image in (truth, settled(truth, result)))
