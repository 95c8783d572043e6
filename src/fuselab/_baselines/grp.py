"""The gradient pyramid (Burt and Kolczynski, "Enhanced image capture through fusion", ICCV 1993).

This follows Rockinger's toolbox, which departs from the paper in three ways. It combines the
oriented second derivatives, not the first. It takes the largest coefficient; ``rule="match"`` is
the paper's rule, with the toolbox's 3x3 window and threshold, and takes further sources pair by
pair. It adds the bands back as ``fsd`` does; ``correct`` is the paper's conversion to a Laplacian
pyramid. See ``selection`` for the depth, the base, edges and colour.
"""

from functools import partial
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

from .._core.arrays import Array, to_gray
from .._filters.band_pyramids import GRADIENT, corrected
from .fsd import FsdOptions
from .selection import blend, choose_largest, fuse_pyramids
from .sources import Sources

_WINDOW = np.ones(3)
_LEAST_SALIENCE = 1e-20


class GrpOptions(FsdOptions, frozen=True, kw_only=True):
    rule: Annotated[
        Literal["largest", "match"],
        Meta(description="largest, or match to average where the sources are alike"),
    ] = "largest"
    threshold: Annotated[
        float, Meta(ge=0, le=0.999, description="alpha: the match above which that rule averages")
    ] = 0.75


def fuse_grp(sources: Sources, options: GrpOptions) -> Array:
    pyramid = corrected(GRADIENT) if options.correct else GRADIENT
    if options.rule == "largest":
        return fuse_pyramids(sources, pyramid, options.levels, choose_largest)
    rule = partial(match_and_salience, threshold=options.threshold)
    return fuse_pyramids(sources, pyramid, options.levels, rule)


def match_and_salience(first: Array, second: Array, threshold: float) -> Array:
    """Select the more salient band where the two differ, and tend to their mean as they match."""
    a, b = to_gray(first), to_gray(second)
    salience_a, salience_b = _window_sum(a * a), _window_sum(b * b)
    match = 2 * _window_sum(a * b) / (salience_a + salience_b + _LEAST_SALIENCE)
    lesser_weight = np.maximum(0.5 - 0.5 * (1 - match) / (1 - threshold), 0)
    return blend(first, second, np.where(salience_a > salience_b, 1 - lesser_weight, lesser_weight))


def _window_sum(values: Array) -> Array:
    return cv2.sepFilter2D(values, -1, _WINDOW, _WINDOW)
