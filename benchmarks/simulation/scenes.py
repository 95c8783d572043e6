"""Random layered scenes, and stacks photographed of them, for tuning and testing."""

from collections.abc import Sequence

import cv2
import numpy as np

from fuselab._core.arrays import Array
from fuselab._simulate.defocus import Layer

_FINE = 4  # outlines are drawn this much larger and reduced, which anti-aliases them


def random_scene(
    photos: Sequence[Array], size: int, depth_range: float, random: np.random.Generator
) -> list[Layer]:
    """A backdrop and a few objects or tufts of hair, far to near, at depths 0 to ``depth_range``.

    Each surface is a slanted, gently curved piece of one of the 8-bit RGB ``photos``.
    """
    count = int(random.integers(1, 5))
    bounds = np.sort(random.uniform(0, depth_range, (count, 2)), axis=None).reshape(count, 2)
    layers = []
    for index, (far, near) in enumerate(bounds):
        if index == 0:
            alpha = np.ones((size, size), np.float32)
        else:
            alpha = hairs(size, random) if random.random() < 0.25 else solid(size, random)
        relief = smooth_field(size, int(random.integers(2, 4)), random)
        depth = np.interp(relief, [relief.min(), relief.max()], [far, near])
        layers.append(Layer(surface(photos, size, random), alpha, depth))
    return layers


def smooth_field(size: int, cells: int, random: np.random.Generator) -> Array:
    coarse = random.standard_normal((cells, cells), np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def surface(photos: Sequence[Array], size: int, random: np.random.Generator) -> Array:
    photo = photos[int(random.integers(len(photos)))]
    side = min(int(size * random.uniform(0.7, 2.5)), *photo.shape[:2])
    top, left = (random.integers(length - side + 1) for length in photo.shape[:2])
    piece: Array = photo[top : top + side, left : left + side] / np.float32(255)
    interpolation = cv2.INTER_AREA if side > size else cv2.INTER_CUBIC
    piece = cv2.resize(piece, (size, size), interpolation=interpolation)
    contrast = random.choice([0.05, 0.3, 0.6, 1, 1])  # much of a real scene is nearly plain
    plain = np.clip(piece.mean(axis=(0, 1)) + random.normal(0, 0.12, 3), 0.02, 0.95)
    brightness = random.choice([0.25, 1, 1, 1, 1.3])
    return np.asarray(np.clip(brightness * (plain + contrast * (piece - plain)), 0, 1), np.float32)


def solid(size: int, random: np.random.Generator) -> Array:
    field = smooth_field(size * _FINE, int(random.integers(3, 8)), random)
    inside = field > np.quantile(field[::8, ::8], random.uniform(0.5, 0.85))
    outline: Array = inside.astype(np.float32)
    return cv2.resize(outline, (size, size), interpolation=cv2.INTER_AREA)


def hairs(size: int, random: np.random.Generator) -> Array:
    canvas = np.zeros((size * _FINE, size * _FINE), np.float32)
    along = np.linspace(0, 1, 24)[:, None]
    for _ in range(random.integers(1, 7)):
        start, bend, end = random.uniform(0, len(canvas), (3, 2))
        curve = (1 - along) ** 2 * start + 2 * along * (1 - along) * bend + along**2 * end
        cv2.polylines(canvas, [curve.astype(np.int32)], False, (1,), int(random.integers(3, 16)))
    return cv2.resize(canvas, (size, size), interpolation=cv2.INTER_AREA)


def flatten(layers: Sequence[Layer]) -> Layer:
    """The scene as an RGB-D camera records it: one surface, with nothing behind its edges."""
    colour, depth = layers[0].colour, layers[0].depth
    for layer in layers[1:]:
        colour = colour + layer.alpha[..., None] * (layer.colour - colour)
        depth = np.where(layer.alpha > 0.5, layer.depth, depth)
    return Layer(colour, layers[0].alpha, depth)
