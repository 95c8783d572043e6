"""The nonsubsampled contourlet transform.

Q. Zhang and B. Guo, "Multifocus image fusion using the nonsubsampled contourlet transform", Signal
Processing 89(7), 2009.

A pixel's *directional vector* holds its magnitudes in the bands of one scale. In each band, the
larger product of bandlimited contrast (magnitude over the scale's lowpass) and that vector's
standard deviation wins. The lowpass band is selected where one image's vectors are clearly longer,
and averaged elsewhere.

That rule, ``contrast``, follows the paper's abstract: its equations were not checked, and the
product, the 3x3 window and the threshold are fuselab's choices. ``max`` is the rule that
comparisons often run under this name, from the program of Liu, Liu and Wang (2015): the mean of the
lowpass bands, and elsewhere the larger magnitude with a consistency check. The filters and numbers
of directions are that program's too. Colour follows the choices made on the gray.
"""

from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

from .._core.arrays import Array
from .nsct_bands import ContourletOptions, PairFusion
from .sources import Sources, pair_by_pair

_DARKEST = 1.0  # levels: the contrast of black is undefined


class NsctOptions(ContourletOptions, frozen=True, kw_only=True):
    rule: Annotated[
        Literal["contrast", "max"],
        Meta(description="contrast (Zhang and Guo), or max: largest magnitude, mean lowpass"),
    ] = "contrast"
    threshold: Annotated[
        float, Meta(ge=0, le=1, description="relative clarity under which contrast takes the mean")
    ] = 0.1


def fuse_nsct(sources: Sources, options: NsctOptions) -> Array:
    def fuse_pair(first: Array, second: Array) -> Array:
        fusion = PairFusion(first, second, options)
        if options.rule == "max":
            fusion.take_strongest()
            fusion.take(fusion.transform.lowpass(), 0.5)
        else:
            norms = np.zeros((), np.float32)
            for scale in range(options.levels):
                norms = norms + _take_most_contrast(fusion, scale)
            fusion.take(fusion.transform.lowpass(), _select_or_average(norms, options.threshold))
        return fusion.result()

    return pair_by_pair(fuse_pair, sources)


def _take_most_contrast(fusion: PairFusion, scale: int) -> Array:
    """Fuse one scale's bands, and give the norms of both images' directional vectors."""
    norms, weights = _norms_and_deviations(fusion, scale)
    weights /= np.maximum(fusion.coefficients(fusion.transform.lowpass(scale + 1)), _DARKEST)
    for band in fusion.transform.directions(scale):
        first, second = np.abs(fusion.coefficients(band)) * weights
        fusion.take(band, first > second)
    return norms


def _norms_and_deviations(fusion: PairFusion, scale: int) -> tuple[Array, Array]:
    """A pass of its own over the bands, so that they need not be kept."""
    total = squares = np.zeros((), np.float32)
    for band in fusion.transform.directions(scale):
        magnitudes = np.abs(fusion.coefficients(band))
        total, squares = total + magnitudes, squares + magnitudes**2
    count = 2 ** fusion.transform.splits[scale]
    return np.sqrt(squares), np.sqrt(np.maximum(squares / count - (total / count) ** 2, 0))


def _select_or_average(norms: Array, threshold: float) -> Array:
    first, second = (cv2.blur(norm, (3, 3)) for norm in norms)
    clear = np.abs(first - second) > threshold * (first + second)
    return np.where(clear, first > second, np.float32(0.5))
