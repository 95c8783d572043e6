"""The means of one dataset or several, side by side, before any format."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..statistics import Column, Summary, mean_rank
from .summary import caption


@dataclass(frozen=True)
class Grid:
    """``groups`` are each dataset's columns. ``ranks`` is the mean rank over all of them."""

    methods: list[str]
    groups: dict[str, list[Column]]
    ranks: Column | None
    caption: str

    @property
    def columns(self) -> list[Column]:
        metrics = [column for columns in self.groups.values() for column in columns]
        return [*metrics, self.ranks] if self.ranks else metrics


def side_by_side(summaries: Mapping[str, Summary]) -> Grid:
    methods = [method for one in summaries.values() for method in one.results.compared]
    captions = [
        (f"{name}: " if len(summaries) > 1 else "") + caption(one.results, one.columns)
        for name, one in summaries.items()
    ]
    return Grid(
        methods=list(dict.fromkeys(methods)),
        groups={name: one.columns for name, one in summaries.items()},
        ranks=mean_rank([column for one in summaries.values() for column in one.columns]),
        caption=" ".join(captions),
    )
