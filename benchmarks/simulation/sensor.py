"""Stacks that breathe, with dust and hot pixels on the sensor or dark specks on the subject."""

from dataclasses import dataclass

import cv2
import numpy as np
import skimage.data

from fuselab._core.arrays import Array
from fuselab._filters.disc import disc
from fuselab._simulate.defocus import Layer, expose, render

SIZE = (240, 320)
_PHOTOS = ("coffee", "astronaut", "chelsea", "rocket")


@dataclass(frozen=True)
class Shoot:
    """The same frames from a clean sensor and a dirty one. Places are ``(x, y)``."""

    clean: list[Array]
    dirty: list[Array]
    dust: Array
    hot_pixels: Array


def shoot(seed: int, *, specks: int = 0, count: int = 10) -> Shoot:
    random = np.random.default_rng(seed)
    photo = getattr(skimage.data, _PHOTOS[seed % len(_PHOTOS)])()
    colour = cv2.resize(photo, SIZE[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    colour = (0.15 + 0.8 * colour) * _spots(_places(specks, random), (1, 4), (0.2, 0.8), random)
    depth = np.tile(np.linspace(0, count - 1, SIZE[1]), (SIZE[0], 1))
    scene = [Layer(colour, np.ones(SIZE, np.float32), depth)]
    aperture, noise = random.uniform(0.1, 0.9), random.uniform(0.5, 3)
    breathing, shake = random.uniform(0.002, 0.008), random.choice([0, 0.3, 2])
    dust, hot = _places(10, random), _places(10, random)
    light = _spots(dust, (2, 7), (0.1, 0.4), random)
    glow = np.zeros((*SIZE, 3), np.float32)
    glow[hot[:, 1], hot[:, 0], random.integers(0, 3, len(hot))] = random.uniform(0.3, 1, len(hot))
    clean, dirty = [], []
    for index in range(count):
        zoom = 1 + breathing * (index - count // 2)
        motion = cv2.getRotationMatrix2D((SIZE[1] / 2, SIZE[0] / 2), 0, zoom)
        motion[:, 2] += random.normal(0, shake, 2)
        still = render(scene, index, aperture, step=1)
        frame = cv2.warpAffine(
            still, motion, SIZE[::-1], flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT
        )
        for frames, image in (clean, frame), (dirty, frame * light + glow):
            frames.append(expose(image.clip(0, 1), noise, np.random.default_rng([seed, index])))
    return Shoot(clean, dirty, dust, hot)


def _places(count: int, random: np.random.Generator) -> Array:
    return random.integers(12, np.subtract(SIZE[::-1], 12), (count, 2))


def _spots(
    places: Array,
    radii: tuple[float, float],
    depths: tuple[float, float],
    random: np.random.Generator,
) -> Array:
    """The light that is left by blurred discs."""
    light = np.ones(SIZE, np.float32)
    for x, y in places:
        point, shape = np.zeros(SIZE, np.float32), disc(random.uniform(*radii))
        point[y, x] = random.uniform(*depths) / shape.max()
        light *= 1 - cv2.GaussianBlur(
            cv2.filter2D(point, -1, shape), (0, 0), random.uniform(0.4, 1.5)
        )
    return light[..., None]
