"""The flaws that focus stacking can add to an image, each at a strength from 0 to 1."""

import cv2
import numpy as np

from .._core.arrays import Array, cast

FLAWS = {
    "sharpened": "Oversharpened",
    "noisy": "Noisy",
    "stretched": "Stretched",
    "haloed": "Halos",
    "ghosted": "Ghosts",
    "tinted": "Colour shift",
    "copied": "One source",
}
_GHOST_OFFSET = (3, 4)  # pixels


def with_flaw(ideal: Array, source: Array, flaw: str, strength: float, seed: int) -> Array:
    """From 8-bit images of one shape. A gray one's colour shift is a shift of brightness."""
    image = ideal.astype(np.float32)
    match flaw:
        case "sharpened":
            change = 1.5 * (image - cv2.GaussianBlur(image, (0, 0), 1))
        case "noisy":
            change = 8 * np.random.default_rng(seed).standard_normal(image.shape, np.float32)
        case "stretched":
            change = 0.25 * (image - image.mean())
        case "haloed":  # the glow of bright things, as frames that are out of focus have it
            change = np.maximum(np.sqrt(cv2.GaussianBlur(image**2, (0, 0), 5)) - image, 0)
        case "ghosted":
            margins = [*((offset, 0) for offset in _GHOST_OFFSET), (0, 0)][: image.ndim]
            change = 0.4 * (np.pad(image, margins, "edge")[: len(image), : image.shape[1]] - image)
        case "tinted":  # this keeps the luma, which is all that most metrics see
            change = np.array([10, -3.15, -10]) if image.ndim == 3 else np.array(6)
        case _:
            change = source - image
    return cast(image + strength * change, np.uint8)
