"""Image matting for fusion (Li, Kang, Hu and Yang, Information Fusion 14(2), 2013).

Morphology finds where each source is definitely in focus. Those regions make a trimap, matting
completes it, and the sources are laid over the last one with their mattes.

The paper's full text was not checked: the steps and sizes follow the authors' program. Like
that program, this uses closed-form matting, where the paper uses robust matting. The thinning rule,
the way that a large trimap is halved, the layering of more than two sources, and the treatment of
edges and ties are fuselab's own.
"""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from .._core.arrays import Array, to_gray
from .._core.options import Options
from .._filters.matting import matte
from .._filters.morphology import disk, majority, thin
from .sources import Sources


class ImOptions(Options, frozen=True, kw_only=True):
    radius: Annotated[
        int, Meta(ge=1, le=25, description="of the disk that measures focus, in pixels")
    ] = 2
    median_size: Annotated[
        int, Meta(ge=1, le=100, description="the side of the median filter, in pixels")
    ] = 8
    thinning: Annotated[
        int, Meta(ge=0, le=100, description="layers of pixels that skeletonisation peels off")
    ] = 5
    threshold: Annotated[
        float, Meta(ge=0, le=255, description="H: a lead in focus that is definite, on 0..255")
    ] = 127.0


def fuse_im(sources: Sources, options: ImOptions) -> Array:
    winner, lead, count = _sharpest(sources, options.radius)
    claims = np.zeros((), np.int32)
    for number in range(count):
        claims = claims + _definitely_focused(winner == number, lead, options)
    fused: Array = np.zeros((), np.float32)
    uncovered: Array = np.ones((), np.float32)
    for number, source in enumerate(sources):
        if number < count - 1:
            focused = _definitely_focused(winner == number, lead, options)
            alpha = matte(source / 255, focused & (claims == 1), ~focused & (claims > 0))
            alpha = alpha if source.ndim == 2 else alpha[..., None]
            fused, uncovered = fused + alpha * (source - fused), uncovered * (1 - alpha)
    return np.asarray(fused + uncovered * source)  # the last source lies under all the others


def _sharpest(sources: Sources, radius: int) -> tuple[Array, Array, int]:
    """Which source is sharpest at each pixel, its lead over the next, and how many there are."""
    winner, count = np.zeros((), np.int32), 0
    best = second = np.zeros((), np.float32)
    for source in sources:
        focus = _focus(to_gray(source), radius)
        winner, count = np.where(focus > best, count, winner), count + 1
        best, second = np.maximum(best, focus), np.maximum(second, np.minimum(best, focus))
    return winner, best - second, count


def _focus(gray: Array, radius: int) -> Array:
    """The larger of the top-hat and the bottom-hat transform."""
    bright = cv2.morphologyEx(gray, cv2.MORPH_TOPHAT, disk(radius))
    dark = cv2.morphologyEx(gray, cv2.MORPH_BLACKHAT, disk(radius))
    return np.asarray(np.maximum(bright, dark))


def _definitely_focused(wins: Array, lead: Array, options: ImOptions) -> Array:
    """Rough segmentation: specks thin to lines, which the second median then removes."""
    region = majority(wins & (lead > 0), options.median_size)
    region = majority(thin(region, options.thinning), options.median_size)
    return np.asarray(region | (wins & (lead > options.threshold)))
