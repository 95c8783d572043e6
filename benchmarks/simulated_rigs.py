"""Pairs from two-camera rigs whose true transform is known, from easy to hopeless."""

import cv2
import numpy as np

from fuselab._align.rig import Rig
from fuselab._align.rig.geometry import centre, similarity
from fuselab._core.arrays import Array

PHOTO = (480, 640)
_MARGIN = 200  # of scene around the photo, for a thermal camera that sees more


def simulated_rig(seed: int) -> tuple[Array, Array, Rig]:
    """A thermal image, its photo, and the truth. Half of the lenses distort."""
    random = np.random.default_rng(seed)
    width = int(random.choice([160, 240, 320]))
    size, middle = (width * 3 // 4, width), centre(PHOTO)
    scale = random.uniform(0.6, 1.2) * PHOTO[1] / width
    aim = middle + random.uniform(-30, 30, 2)
    matrix = similarity(scale, random.uniform(-3, 3), centre(size), np.zeros(2))
    if random.random() < 0.3:
        matrix = np.vstack([np.eye(2, 3), [*random.normal(0, 4e-5, 2), 1]]) @ matrix
    matrix = similarity(1, 0, np.zeros(2), aim) @ matrix
    lens = random.uniform(-0.08, 0.3) if random.random() < 0.5 else 0.0
    truth = Rig(matrix / matrix[2, 2], size, PHOTO, "homography", lens=lens)

    heat, light = _scene(random)
    places = truth.to_visible(np.indices(size)[::-1].reshape(2, -1).T) + _MARGIN
    x, y = places.T.reshape(2, *size).astype(np.float32)
    heat = cv2.GaussianBlur(heat, (0, 0), scale * random.uniform(0.5, 1.1))
    ir = cv2.remap(heat, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    photo = cv2.GaussianBlur(light, (0, 0), 0.8)[_MARGIN:-_MARGIN, _MARGIN:-_MARGIN]
    ir = ir + random.normal(0, 10 ** random.uniform(-2.3, -1.2), size)
    photo = np.clip(photo + random.normal(0, 0.01, PHOTO), 0, 1)
    return ir.astype(np.float32), photo.astype(np.float32), truth


def _scene(random: np.random.Generator) -> tuple[Array, Array]:
    """Boxes and discs below a blank sky. Only some of them show in both heat and light."""
    height, width = (side + 2 * _MARGIN for side in PHOTO)
    heat, light = np.full((2, height, width), 0.5, np.float32)
    shared, horizon = random.uniform(0.1, 0.8), _MARGIN + random.uniform(-200, 250)
    parallax = random.uniform(0, 1.5)
    for _ in range(round(10 ** random.uniform(1.7, 2.8))):
        place = random.uniform([0, horizon], [width, height])
        sides, degrees = random.uniform(12, 110, 2), random.choice([0, random.uniform(0, 180)])
        is_box, in_both = random.random() < 0.6, random.random() < shared
        for index in (0, 1) if in_both else (random.integers(2),):
            shifted = place + np.array([index * random.normal(0, parallax), 0])
            shape = (shifted.tolist(), sides.tolist(), float(degrees))
            image, value = (heat, light)[index], (random.uniform(0.1, 0.9),)
            if is_box:
                cv2.fillConvexPoly(image, cv2.boxPoints(shape).round().astype(np.int32), value)
            else:
                cv2.ellipse(image, shape, value, -1)
    return heat, light
