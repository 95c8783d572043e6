"""The filter-subtract-decimate pyramid (Anderson, US patent 4,718,104, 1988).

Its bands are added back as if they were Laplacian, as in Rockinger's toolbox, so even identical
sources lose some contrast. ``correct`` restores most of it. See ``selection`` for the rule, the
depth, the base, edges and colour.
"""

from typing import Annotated

from msgspec import Meta

from .._core.arrays import Array
from .._filters.band_pyramids import FSD, corrected
from .selection import PyramidOptions, choose_largest, fuse_pyramids
from .sources import Sources


class FsdOptions(PyramidOptions, frozen=True, kw_only=True):
    correct: Annotated[bool, Meta(description="restore the contrast that the bands lose")] = False


def fuse_fsd(sources: Sources, options: FsdOptions) -> Array:
    pyramid = corrected(FSD) if options.correct else FSD
    return fuse_pyramids(sources, pyramid, options.levels, choose_largest)
