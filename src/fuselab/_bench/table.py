"""What ``fuselab.bench`` returns."""

from dataclasses import dataclass, field
from typing import Any

from .report.grid import side_by_side
from .report.page import render
from .report.summary import as_text
from .statistics import Summary


@dataclass(frozen=True, repr=False, kw_only=True)
class BenchResult:
    """The table of a benchmark. It prints as text, and a notebook shows it as a table.

    Attributes:
        means: ``means[method][metric]``, over the scenes that all methods have. With several
            datasets, the second key is ``"dataset/metric"``.
        mean_ranks: Each method's place by each metric, averaged; 1 is the best. It is empty without
            two methods and two metrics.
        rows: A dictionary for each method and scene, as ``pandas.DataFrame`` takes them, with
            ``dataset``, ``method``, ``scene``, the scores, ``seconds`` and ``error``.
        problems: A line for each scene, result or score that is missing.
        doubts: A line for each scene whose sources are one picture, and for results that look
            broken. They are scored all the same.
        seconds: Each method's time without reading and writing, after a warm-up. With several
            datasets, the key is ``"dataset/method"``.
    """

    means: dict[str, dict[str, float]]
    mean_ranks: dict[str, float]
    rows: list[dict[str, Any]]
    problems: tuple[str, ...]
    doubts: tuple[str, ...] = ()
    seconds: dict[str, float] = field(default_factory=dict, compare=False)
    _text: str = field(default="", init=False, compare=False)
    _html: str = field(default="", init=False, compare=False)

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._html


def tabulate(summaries: dict[str, Summary]) -> BenchResult:
    grid, several = side_by_side(summaries), len(summaries) > 1
    means: dict[str, dict[str, float]] = {method: {} for method in grid.methods}
    rows, problems, doubts, texts = [], [], [], []
    seconds: dict[str, float] = {}
    for name, one in summaries.items():
        key, title = (f"{name}/", f"{name}: ") if several else ("", "")
        for column in one.columns:
            for method, cell in column.cells.items():
                means[method][key + column.metric] = cell.mean
        for row in one.results.rows:
            names = {"dataset": name, "method": row.method, "scene": row.scene.name}
            rows.append({**names, **row.scores, "seconds": row.seconds, "error": row.error})
        problems += [title + problem for problem in one.results.problems]
        doubts += [title + doubt for doubt in one.results.doubts]
        seconds |= {key + method: time for method, time in one.results.method_seconds.items()}
        texts.append(title + as_text(one.results, one.columns))
    ranks = {method: cell.mean for method, cell in grid.ranks.cells.items()} if grid.ranks else {}
    result = BenchResult(
        means=means,
        mean_ranks=ranks,
        rows=rows,
        problems=tuple(problems),
        doubts=tuple(doubts),
        seconds=seconds,
    )
    object.__setattr__(result, "_text", "\n\n".join(texts))
    object.__setattr__(result, "_html", render("notebook.html", grid=grid, problems=problems))
    return result
