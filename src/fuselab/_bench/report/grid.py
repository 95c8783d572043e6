"""The means of one dataset or several, side by side, before any format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from operator import attrgetter

from ..statistics import Column, Summary, mean_rank, time_column
from .summary import caption, footnotes


@dataclass(frozen=True)
class Grid:
    """``groups`` are each dataset's columns. ``ranks`` is the mean rank over all of them."""

    methods: list[str]
    groups: dict[str, list[Column]]
    ranks: Column | None
    caption: str
    footnotes: list[str]

    @property
    def columns(self) -> list[Column]:
        metrics = [column for columns in self.groups.values() for column in columns]
        return [*metrics, self.ranks] if self.ranks else metrics


def side_by_side(
    summaries: Mapping[str, Summary],
    *,
    timed: bool = False,
    symbol: Callable[[Column], str] = attrgetter("metric"),
    escape: Callable[[str], str] = str,
) -> Grid:
    """``symbol`` and ``escape`` write the names in the footnotes."""
    methods = [method for one in summaries.values() for method in one.results.compared]
    titles = {name: f"{name}: " if len(summaries) > 1 else "" for name in summaries}
    captions = [titles[name] + caption(one.results, one.columns) for name, one in summaries.items()]
    notes: dict[str, list[str]] = {}
    for name, one in summaries.items():
        for note in footnotes(one.results, one.columns, symbol, escape):
            notes.setdefault(note, []).append(name)
    return Grid(
        methods=list(dict.fromkeys(methods)),
        groups={
            name: one.columns + [time_column(one.results)] * timed
            for name, one in summaries.items()
        },
        ranks=mean_rank([column for one in summaries.values() for column in one.columns]),
        caption=" ".join(captions),
        footnotes=[
            note if len(names) == len(summaries) else f"{escape(', '.join(names))}: {note}"
            for note, names in notes.items()
        ],
    )
