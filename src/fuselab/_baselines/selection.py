"""What the pyramid methods share: combine the sources' bands by a rule, and average their bases.

The papers fix no depth, and differ on the base. The defaults are the settings of Rockinger's fusion
toolbox (1999) that give the BS-QEBIF paper's Table II: four levels, the coefficient of largest
magnitude, and the mean of the bases. The toolbox pads an odd level by a row or column before it
mirrors the edges; here it is only mirrored. In colour, a rule decides on the band's gray.
"""

from collections.abc import Callable
from typing import Annotated

import numpy as np
from msgspec import Meta

from .._core.arrays import Array, to_gray
from .._core.options import Options
from .._filters.band_pyramids import Pyramid
from .sources import Sources

Rule = Callable[[Array, Array], Array]
"""Combines a band of the sources so far with the same band of the next source."""


class PyramidOptions(Options, frozen=True, kw_only=True):
    levels: Annotated[int, Meta(ge=1, le=16, description="band-pass levels above the base")] = 4


def fuse_pyramids(sources: Sources, pyramid: Pyramid, levels: int, rule: Rule) -> Array:
    fused: list[Array] = []
    bases, count = np.zeros(()), 0
    for source in sources:
        bands, base = pyramid.decompose(source, levels)
        if fused:
            for index, band in enumerate(bands):
                fused[index] = rule(fused[index], band)
        else:
            fused = list(bands)
        bases, count = bases + base, count + 1
    return pyramid.reconstruct(fused, np.asarray(bases / count, np.float32))


def choose_largest(kept: Array, new: Array, neutral: float = 0) -> Array:
    """The coefficient that is farther from ``neutral``. The later source wins a tie."""
    keep = np.abs(to_gray(kept) - neutral) > np.abs(to_gray(new) - neutral)
    return np.where(keep if kept.ndim == 2 else keep[..., None], kept, new)


def blend(first: Array, second: Array, share_of_first: Array) -> Array:
    """The weighted mean of two images, with one weight for all of a pixel's channels."""
    share = share_of_first if first.ndim == 2 else share_of_first[..., None]
    return np.asarray(second + share * (first - second), np.float32)
