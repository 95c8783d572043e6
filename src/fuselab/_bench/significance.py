"""Paired tests between methods, corrected for how many are made."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from .._core.arrays import Array

LEVEL = 0.05


@dataclass(frozen=True)
class Contest:
    """Two methods, by one metric.

    Attributes:
        ahead: The one with the better mean, or ``None`` if they tie.
        favoured: The one that the test favours, which may be the other.
        is_resolved: Their means differ by at least the metric's resolution.
        alone: The p-value, were this the only test.
        p: The p-value, corrected for every test of the benchmark.
    """

    ahead: str | None
    favoured: str | None
    is_resolved: bool
    alone: float
    p: float = math.nan

    @property
    def is_significant(self) -> bool:
        return self.p < LEVEL and self.is_resolved

    @property
    def winner(self) -> str | None:
        """A win needs the mean and the test to agree."""
        return self.ahead if self.is_significant and self.ahead == self.favoured else None


Contests = dict[frozenset[str], Contest]


def contests(merits: dict[str, Array], resolution: float) -> Contests:
    """Every pair of methods, from their scores on the same scenes. Higher is better."""
    from scipy import stats

    found = {}
    for one, other in combinations(merits, 2):
        gaps = merits[one] - merits[other]
        # The test drops equal pairs anyway, and without them SciPy can use its exact distribution.
        gaps = gaps[gaps != 0]
        lead = float(merits[one].mean() - merits[other].mean())
        signed_ranks = float(np.sign(gaps) @ stats.rankdata(np.abs(gaps)))
        ahead, favoured = ({1: one, -1: other}.get(int(np.sign(x))) for x in (lead, signed_ranks))
        p = float(stats.wilcoxon(gaps).pvalue) if len(gaps) else 1.0
        found[frozenset((one, other))] = Contest(ahead, favoured, abs(lead) >= resolution, p)
    return found


def corrected(by_metric: list[Contests]) -> list[Contests]:
    """Every pair counts, since the scores themselves chose which method is tested as the best."""
    p_values = iter(holm([one.alone for found in by_metric for one in found.values()]))
    return [
        {pair: replace(one, p=float(next(p_values))) for pair, one in found.items()}
        for found in by_metric
    ]


def holm(p_values: list[float]) -> Array:
    """Holm's step-down correction of p-values for testing several at once."""
    order = np.argsort(p_values)
    scaled = np.array(p_values)[order] * np.arange(len(p_values), 0, -1)
    return np.asarray(np.minimum(1, np.maximum.accumulate(scaled))[np.argsort(order)])


def scenes_needed(tests: int) -> int:
    """With fewer, even a lead on every one of n scenes, whose chance is 2 in 2**n, falls short."""
    return math.floor(math.log2(2 * max(1, tests) / LEVEL)) + 1
