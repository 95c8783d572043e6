"""Statistics of tables with a row for each scene and a column for each version of it.

Versions of one scene are not independent, so every interval resamples whole scenes.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from fuselab._core.arrays import Array

RESAMPLES = 2000


class Estimate(NamedTuple):
    """With its 95% percentile bootstrap interval, and the number of scenes behind it."""

    value: float
    low: float
    high: float
    scenes: int


def mean(values: Array) -> Estimate:
    """Of one value a scene, where it is defined."""
    values = values[np.isfinite(values)]
    return _bootstrap(lambda picks: values[picks].mean(axis=1), len(values))


def within_scenes(scores: Array, outcomes: Array) -> Estimate:
    """Does the score pick the better version? The mean of each scene's Spearman correlation."""
    return mean(_spearman(scores, outcomes))


def across_scenes(scores: Array, outcomes: Array) -> Estimate:
    """Does the score tell how any image will fare? Spearman's correlation over all of them."""
    defined = np.isfinite(scores).all(axis=1)
    scores, outcomes = scores[defined], outcomes[defined]

    def pooled(picks: Array) -> Array:
        return _spearman(*(table[picks].reshape(len(picks), -1) for table in (scores, outcomes)))

    return _bootstrap(pooled, len(scores))


def _spearman(first: Array, second: Array) -> Array:
    """Row by row; NaN where either row is constant."""
    x, y = (rankdata(rows, axis=1) - (rows.shape[1] + 1) / 2 for rows in (first, second))
    spread = np.sqrt((x * x).sum(axis=1) * (y * y).sum(axis=1))
    return (x * y).sum(axis=1) / np.where(spread > 0, spread, math.nan)


def _bootstrap(statistic: Callable[[Array], Array], scenes: int) -> Estimate:
    """``statistic`` gives one value for each row of scene numbers."""
    value = float(statistic(np.arange(scenes)[None])[0]) if scenes else math.nan
    if scenes < 2 or math.isnan(value):
        return Estimate(value, math.nan, math.nan, scenes)
    random = np.random.default_rng(0)
    batches = [
        statistic(random.integers(scenes, size=(100, scenes))) for _ in range(RESAMPLES // 100)
    ]
    low, high = np.nanpercentile(np.concatenate(batches), [2.5, 97.5])
    return Estimate(value, float(low), float(high), scenes)
