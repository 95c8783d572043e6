"""Fluorescent specimens under a microscope, where each slice shows different things."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from fuselab._core.arrays import Array

SHAPES = ("beads", "cells", "filaments", "mixed")
_MARGIN = 16  # pixels of specimen around the field, which drift brings into view
_LATERAL = 1.2  # the point spread's sigma, in pixels
_PIXELS_PER_SLICE = 3.0


@dataclass(frozen=True)
class Specimen:
    """Noise-free photons in each voxel, with a margin; and the camera that will record them."""

    light: Array
    objects: int
    background: float
    offset: float

    @property
    def field(self) -> Array:
        return self.light[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN]

    def record(self, random: np.random.Generator, drift: Array | None = None) -> Array:
        """16-bit slices with shot and read noise, each moved by its ``(x, y)`` of ``drift``."""
        slices = self.light
        if drift is not None:
            moved = zip(slices, drift, strict=True)
            slices = np.array([ndimage.shift(s, by[::-1], mode="nearest") for s, by in moved])
        light = slices[:, _MARGIN:-_MARGIN, _MARGIN:-_MARGIN].clip(0) + self.background
        counts = random.poisson(light) + random.normal(self.offset, 2, light.shape)
        return np.asarray(counts.round().clip(0, 65535), np.uint16)


def random_specimen(
    objects: int,
    random: np.random.Generator,
    *,
    shape: str = "mixed",
    haze: float = 0.0,
    slices: int = 16,
    size: int = 192,
    peak: float | None = None,
) -> Specimen:
    """Objects at random depths, dimmer the deeper they lie.

    ``haze`` is the share of out-of-focus light that is not rejected: 0 in an ideal confocal
    microscope, and 1 in a widefield one. ``peak`` is the brightest voxel's photons.
    """
    grid = np.array([slices, size + 2 * _MARGIN, size + 2 * _MARGIN])
    dye = np.zeros(grid, np.float32)
    for _ in range(objects):
        kind = random.choice(SHAPES[:3], p=[0.6, 0.2, 0.2]) if shape == "mixed" else shape
        points, brightness = _emitters(str(kind), random)
        points = points / [_PIXELS_PER_SLICE, 1, 1] + random.uniform(0, 1, 3) * grid
        inside = points[((points >= 0) & (points < grid)).all(axis=1)].astype(int)
        np.add.at(dye, tuple(inside.T), brightness * random.uniform(0.3, 1))
    light = _image(dye, random.uniform(0.7, 1.8), haze)
    light *= np.exp(-random.uniform(0, 1) * np.linspace(0, 1, slices))[:, None, None]
    light *= (peak or 10 ** random.uniform(2, 3.5)) / (light.max() or 1)
    return Specimen(light, objects, random.uniform(1, 20), random.choice([10, 100, 500]))


def random_drift(slices: int, pixels: float, random: np.random.Generator) -> Array:
    """A steady slide, a wander or a vibration, whose furthest two positions are that far apart."""
    steady = np.outer(np.arange(slices), random.normal(size=2))
    shaken = random.normal(size=(slices, 2))
    path = [steady, shaken.cumsum(axis=0), shaken][random.integers(3)]
    return np.asarray(path * pixels / np.linalg.norm(path[:, None] - path, axis=2).max())


def _emitters(kind: str, random: np.random.Generator) -> tuple[Array, float]:
    """An object's points around its centre, as ``(z, y, x)`` in pixels, and each one's dye."""
    if kind == "beads":
        return np.zeros((1, 3)), 1.0
    directions = random.normal(size=(3000, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    if kind == "filaments":
        along = np.linspace(-1, 1, 300)[:, None] * random.uniform(10, 50)
        course = along * directions[0] + along**2 * directions[1] / 150
        return course * [0.5, 1, 1], 0.08
    radii = random.uniform(4, 11, 3)
    hollow = random.random() < 0.5
    reach = 1.0 if hollow else random.random((len(directions), 1)) ** (1 / 3)
    turn = np.linalg.qr(random.normal(size=(3, 3)))[0]
    return (directions * reach * radii) @ turn, float(radii.prod()) / 12000


def _image(dye: Array, axial: float, haze: float) -> Array:
    """Each slice sums every plane of dye, blurred by its distance and dimmed by the pinhole."""
    light = np.zeros_like(dye)
    for distance in range(len(dye)):
        passed = haze + (1 - haze) * np.exp(-0.5 * (distance / axial) ** 2)
        if passed < 1e-3:
            break
        sigma = _LATERAL * np.hypot(1, distance / axial / 1.5)
        blurred = passed * np.array([cv2.GaussianBlur(plane, (0, 0), sigma) for plane in dye])
        light[distance:] += blurred[: len(dye) - distance]
        if distance:
            light[:-distance] += blurred[distance:]
    return light


def seeded_specimen(seed: int) -> tuple[Specimen, np.random.Generator]:
    """One of a varied series, with 5 to 500 objects, and the generator to go on with."""
    random = np.random.default_rng(seed)
    objects = round(5 * 100 ** random.random())
    haze = [0, 0, 0.1, 1][seed // 4 % 4]
    slices = int(random.integers(8, 25))
    shape = SHAPES[seed % 4]
    return random_specimen(objects, random, shape=shape, haze=haze, slices=slices), random
