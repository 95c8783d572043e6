"""Subjects that contrast alone gets wrong: smooth metal, clipped glints and things that move."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from fuselab._core.arrays import Array, block_means
from fuselab._simulate.defocus import Layer, expose, render
from simulation.scenes import flatten, hairs, random_scene, smooth_field, solid, surface

_FINE = 4  # outlines are drawn this much larger and reduced
_TILE = 48  # pixels


@dataclass(frozen=True)
class Shoot:
    """8-bit frames. What moves has a truth for each moment, and any one of them will do."""

    frames: list[Array]
    truths: list[Array]
    depth: Array

    def psnr(self, image: Array) -> float:
        """Each tile is held to the moment that it is most like."""
        errors = [block_means(np.square(image - t).mean(axis=2), _TILE) for t in self.truths]
        return float(10 * np.log10(255**2 / np.min(errors, axis=0).mean()))


Scene = Callable[[int], list[Layer]]
"""The layers at each frame's moment."""


def _backdrop(photos: Sequence[Array], size: int, random: np.random.Generator) -> Layer:
    whole = np.ones((size, size), np.float32)
    return Layer(surface(photos, size, random), whole, 0 * whole)


def still(photos: Sequence[Array], size: int, near: int, random: np.random.Generator) -> Scene:
    layers = random_scene(photos, size, near, random)
    layers = [flatten(layers)] if random.random() < 0.5 else layers
    return lambda _: layers


def hair(photos: Sequence[Array], size: int, near: int, random: np.random.Generator) -> Scene:
    depth = np.full((size, size), random.integers(near // 2, near + 1), float)
    tuft = Layer(surface(photos, size, random), hairs(size, random), depth)
    layers = [_backdrop(photos, size, random), tuft]
    return lambda _: layers


def metal(photos: Sequence[Array], size: int, near: int, random: np.random.Generator) -> Scene:
    """Rods, or a lump, with shading but no texture."""
    canvas = np.zeros((size * _FINE, size * _FINE), np.float32)
    for _ in range(random.integers(1, 3)):
        start, end = random.integers(0, len(canvas), (2, 2)).tolist()
        cv2.line(canvas, start, end, (1,), int(random.integers(8, 40)) * _FINE)
    alpha = block_means(canvas, _FINE) if random.random() < 0.6 else solid(size, random)
    tone = random.uniform(0.15, 0.8) + random.normal(0, 0.03, 3)
    colour = (tone * (1 + 0.12 * smooth_field(size, 4, random)[..., None])).clip(0, 1)
    depth = np.full((size, size), random.integers(near // 2 + 1, near + 1), float)
    layers = [_backdrop(photos, size, random), Layer(colour.astype(np.float32), alpha, depth)]
    return lambda _: layers


def glints(photos: Sequence[Array], size: int, near: int, random: np.random.Generator) -> Scene:
    """Points of up to a hundred times the light that clips, or a clipped sky behind it all."""
    layers = (metal if random.random() < 0.5 else still)(photos, size, near, random)(0)
    if len(layers) > 1 and random.random() < 0.25:
        sky = np.full_like(layers[0].colour, random.uniform(1, 1.8))
        return lambda _: [replace(layers[0], colour=sky), *layers[1:]]
    colour, places = layers[-1].colour.copy(), np.argwhere(layers[-1].alpha == 1)
    for y, x in random.permutation(places)[: random.integers(2, 8)].tolist():
        bright = float(np.exp(random.uniform(0.3, 2.1)))
        cv2.circle(colour, (x, y), int(random.integers(1, 5)), (bright,) * 3, cv2.FILLED)
    return lambda _: [*layers[:-1], replace(layers[-1], colour=colour)]


def grass(photos: Sequence[Array], size: int, near: int, random: np.random.Generator) -> Scene:
    """Tufts of blades, each of which bends in its own way."""
    backdrop, colour = _backdrop(photos, size, random), surface(photos, size, random)
    depth = np.full((size, size), random.uniform(0.3, 1) * near)
    roots = np.repeat(random.uniform(0.15, 0.9, (3, 2)) * size, 6, axis=0)
    reach = random.normal((0, -35), (14, 8), (len(roots), 2))
    gusts = random.normal(0, random.uniform(1.5, 6), (near + 1, len(roots), 2)) * (1, 0.3)
    widths, along = random.integers(5, 14, len(roots)), np.linspace(0, 1, 12)[:, None]

    def at(moment: int) -> list[Layer]:
        canvas = np.zeros((size * _FINE, size * _FINE), np.float32)
        for root, tip, gust, width in zip(roots, reach, gusts[moment], widths, strict=True):
            blade = _FINE * (root + along * tip + along**2 * gust)
            cv2.polylines(canvas, [blade.astype(np.int32)], False, (1,), int(width))
        return [backdrop, Layer(colour, block_means(canvas, _FINE), depth)]

    return at


def walker(photos: Sequence[Array], size: int, near: int, random: np.random.Generator) -> Scene:
    backdrop, coat = _backdrop(photos, size, random), surface(photos, size, random)
    depth = np.full((size, size), random.uniform(0, 1) * near)
    canvas = np.zeros((size * _FINE, size * _FINE), np.float32)
    centre = (random.uniform(0.3, 0.7, 2) * len(canvas)).astype(int).tolist()
    cv2.ellipse(canvas, centre, (9 * _FINE, 24 * _FINE), 0, 0, 360, (1,), cv2.FILLED)
    alpha, pace = block_means(canvas, _FINE), random.uniform(8, 50) / near

    def at(moment: int) -> list[Layer]:
        colour, cover = (np.roll(a, round(pace * (moment - near / 2)), 1) for a in (coat, alpha))
        return [backdrop, Layer(colour, cover, depth)]

    return at


SUBJECTS = {make.__name__: make for make in (still, hair, metal, glints, grass, walker)}


def shoot(subject: str, photos: Sequence[Array], seed: int, size: int = 192) -> Shoot:
    """With a random length, aperture, noise and direction. ``photos`` give the textures."""
    random, moves = np.random.default_rng(seed), subject in ("grass", "walker")
    count = int(random.choice([3, 4, 6] if moves else [3, 8, 12]))
    scene = SUBJECTS[subject](photos, size, count - 1, random)
    widest = random.uniform(1, 8) if moves else random.uniform(0.4, 1) * (2 * count + 2)
    noise, order = np.exp(random.uniform(-0.5, 1.3)), range(count)[:: random.choice([-1, 1])]
    frames = [expose(render(scene(i), i, widest / (count - 1), 0.5), noise, random) for i in order]
    truths = [255 * render(scene(i), 0, 0, count) for i in (order if moves else [0])]
    depth = flatten(scene(0)).depth
    return Shoot(frames, truths, depth if order[0] == 0 else count - 1 - depth)
