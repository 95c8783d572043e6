"""Whether a frame lies on a result, although the two differ in blur."""

from collections.abc import Iterator

import cv2
import numpy as np

from .._core.arrays import Array, block_means
from ._refocus_evidence import CELL, cells

_PATCH = 8  # samples a side
_MOST_SAMPLES = 100_000
_FEWEST_PATCHES = 5
_UNEXPLAINED = 0.15  # of a patch's variance; with more, blur or noise hides its motion
_TOLERATED = 0.2  # samples
_TOLERATED_IN_ALL = 0.8  # a ghost in the result reads as a shift of every frame, and must be scored
_LEAST_SHARE = 0.6  # of the shifts; defocus alone moves outlines, but not all the same way


class Motion:
    """Fits each patch of a frame by the result's, with its own gain and blur and one shared motion.

    The fit holds for shifts of about a sample, so it is made at several sizes.
    """

    def __init__(self, luma: Array) -> None:
        self._fits = [(size, _Fit(level)) for size, level in _reduced(luma)]

    def add(self, luma: Array) -> None:
        for (_, fit), (_, level) in zip(self._fits, _reduced(luma), strict=True):
            fit.add(level)

    def furthest(self) -> tuple[float, int]:
        """Roughly how many pixels a frame lies off the result, and which; 0 if all lie on it."""
        offsets = [
            (size * shift, index) for size, fit in self._fits for shift, index in fit.strays()
        ]
        return max(offsets, default=(0.0, 0))


class _Fit:
    def __init__(self, level: Array) -> None:
        slopes = (cv2.Sobel(level, -1, x, 1 - x, ksize=1, scale=0.5) for x in (1, 0))
        images = (level, cv2.Laplacian(level, -1), *slopes)
        self._design = np.stack([_patches(image) for image in images], axis=1)
        moments = np.einsum("pki,pli->pkl", self._design, self._design).astype(float)
        moments += (1e-5 * moments[:, :1, :1] + 1e-3) * np.eye(4)
        self._inverse = np.linalg.inv(moments)
        self._precision = np.linalg.inv(self._inverse[:, 2:, 2:])
        y, x = np.indices(np.array(level.shape) // _PATCH).reshape(2, -1)
        one = np.ones_like(x)
        # How a shift along each axis, a zoom and a turn move each patch.
        self._ways = np.array([[one, 0 * one, x, -y], [0 * one, one, y, x]]).transpose(2, 0, 1)
        self._found: list[tuple[int, Array, Array, bool]] = []
        self._count = 0

    def strays(self) -> Iterator[tuple[float, int]]:
        """The shift and index of each frame that lies off the others too, or far off the result."""
        if not self._found:
            return
        usual = np.median([motion for _, motion, _, _ in self._found], axis=0)
        for index, motion, gauge, is_sure in self._found:
            shift, apart = (float(np.sqrt(abs(m @ gauge @ m))) for m in (motion, motion - usual))
            if is_sure and (min(shift, apart) > _TOLERATED or shift > _TOLERATED_IN_ALL):
                yield shift, index

    def add(self, level: Array) -> None:
        patches = _patches(level)
        overlaps = np.einsum("pki,pi->pk", self._design, patches)
        fitted = np.einsum("pkl,pl->pk", self._inverse, overlaps)
        total = np.einsum("pi,pi->p", patches, patches)
        rest = (total - np.einsum("pk,pk->p", fitted, overlaps)).clip(0)
        clear = (rest < _UNEXPLAINED * total) & (fitted[:, 0] > 0.3)
        if clear.sum() >= max(_FEWEST_PATCHES, len(clear) / 20):
            self._found.append(
                (self._count, *self._motion(fitted, rest + 0.003 * total + 1, clear))
            )
        self._count += 1

    def _motion(self, fitted: Array, doubt: Array, clear: Array) -> tuple[Array, Array, bool]:
        """The motion, the matrix that gives its mean square shift, and whether patches agree."""
        ways, shifts = self._ways[clear], fitted[clear, 2:] / fitted[clear, :1]
        precision = self._precision[clear] / doubt[clear, None, None]
        pulls = ways.swapaxes(1, 2) @ precision
        pull = np.einsum("pki,pi->k", pulls, shifts)
        normal = (pulls @ ways).sum(axis=0)
        motion = np.linalg.lstsq(normal, pull, rcond=1e-6)[0]
        needed = _LEAST_SHARE + (1 - _LEAST_SHARE) * _FEWEST_PATCHES / len(
            ways
        )  # few agree by luck
        is_sure = motion @ pull > needed * np.einsum("pi,pij,pj->", shifts, precision, shifts)
        return motion, 2 * normal / np.einsum("pii->", precision), bool(is_sure)


def _reduced(luma: Array) -> list[tuple[int, Array]]:
    """With their pixels a sample. Only in linear light does a blurred shape keep its size."""
    levels, size, light = [], CELL, cells(np.square(luma))
    while min(light.shape) >= 2 * _PATCH:
        if light.size <= _MOST_SAMPLES:
            levels.append((size, cv2.GaussianBlur(light, (5, 5), 0)))
        size, light = 2 * size, block_means(light, 2)
    return levels


def _patches(level: Array) -> Array:
    """One a row, less its mean."""
    rows, columns = (length // _PATCH for length in level.shape)
    grid = level[: rows * _PATCH, : columns * _PATCH].reshape(rows, _PATCH, columns, _PATCH)
    patches = grid.swapaxes(1, 2).reshape(-1, _PATCH**2)
    return np.asarray(patches - patches.mean(axis=1, keepdims=True))
