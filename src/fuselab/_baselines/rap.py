"""The ratio-of-low-pass pyramid (Toet, Pattern Recognition Letters 9(4), 1989).

The largest ratio wins, as in Rockinger's toolbox. That keeps bright detail, such as warm targets,
and loses dark detail. ``rule="contrast"`` takes the ratio farthest from 1, which keeps both.
Negative values count as black. See ``selection`` for the depth, the base, edges and colour.
"""

from functools import partial
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from .._core.arrays import Array
from .._filters.band_pyramids import RATIO
from .selection import PyramidOptions, choose_largest, fuse_pyramids
from .sources import Sources


class RapOptions(PyramidOptions, frozen=True, kw_only=True):
    rule: Annotated[
        Literal["largest", "contrast"],
        Meta(description="the largest ratio, or contrast for the one farthest from 1"),
    ] = "largest"


def fuse_rap(sources: Sources, options: RapOptions) -> Array:
    rule = partial(choose_largest, neutral=1 if options.rule == "contrast" else 0)
    return fuse_pyramids((np.maximum(s, 0) for s in sources), RATIO, options.levels, rule)
