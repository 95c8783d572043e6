"""Small stacks on which to compare stacking methods that differ only slightly."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import skimage.data

import fuselab
from fuselab._core.arrays import Array
from fuselab._simulate.defocus import Layer
from fuselab._simulate.samples import motorcycle_scene

from .lenses import photograph
from .scenes import flatten, random_scene

Stack = tuple[list[Array], Array]
Contest = tuple[list[Array], Array, list[Array]]
Settings = list[tuple[str, dict[str, Any]]]

GOOD: Settings = [
    *(("adaptive", {"sharpness": sharpness}) for sharpness in (0, 0.5, 1)),
    ("gf", {}),
    *((name, {"measure": "laplacian"}) for name in ("qebif", "bs-qebif")),
]
_SIDE = 192
_PHOTOS = ("coffee", "chelsea", "astronaut", "rocket", "immunohistochemistry", "gravel", "brick")


def rival_stack(seed: int) -> Stack:
    """The 8-bit frames and truth of a real depth map, drawn layers or a drawn relief, in turn."""
    random = np.random.default_rng(seed)
    count = int(random.integers(6, 15))
    if seed % 3 == 0:
        layers = [_real_part(count - 1, random)]
    else:
        layers = random_scene(_photos(), _SIDE, count - 1, random)
        layers = layers if seed % 3 == 1 else [flatten(layers)]
    noise = float(np.exp(random.uniform(np.log(0.6), np.log(7))))
    frames, truth = photograph(layers, count, noise, seed % 2 == 0, random)
    return frames, truth.round().clip(0, 255).astype(np.uint8)


@cache
def _photos() -> list[Array]:
    photos = (getattr(skimage.data, name)() for name in _PHOTOS)
    return [photo if photo.ndim == 3 else np.dstack([photo] * 3) for photo in photos]


def _real_part(far: int, random: np.random.Generator) -> Layer:
    real, side = motorcycle_scene(1), int(random.uniform(_SIDE, 2 * _SIDE))
    top, left = (random.integers(length - side) for length in real.depth.shape)
    area, size = np.s_[top : top + side, left : left + side], (_SIDE, _SIDE)
    colour = cv2.resize(real.colour[area], size, interpolation=cv2.INTER_AREA)
    depth = cv2.resize(real.depth[area], size, interpolation=cv2.INTER_NEAREST_EXACT)
    contrast = random.uniform(0.4, 1)
    colour = contrast * colour + (1 - contrast) * random.random(3)
    return Layer(colour.astype(np.float32), np.ones(size, np.float32), depth * far)


def contest(name: str, stack: Callable[[], Stack], settings: Settings) -> Contest:
    """The frames, the truth and each result. ``FUSELAB_RESULTS`` names a folder to keep them in."""
    folder = os.environ.get("FUSELAB_RESULTS")
    kept = Path(folder, f"{name}.npz") if folder else None
    if kept and kept.exists():
        with np.load(kept) as arrays:
            return list(arrays["frames"]), arrays["truth"], list(arrays["results"])
    frames, truth = stack()
    results = [
        fuselab.fuse_stack(frames, method=method, align="none", **options).image
        for method, options in settings
    ]
    if kept:
        np.savez(kept, frames=frames, truth=truth, results=results)
    return frames, truth, results
