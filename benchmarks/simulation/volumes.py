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


@dataclass(frozen=True)
class Target:
    """An object to measure: its pixels, and its peak in units of the background's noise."""

    mask: Array
    best_slice: int
    brightness: float


def photometry_field(
    shape: str, haze: float, brightness: tuple[float, float], random: np.random.Generator
) -> tuple[Specimen, list[Target], float]:
    """Beads or nuclei that nearly touch, each at its own depth and brightness; and the noise."""
    slices, size, pitch = int(random.integers(9, 21)), 160, 16 if shape == "beads" else 26
    background, axial = random.uniform(10, 100), random.uniform(0.8, 1.6)
    noise, side = float(np.sqrt(background + 4)), size + 2 * _MARGIN
    light, targets = np.zeros((slices, side, side), np.float32), []
    reach = 3 * _MARGIN if haze else _MARGIN + 4
    z, y, x = np.indices((slices, 2 * reach, 2 * reach)) - np.reshape(
        [0, reach, reach], (3, 1, 1, 1)
    )
    starts = range(_MARGIN + pitch // 2 + 2, _MARGIN + size - pitch // 2, pitch)
    for place in random.permutation([(a, b) for a in starts for b in starts])[:24]:
        radius = 0.5 if shape == "beads" else random.uniform(5, 9)
        depth = (z - random.integers(2, slices - 2)) * _PIXELS_PER_SLICE
        dye = np.float32(depth**2 + y**2 + x**2 <= radius**2)
        own = _image(dye * random.uniform(0.6, 1, dye.shape).astype(np.float32), axial, haze)
        peak = float(np.exp(random.uniform(*np.log(brightness))))
        own *= peak * noise / own.max()
        inside = (y**2 + x**2)[0] <= (radius + 2.5 * _LATERAL) ** 2
        to_field = np.float32([[1, 0, place[1] - reach], [0, 1, place[0] - reach]])
        light += [cv2.warpAffine(plane, to_field, (side, side)) for plane in own]
        mask = cv2.warpAffine(inside.view(np.uint8), to_field, (side, side)) > 0
        best = int(own[:, inside].sum(axis=1).argmax())
        targets.append(Target(mask[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN], best, peak))
    return Specimen(light, len(targets), background, 100), targets, noise
