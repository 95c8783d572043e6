"""Means, their intervals, and tests against the best, always over the same images."""

import math
from dataclasses import dataclass

import numpy as np

from .._core.arrays import Array
from ..metrics._table import metric_named
from .results import Results
from .scenes import Scene

RESAMPLES = 5000


@dataclass(frozen=True)
class Cell:
    """One method's mean, with its 95% interval. Whatever cannot be computed is NaN.

    Attributes:
        rank: 1 for the best and 2 for the second best, with ties; 0 if there is no contest.
        p: The paired test against the best, corrected for the number of methods.
    """

    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan
    rank: int = 0
    p: float = math.nan


@dataclass(frozen=True, eq=False)
class Column:
    """One metric, over the scenes on which it is finite for every method.

    Attributes:
        values: One row a method, and one column a scene.
    """

    metric: str
    meaning: str
    higher_is_better: bool
    scenes: list[Scene]
    values: Array
    cells: dict[str, Cell]
    built_in: bool = True
    decimals: int | None = None

    def text(self, value: float) -> str:
        """With the same decimals all down the column, enough for its largest mean."""
        if not math.isfinite(value):
            return "n/a" if math.isnan(value) else str(value)
        if self.decimals:
            return f"{value:.{self.decimals}f}"
        means = [abs(cell.mean) for cell in self.cells.values() if math.isfinite(cell.mean)]
        power = math.floor(math.log10(max(means, default=0) or 1))
        return f"{value:.{max(1, 4 - power) if power >= 0 else min(8, max(4, 2 - power))}f}"


@dataclass(frozen=True)
class Summary:
    """One dataset's results, with a column for each metric."""

    results: Results
    columns: list[Column]


def summarise(results: Results) -> list[Column]:
    return [_column(results, metric) for metric in results.metrics]


def mean_rank(columns: list[Column]) -> Column | None:
    """Each method's place by each metric's mean, averaged. Tied methods share their places.

    There is none without two metrics, and two methods that have them all.
    """
    from scipy import stats

    scored = [column for column in columns if column.scenes]
    methods = [m for m in (scored[0].cells if scored else ()) if all(m in c.cells for c in scored)]
    if len(scored) < 2 or len(methods) < 2:
        return None
    costs = [
        [column.cells[method].mean * (-1 if column.higher_is_better else 1) for method in methods]
        for column in scored
    ]
    means = stats.rankdata(costs, axis=1).mean(axis=0)
    cells = {
        method: Cell(float(mean), rank=int(rank))
        for method, mean, rank in zip(methods, means, stats.rankdata(means, "dense"), strict=True)
    }
    meaning = "The mean of a method's places by each metric"
    return Column("mean rank", meaning, False, [], np.empty(0), cells, built_in=False, decimals=2)


def median_seconds(results: Results) -> dict[str, float]:
    """For the methods that fuselab ran. A median, since each process's first run loads code."""
    times = {
        method: [row.seconds for row in rows if row.seconds is not None]
        for method, rows in results.compared.items()
    }
    return {method: float(np.median(seconds)) for method, seconds in times.items() if seconds}


def _column(results: Results, name: str) -> Column:
    methods, built_in = results.compared, name not in results.own_metrics
    if built_in:
        metric = metric_named(name)
        meaning, higher_is_better = metric.summary, metric.higher_is_better
    else:
        meaning, higher_is_better = "Your own metric", results.own_metrics[name]
    values = np.array([[row.scores[name] for row in rows] for rows in methods.values()], float)
    values = values.reshape(len(methods), len(results.shared))
    finite = np.isfinite(values).all(axis=0)
    scenes = [scene for scene, kept in zip(results.shared, finite, strict=True) if kept]
    values = values[:, finite]
    cells = _cells(values, higher_is_better) if scenes else [Cell()] * len(methods)
    named = dict(zip(methods, cells, strict=True))
    return Column(name, meaning, higher_is_better, scenes, values, named, built_in)


def _cells(values: Array, higher_is_better: bool) -> list[Cell]:
    from scipy import stats

    means = values.mean(axis=1)
    ranks = stats.rankdata(-means if higher_is_better else means, method="dense")
    best = values[np.argmin(ranks)]
    p_values = np.full(len(values), math.nan)
    if len(best) > 1:
        p_values[ranks > 1] = holm([_paired_test(row - best) for row in values[ranks > 1]])
    return [
        Cell(float(mean), *_interval(row), int(rank) if len(values) > 1 else 0, float(p))
        for mean, row, rank, p in zip(means, values, ranks, p_values, strict=True)
    ]


def _interval(values: Array) -> tuple[float, float]:
    """A percentile bootstrap. One seed gives every method and every run the same resamples."""
    from scipy import stats

    if len(values) < 2:
        return math.nan, math.nan
    low, high = stats.bootstrap(
        (values,),
        np.mean,
        n_resamples=RESAMPLES,
        batch=500,
        method="percentile",
        rng=np.random.default_rng(0),
    ).confidence_interval
    return float(low), float(high)


def _paired_test(differences: Array) -> float:
    from scipy import stats

    # The test drops equal pairs anyway, and without them SciPy can use its exact distribution.
    return float(stats.wilcoxon(differences[differences != 0]).pvalue)


def holm(p_values: list[float]) -> Array:
    """Holm's step-down correction of p-values for testing several at once."""
    order = np.argsort(p_values)
    scaled = np.array(p_values)[order] * np.arange(len(p_values), 0, -1)
    return np.asarray(np.minimum(1, np.maximum.accumulate(scaled))[np.argsort(order)])
