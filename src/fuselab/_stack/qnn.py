"""Dense inference of the quality network (BS-QEBIF, section III-A), without torch.

Pooling covers a patch's whole response, so scoring the patch around every pixel is one
convolution, a running maximum and minimum, and two per-pixel layers.
"""

from itertools import product

import cv2
import numpy as np

from .._core.arrays import Array
from .._core.work import for_each, serial_blas, spans
from .._native.stack import gather_taps, pool_band, rectify_and_sum
from .qnn_weights import FILTERS, KERNEL, Weights

PATCH = 32
POOL = PATCH - KERNEL + 1
NEIGHBOURHOOD = 7
_STABILISER = 1.0  # on 0..255, as in BRISQUE: keeps flat areas from dividing by zero
_LARGEST_INPUT = NEIGHBOURHOOD  # none of n values is more than sqrt(n) deviations from their mean
_LEAST_EFFECT = 1e-6  # on the logit: about float32's rounding of it
_TILE_HEIGHT_PER_WIDTH = 4  # tiles stream from top to bottom, so only their width costs cache


def normalise_locally(gray: Array) -> Array:
    """Remove the 7x7 mean and divide by the 7x7 standard deviation. ``gray`` is on 0..255."""
    values = gray.astype(np.float64)
    window = (NEIGHBOURHOOD, NEIGHBOURHOOD)
    mean = cv2.blur(values, window)
    variance = np.maximum(cv2.blur(values * values, window) - mean * mean, 0)
    return np.asarray((values - mean) / (np.sqrt(variance) + _STABILISER), dtype=np.float32)


def score_map(gray: Array, weights: Weights, tile: int = 176) -> Array:
    """The predicted DMOS / 100 of the 32x32 patch around each pixel. Lower is sharper.

    The pixel is at row and column 16 of its patch, counted from 0; the image is mirrored past its
    edges. ``tile`` is the width of the pieces that the threads share.
    """
    network = _DenseNetwork(weights)
    rim = NEIGHBOURHOOD // 2
    padded = np.pad(gray, (PATCH // 2 + rim, PATCH // 2 - 1 + rim), mode="reflect")
    scores = np.empty(gray.shape, np.float32)
    reach = PATCH - 1 + 2 * rim

    def score_tile(area: tuple[slice, slice]) -> None:
        rows, columns = area
        window = padded[rows.start : rows.stop + reach, columns.start : columns.stop + reach]
        scores[area] = network(normalise_locally(window)[rim:-rim, rim:-rim])

    height, width = gray.shape
    tiles = product(spans(height, _TILE_HEIGHT_PER_WIDTH * tile), spans(width, tile))
    with serial_blas():
        for_each(score_tile, tiles)
    return scores


class _DenseNetwork:
    """The weights, arranged for matrix products over many pixels at once."""

    def __init__(self, weights: Weights) -> None:
        tensors = weights.tensors
        self.filters = np.ascontiguousarray(tensors["conv.weight"].reshape(FILTERS, -1))
        hidden, output = tensors["fc1.weight"], tensors["fc2.weight"][0]
        # A constant passes through a maximum or minimum, so the filters' bias moves to this layer.
        bias = tensors["fc1.bias"] + hidden @ np.tile(tensors["conv.bias"], 2)
        # Weight decay kills about half of the units. Leave out those that no image could rouse.
        largest_pooled = _LARGEST_INPUT * np.tile(np.abs(self.filters).sum(axis=1), 2)
        live = np.abs(output) * (np.abs(hidden) @ largest_pooled + bias) > _LEAST_EFFECT
        self.hidden, self.hidden_bias, self.output = hidden[live], bias[live], output[live]
        self.output_bias = tensors["fc2.bias"][0]

    def __call__(self, normalised: Array) -> Array:
        """Score every whole patch, one band of 26 rows at a time so that the work stays cached."""
        height, width = (size - PATCH + 1 for size in normalised.shape)
        span = width + POOL - 1
        logits = np.empty((height, width), np.float32)
        taps = np.zeros((KERNEL * KERNEL, POOL * span), np.float32)
        upper, lower = np.empty((2, FILTERS, POOL * span), np.float32)
        pooled = np.empty((2 * FILTERS, POOL * width), np.float32)
        hidden = np.empty((len(self.hidden), POOL * width), np.float32)

        def convolve(top: int, responses: Array) -> None:
            if len(rows := normalised[top : top + PATCH]) >= KERNEL:  # the last band may be short
                gather_taps(rows, KERNEL, taps[:, : (len(rows) - KERNEL + 1) * span])
            np.matmul(self.filters, taps, out=responses)

        convolve(0, upper)
        for top in range(0, height, POOL):
            convolve(top + POOL, lower)
            pool_band(upper, lower, width, pooled)
            np.matmul(self.hidden, pooled, out=hidden)
            band = logits[top : top + POOL].reshape(-1)
            rectify_and_sum(hidden, self.hidden_bias, self.output, band)
            upper, lower = lower, upper
        return np.asarray(0.5 + 0.5 * np.tanh(0.5 * (logits + self.output_bias)))
