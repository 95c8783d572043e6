"""Small images with a known right answer."""

import cv2
import numpy as np

import fuselab
from fuselab.metrics._gray import GrayImage


def texture(shape=(96, 128), seed=0):
    """8-bit detail at several scales."""
    random = np.random.default_rng(seed)
    image = np.zeros(shape)
    for sigma in (0.7, 2, 6):
        octave = cv2.GaussianBlur(random.normal(size=shape), (0, 0), sigma)
        image += octave / octave.std()
    return np.clip(128 + 22 * image, 0, 255).astype(np.uint8)


def banded_stack(sharp, count=2):
    """Frame i is sharp in the i-th vertical band and blurred elsewhere."""
    blurred = cv2.GaussianBlur(sharp, (0, 0), 2.5)
    frames = []
    for columns in np.array_split(np.arange(sharp.shape[1]), count):
        frames.append(blurred.copy())
        frames[-1][:, columns] = sharp[:, columns]
    return frames


def psnr(image, truth, white=255):
    error = np.mean((np.asarray(image, float) - truth) ** 2)
    return 10 * np.log10(white**2 / max(error, 1e-12))


def gray_lytro(data):
    return [
        [
            GrayImage(fuselab.read(data / f"lytro/lytro-{number:02}-{side}.jpg"), side).levels
            for side in "AB"
        ]
        for number in range(1, 21)
    ]
