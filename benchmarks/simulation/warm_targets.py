"""Warm targets of known outline, pasted into an infrared frame."""

import cv2
import numpy as np

from fuselab._core.arrays import Array, cast

_OPTICAL_BLUR = 0.9
_UNEVENNESS = 6.0  # levels, as of clothes and panels


def paste_targets(
    frame: Array, coverage: float, seed: int, margin: tuple[float, float] = (20, 80)
) -> tuple[Array, Array]:
    """An 8-bit frame with one to eight ellipses over about that share of it, and their mask.

    Each has its own level, within ``margin`` of the frame's 99.9th percentile.
    """
    random = np.random.default_rng(seed)
    count = int(random.integers(1, 9))
    radius = np.sqrt(coverage * frame.size / count / np.pi)
    warmest = np.percentile(frame, 99.9)
    scene, mask = frame.astype(np.float32), np.zeros(frame.shape, bool)
    patches = cv2.GaussianBlur(random.standard_normal(frame.shape, np.float32), (0, 0), 3)
    patches *= _UNEVENNESS / patches.std()
    for _ in range(count):
        stretch = random.uniform(1, 1.7)
        x, y = random.uniform(0.1, 0.9, 2) * frame.shape[::-1]
        outline = (x, y), (2 * radius * stretch, 2 * radius / stretch), random.uniform(0, 180)
        body = cv2.ellipse(np.zeros(frame.shape, np.uint8), outline, (1,), cv2.FILLED)
        cover = cv2.GaussianBlur(body.astype(np.float32), (0, 0), _OPTICAL_BLUR)
        scene += cover * (warmest + random.uniform(*margin) + patches - scene)
        mask |= body > 0
    return cast(scene, np.uint8), mask
