"""What was done and undone, and in which tab, so that each tab undoes its own work."""

from dataclasses import dataclass, replace
from typing import Any, Self

from msgspec import structs

from .._retouch.record import Recipe, Record, Stroke

NOBODY = ""
"""The tab of an edit that was read from the file."""


@dataclass(frozen=True)
class Change:
    """Of one of the record's fields: the result beneath the strokes, or the crop."""

    field: str
    before: Any
    after: Any


@dataclass(frozen=True, eq=False)
class Edit:
    tab: str
    action: Stroke | Change

    def needs(self, recipe: Recipe) -> bool:
        action = self.action
        used = [action.source] if isinstance(action, Stroke) else [action.before, action.after]
        return recipe in used


@dataclass(frozen=True)
class History:
    """It is never changed in place, so a failed save leaves it as it was."""

    done: list[Edit]
    undone: list[Edit]

    @classmethod
    def of(cls, record: Record) -> Self:
        return cls(*([Edit(NOBODY, s) for s in each] for each in (record.strokes, record.undone)))

    def written_into(self, record: Record) -> Record:
        strokes, undone = (
            [edit.action for edit in edits if isinstance(edit.action, Stroke)]
            for edits in (self.done, self.undone)
        )
        return structs.replace(record, strokes=strokes, undone=undone)

    def after(self, edit: Edit, others: set[str]) -> Self:
        """``others`` are the other tabs that are open. Only theirs can still be redone."""
        undone = [old for old in self.undone if old.tab in others]
        return replace(self, done=[*self.done, edit], undone=undone)

    def without(self, edit: Edit, tab: str) -> Self:
        done = [other for other in self.done if other is not edit]
        return replace(self, done=done, undone=[*self.undone, replace(edit, tab=tab)])

    def again(self, edit: Edit, tab: str) -> Self:
        undone = [other for other in self.undone if other is not edit]
        return replace(self, done=[*self.done, replace(edit, tab=tab)], undone=undone)

    def forgetting(self, recipe: Recipe) -> Self:
        done, undone = (
            [e for e in each if not e.needs(recipe)] for each in (self.done, self.undone)
        )
        return replace(self, done=done, undone=undone)


def latest(edits: list[Edit], tab: str, others: set[str]) -> Edit | None:
    """A tab's own last edit; failing that, the last of a closed tab or of an earlier run."""
    free = [edit for edit in reversed(edits) if edit.tab not in others]
    return next((edit for edit in free if edit.tab == tab), free[0] if free else None)
