"""Scoring noise and blank images as if they were results, to find the metrics that they fool."""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from .._core.arrays import Array, cast
from .._core.ranges import with_white
from .._io.output import Drafts
from .._io.read import read_image
from .._jobs.job import Job
from .scenes import Scene
from .work import Scoring, absolute, scores_of

_BLANKS = {"a black image": 0.0, "a plain gray image": 0.5}
DECOYS = ("noise", *_BLANKS)


def decoy_image(name: str, scene: Scene, data_range: float | None) -> Array:
    """Of the size and type of the scene's results."""
    like, white = with_white(read_image(scene.sources[-1]), data_range, infrared=False)
    size = like.shape[:2]
    shares = (
        np.full(size, _BLANKS[name]) if name in _BLANKS else np.random.default_rng(0).random(size)
    )
    gray = cast(shares * white, like.dtype)
    return np.dstack([gray] * 3) if like.ndim == 3 else gray


def decoy_job(name: str, scene: Scene, scoring: Scoring) -> Job:
    scene = absolute(scene)
    return Job(
        name=f"decoy {name}",
        work=partial(_score, name, scene, scoring),
        settings=(scoring, scene.thermal, len(scene.sources)),
        sources=scene.files,
    )


def winning_decoys(
    decoys: Mapping[str, Mapping[str, float]], metric: str, scores: list[float], sign: int
) -> tuple[str, ...]:
    """Those that no method beats. ``sign`` is -1 if lower is better."""
    best = max((sign * score for score in scores if not math.isnan(score)), default=math.nan)
    return tuple(name for name, its in decoys.items() if sign * its.get(metric, math.nan) >= best)


def _score(name: str, scene: Scene, scoring: Scoring, _: Drafts) -> dict[str, float]:
    return scores_of(decoy_image(name, scene, scoring.data_range), scene, scoring)
