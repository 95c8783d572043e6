"""Means, their intervals, and tests between methods, always over the same images."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from .._core.arrays import Array
from ..metrics._table import metric_named
from .decoys import winning_decoys
from .results import Results
from .scenes import Scene
from .significance import Contest, Contests, contests, corrected

RESAMPLES = 5000


@dataclass(frozen=True)
class Cell:
    """One method's mean, with its 95% interval. Whatever cannot be computed is NaN.

    Attributes:
        rank: 1 for the best and 2 for the second best, with ties; 0 if there is no contest.
        mark: The same, but shared by means that are closer than the metric's resolution.
    """

    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan
    rank: int = 0
    mark: int = 0


@dataclass(frozen=True, eq=False)
class Column:
    """One metric, over the scenes on which it is finite for every method.

    Attributes:
        values: One row a method, and one column a scene.
        fooled_by: The worthless images, such as noise, that no method beat.
    """

    metric: str
    meaning: str
    higher_is_better: bool
    scenes: list[Scene]
    values: Array
    cells: dict[str, Cell]
    built_in: bool = True
    decimals: int | None = None
    resolution: float = 0.0
    fooled_by: tuple[str, ...] = ()
    contests: Contests = field(default_factory=dict)

    @property
    def best(self) -> str:
        return min(self.cells, key=lambda method: self.cells[method].rank)

    def contest(self, one: str, other: str) -> Contest:
        return self.contests[frozenset((one, other))]

    def text(self, value: float) -> str:
        """With the same decimals all down the column, enough for its largest mean."""
        if not math.isfinite(value):
            return "n/a" if math.isnan(value) else str(value)
        if self.decimals is not None:
            return f"{value:.{self.decimals}f}"
        means = [abs(cell.mean) for cell in self.cells.values() if math.isfinite(cell.mean)]
        power = math.floor(math.log10(max(means, default=0) or 1))
        return f"{value:.{max(1, 4 - power) if power >= 0 else min(8, max(4, 2 - power))}f}"


@dataclass(frozen=True)
class Summary:
    """One dataset's results, with a column for each metric."""

    results: Results
    columns: list[Column]


def summarise(results: Results, decimals: int | None = None) -> list[Column]:
    columns = [_column(results, metric) for metric in results.metrics]
    tested = corrected([column.contests for column in columns])
    return [
        replace(column, contests=its, decimals=decimals)
        for column, its in zip(columns, tested, strict=True)
    ]


def mean_rank(columns: list[Column]) -> Column | None:
    """Each method's place by each metric's mean, averaged. Tied methods share their places.

    Means that the metric cannot resolve are tied. There is none without two metrics, and two
    methods that have them all.
    """
    from scipy import stats

    scored = [column for column in columns if column.scenes]
    methods = [m for m in (scored[0].cells if scored else ()) if all(m in c.cells for c in scored)]
    if len(scored) < 2 or len(methods) < 2:
        return None
    costs = [[column.cells[method].mark for method in methods] for column in scored]
    means = stats.rankdata(costs, axis=1).mean(axis=0)
    cells = {
        method: Cell(float(mean), rank=int(rank), mark=int(rank))
        for method, mean, rank in zip(methods, means, stats.rankdata(means, "dense"), strict=True)
    }
    meaning = "The mean of a method's places by each metric"
    return Column("mean rank", meaning, False, [], np.empty(0), cells, built_in=False, decimals=2)


def time_column(results: Results) -> Column:
    cells = {method: Cell(seconds) for method, seconds in results.method_seconds.items()}
    return Column("seconds", "Time to fuse a scene", False, [], np.empty(0), cells, built_in=False)


def median_seconds(results: Results) -> dict[str, float]:
    """From files to file. A median, since each process's first run loads code."""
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
        resolution = metric.resolution
    else:
        meaning, higher_is_better = "Your own metric", results.own_metrics[name]
        resolution = 0.0
    sign = 1 if higher_is_better else -1
    on_first = [rows[0].scores[name] for rows in methods.values() if rows]
    values = np.array([[row.scores[name] for row in rows] for rows in methods.values()], float)
    values = values.reshape(len(methods), len(results.shared))
    finite = np.isfinite(values).all(axis=0)
    scenes = [scene for scene, kept in zip(results.shared, finite, strict=True) if kept]
    values = values[:, finite]
    cells = _cells(values, sign, resolution) if scenes else [Cell()] * len(methods)
    merits = dict(zip(methods, sign * values, strict=True))
    return Column(
        name,
        meaning,
        higher_is_better,
        scenes,
        values,
        dict(zip(methods, cells, strict=True)),
        built_in,
        resolution=resolution,
        fooled_by=winning_decoys(results.decoys, name, on_first, sign),
        contests=contests(merits, resolution) if len(scenes) > 1 else {},
    )


def _cells(values: Array, sign: int, resolution: float) -> list[Cell]:
    from scipy import stats

    means = values.mean(axis=1)
    if len(values) == 1:
        return [Cell(float(means[0]), *_interval(values[0]))]
    costs = -sign * means
    ranks = stats.rankdata(costs, method="dense")
    # Each place starts at the best mean that the place before cannot be mistaken for.
    starts: list[float] = []
    for cost in np.unique(costs):
        if not starts or cost - starts[-1] >= resolution:
            starts.append(cost)
    marks = np.searchsorted(starts, costs, side="right")
    return [
        Cell(float(mean), *_interval(row), int(rank), int(mark))
        for mean, row, rank, mark in zip(means, values, ranks, marks, strict=True)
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
