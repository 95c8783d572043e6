"""Laplacian, filter-subtract-decimate (FSD), gradient and ratio pyramids of a float image.

All four are made from one Gaussian pyramid, with the kernel w = [1, 4, 6, 4, 1] / 16 and mirrored
edges. They keep the image's type, and treat the channels of an ``(H, W, 3)`` image separately.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import cv2
import numpy as np

from .._core.arrays import Array

_W = np.array([1, 4, 6, 4, 1]) / 16
_ROOT_OF_W = np.array([1, 2, 1]) / 4
# -(d * d) / 8 for Burt and Kolczynski's four derivatives d: across, down, and the two diagonals.
# They add up to 1 - root(w), so on (1 + root(w)) * G they add up to the FSD band (1 - w) * G.
_ACROSS = np.array([[0, 0, 0], [-1, 2, -1], [0, 0, 0]]) / 8
_DIAGONAL = np.diag([-1, 2, -1]) / 16
_ORIENTED = (_ACROSS, _ACROSS.T, _DIAGONAL, np.flipud(_DIAGONAL))
_NEARLY_BLACK = 1e-6


@dataclass(frozen=True)
class Pyramid:
    """How a Gaussian level turns into bands, and back."""

    split: Callable[[Array, Array], Iterable[Array]]
    """A level's bands, from that level and the next coarser one."""
    merge: Callable[[Sequence[Array], Array], Array]
    """A level, from its bands and the expanded coarser level."""
    bands_per_level: int = 1

    def decompose(self, image: Array, levels: int) -> tuple[Iterator[Array], Array]:
        """The bands, finest first and each made only when it is asked for, and the base."""
        gaussian = [image]
        for _ in range(levels):
            gaussian.append(cv2.pyrDown(gaussian[-1]))
        return chain.from_iterable(map(self.split, gaussian, gaussian[1:])), gaussian[-1]

    def reconstruct(self, bands: Sequence[Array], base: Array) -> Array:
        image = base
        for first in reversed(range(0, len(bands), self.bands_per_level)):
            level = bands[first : first + self.bands_per_level]
            image = self.merge(level, _expand(image, like=level[0]))
        return image


def _expand(coarser: Array, like: Array) -> Array:
    return cv2.pyrUp(coarser)[: like.shape[0], : like.shape[1]]


def _blur(image: Array, taps: Array) -> Array:
    return cv2.sepFilter2D(image, -1, taps, taps)


def _laplacian_band(level: Array, coarser: Array) -> list[Array]:
    return [level - _expand(coarser, like=level)]


def _fsd_band(level: Array, _: Array) -> list[Array]:
    return [level - _blur(level, _W)]


def _oriented_bands(level: Array, _: Array) -> Iterator[Array]:
    prefiltered = level + _blur(level, _ROOT_OF_W)
    return (cv2.filter2D(prefiltered, -1, kernel) for kernel in _ORIENTED)


def _ratio_band(level: Array, coarser: Array) -> list[Array]:
    return [level / (_expand(coarser, like=level) + _NEARLY_BLACK)]


def _add(bands: Sequence[Array], expanded: Array) -> Array:
    return sum(bands, start=expanded)


def _add_corrected(bands: Sequence[Array], expanded: Array) -> Array:
    band = sum(bands[1:], start=bands[0])
    return np.asarray(expanded + band + _blur(band, _W))


def _multiply(bands: Sequence[Array], expanded: Array) -> Array:
    return np.asarray(bands[0] * (expanded + _NEARLY_BLACK))


LAPLACIAN = Pyramid(_laplacian_band, _add)
"""Each level less the expanded next one. Exactly invertible."""

RATIO = Pyramid(_ratio_band, _multiply)
"""Each level over the expanded next one, for images with no negative value. Exactly invertible."""

FSD = Pyramid(_fsd_band, _add)
"""Each level less its own blur. Its inverse is approximate, and loses some contrast."""

GRADIENT = Pyramid(_oriented_bands, _add, bands_per_level=len(_ORIENTED))
"""The FSD band, split into second derivatives across, down and along the two diagonals."""


def corrected(pyramid: Pyramid) -> Pyramid:
    """FSD or GRADIENT with a closer inverse: (1 + w) times an FSD band is nearly a Laplacian."""
    return replace(pyramid, merge=_add_corrected)
