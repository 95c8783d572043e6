"""Cutting the quality network's inputs from an image."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .._core.arrays import Array
from .._stack.qnn import NEIGHBOURHOOD, PATCH, normalise_locally

_TEXTURED_SHARE = 0.7
_NOISY_SHARE = 0.75
_MOST_NOISE = 3.0  # sigma, in levels
_RIM = NEIGHBOURHOOD // 2
_SIDE = PATCH + 2 * _RIM


def cut_patches(gray: Array, most: int, random: np.random.Generator, *, training: bool) -> Array:
    """Normalised patches from random places, as float16.

    For ``training``, most get noise: a camera adds its own after the lens has blurred, and a
    network that has never seen that takes it for detail. The flattest are left out, since they look
    the same at any focus.
    """
    windows = sliding_window_view(np.pad(gray, _RIM, mode="reflect"), (_SIDE, _SIDE))
    count = min(most, 4 * gray.size // PATCH**2)
    rows, columns = (random.integers(size, size=count) for size in windows.shape[:2])
    patches = windows[rows, columns]
    if training:
        count = math.ceil(_TEXTURED_SHARE * count)
        patches = patches[np.argsort(-patches.std(axis=(1, 2)), kind="stable")[:count]]
        sigmas = random.uniform(0, _MOST_NOISE, count) * (random.random(count) < _NOISY_SHARE)
        patches = patches + sigmas[:, None, None] * random.standard_normal(patches.shape)
    # As one tall image: the patches only mix in their rims, which are then cut off.
    normalised = normalise_locally(np.rint(patches).reshape(-1, _SIDE)).reshape(patches.shape)
    return normalised[:, _RIM:-_RIM, _RIM:-_RIM].astype(np.float16)
