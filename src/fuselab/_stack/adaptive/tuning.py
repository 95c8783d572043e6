"""The adaptive method's constants. Level 0 is full size, and each next level is half the last."""

import math
from functools import cache
from pathlib import Path

import msgspec

TUNED_FILE = Path(__file__).with_name("tuned.json")
# A frame's weight is its focus to this power, at levels 0, 1, 2 and beyond. The finest level holds
# most of the noise, so it blends most softly.
POWERS = (10, 56, 64, 32)
BAND_NOISE = (1.0, 0.06)  # the variance that white noise leaves in bands 0 and 1
GRAIN = 0.25  # of one frame's noise is left everywhere: what averaging 16 frames would leave
LEAST_KEPT = 0.9  # of the best focus; a mean of frames that is softer still is not restored further
_FINE_GRAIN = 1.2 / 255  # luma noise under this is no blemish, and is left alone


class Tuned(msgspec.Struct, frozen=True):
    """What ``benchmarks/tune_adaptive.py`` fits on simulated stacks."""

    scale_weights: list[float]
    """How much the contrast of levels 1 to 3 counts beside level 0's."""
    chroma_weights: list[float]
    floors: list[float]
    """Added to each level's energy, in units of noise, so that noise alone decides little."""
    context: list[float]
    """How much of the next coarser level's focus is added to that of levels 1, 2 and beyond."""
    luma_shrink: list[float]
    chroma_shrink: list[float]
    restoring: list[float]
    """How much the finest band is raised, for each share of focus that averaging cost it."""


@cache
def tuned() -> Tuned:
    return msgspec.json.decode(TUNED_FILE.read_bytes(), type=Tuned)


def level_count(size: tuple[int, ...]) -> int:
    """The number of halvings: the top level is 4 to 8 pixels on its shorter side."""
    return max(3, int(math.log2(min(size))) - 2)


def removable(variance: float, white: float) -> float:
    return max(0.0, variance - (_FINE_GRAIN * white) ** 2)
