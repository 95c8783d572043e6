"""Which frame is sharpest where, measured apart from any method, whose choice may be the flaw."""

from collections.abc import Iterable

import cv2
import numpy as np

from .._core.arrays import Array

_CELL = 4
_WINDOW = 2.0  # cells


def sharpest_frames(frames: Iterable[tuple[int, Array]]) -> Array:
    """From 8-bit frames, the index with the most Laplacian energy around each cell of a grid."""
    best, highest = np.zeros((), np.float32), np.full((), -1, np.float32)
    for index, frame in frames:
        gray = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) if frame.ndim == 3 else frame
        detail = cv2.Laplacian(gray, cv2.CV_32F, ksize=5)  # wide enough to smooth the noise
        cells = [-(-length // _CELL) for length in gray.shape[::-1]]
        energy = cv2.resize(np.square(detail, out=detail), cells, interpolation=cv2.INTER_AREA)
        energy = cv2.GaussianBlur(energy, (0, 0), _WINDOW)
        best, highest = np.where(energy > highest, index, best), np.maximum(energy, highest)
    return best


def sampled(plane: Array, shape: tuple[int, ...], rows: Array, columns: Array) -> Array:
    """A map of any size, at those rows and columns of the image that it covers."""
    cells = np.ix_(rows * plane.shape[0] // shape[0], columns * plane.shape[1] // shape[1])
    return np.asarray(plane[cells])
