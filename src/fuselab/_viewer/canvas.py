"""The retouched image, and the edits to it. Each is in the file before it is on the screen."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from msgspec.structs import replace

from .._core.errors import FuselabError
from .._retouch.brush import Block, blocks_under, reaches, window
from .._retouch.disk import OnDisk
from .._retouch.file import write_record
from .._retouch.record import MOST_POINTS, MOST_STROKES, KeptResult, Recipe, Record, Stroke
from .._retouch.sources import BrushSources
from .history import Change, Edit, History, latest
from .tiles import TILE, Display


class Canvas:
    """``revision`` counts the changes to ``picture``. ``tabs`` are the page's that are open."""

    def __init__(self, sources: BrushSources, display: Display, path: Path, tabs: set[str]) -> None:
        self._sources, self._display, self.path, self._tabs = sources, display, path, tabs
        self.record, self.revision = sources.record, 0
        self.lock = threading.RLock()
        self._history = History.of(self.record)
        self._saved, self._paused = self._on_disk(), False
        self.picture = self._painted(self.record)
        self._changed_at = np.zeros([-(-side // TILE) for side in sources.aligned.shape[:2]], int)

    def describe(self, tab: str) -> dict[str, Any]:
        others = self._tabs - {tab}
        return {
            "revision": self.revision,
            "tileRevisions": self._changed_at.tolist(),
            "strokes": len(self.record.strokes),
            "canUndo": bool(latest(self._history.done, tab, others)),
            "canRedo": bool(latest(self._history.undone, tab, others)),
            "crop": self.record.trim,
        }

    def add(self, stroke: Stroke, tab: str) -> None:
        with self.lock:
            strokes = [*self.record.strokes, stroke]
            if len(strokes) > MOST_STROKES or sum(len(s.points) for s in strokes) > MOST_POINTS:
                raise FuselabError(
                    "the retouch file is full", "export, and stack that result again"
                )
            if reaches(stroke, self._sources.aligned.shape):
                self._do(stroke, self._history.after(Edit(tab, stroke), self._tabs - {tab}))

    def change(self, field: str, value: object, tab: str) -> None:
        """Put another ``result`` beneath the same strokes, or set the ``trim``."""
        with self.lock:
            if (before := getattr(self.record, field)) != value:
                change = Change(field, before, value)
                self._do(change, self._history.after(Edit(tab, change), self._tabs - {tab}))

    def redo(self, tab: str) -> None:
        with self.lock:
            if edit := latest(self._history.undone, tab, self._tabs - {tab}):
                self._do(edit.action, self._history.again(edit, tab))

    def undo(self, tab: str) -> None:
        with self.lock:
            if not (edit := latest(self._history.done, tab, self._tabs - {tab})):
                return
            action, history = edit.action, self._history.without(edit, tab)
            if isinstance(action, Change):
                self._do(Change(action.field, action.after, action.before), history)
                return
            self.save(self.record, history)
            image, beneath = self.picture[0], self._sources[self.record.result][0]
            blocks = blocks_under(action, image.shape)
            for block in blocks:
                image[window(block)] = beneath[window(block)]
            for stroke in self.record.strokes:
                self._sources.paint(image, stroke, within=blocks)
            self._refresh(blocks)

    def names(self) -> dict[Recipe, str]:
        """Every result, with the user's name for it or with none."""
        named = {kept.recipe: kept.name for kept in self.record.results}
        return dict.fromkeys(self.record.recipes(), "") | named

    def keep(self, recipe: Recipe, name: str = "") -> None:
        with self.lock:
            self.save(_listing(self.record, self.names() | {recipe: name}))

    def remove(self, recipe: Recipe) -> None:
        with self.lock:
            if recipe == self.record.result:
                raise FuselabError("that result lies beneath the strokes", "use another first")
            if any(stroke.source == recipe for stroke in self.record.strokes):
                raise FuselabError("a stroke paints from that result", "undo the stroke first")
            others = {other: name for other, name in self.names().items() if other != recipe}
            self.save(_listing(self.record, others), self._history.forgetting(recipe))
            self._sources.discard(recipe)

    @contextmanager
    def handing_over(self) -> Iterator[Record]:
        """To another canvas. No edit may come in meanwhile, or afterwards if that succeeds."""
        with self.lock:
            self._check_saved()
            self._paused = True
        try:
            yield self.record
        except BaseException:
            self._paused = False
            raise

    def save(self, record: Record, history: History | None = None) -> None:
        self._check_saved()
        history = history or self._history
        record = history.written_into(record)
        write_record(self.path, record)
        self.record, self._history, self._saved = record, history, self._on_disk()

    def _do(self, action: Stroke | Change, history: History) -> None:
        if isinstance(action, Stroke):
            self._sources[action.source]  # if its frame cannot be read, nothing must be saved
            self.save(self.record, history)
            self._refresh(self._sources.paint(self.picture[0], action))
        else:
            record = replace(_listing(self.record, self.names()), **{action.field: action.after})
            if record.result == self.record.result:
                self.save(record, history)
                return
            picture = self._painted(record)
            self.save(record, history)
            self.picture, self.revision = picture, self.revision + 1
            self._changed_at[:] = self.revision

    def _refresh(self, blocks: set[Block]) -> None:
        """Each tile has its own revision, so that the page fetches only those that changed."""
        self._display.refresh(self.picture, blocks)
        self.revision += 1
        for top, left in blocks:
            self._changed_at[top // TILE, left // TILE] = self.revision

    def _painted(self, record: Record) -> OnDisk:
        image = self._sources[record.result][0].copy()
        for stroke in record.strokes:
            self._sources.paint(image, stroke)
        return self._sources.store(image)

    def _check_saved(self) -> None:
        if self._paused:
            raise FuselabError("the frames are being aligned again", "wait for that")
        if self._on_disk() not in (self._saved, None):
            raise FuselabError(
                f"{self.path}: was changed by another program, perhaps a second viewer",
                "open this stack again from Home",
            )

    def _on_disk(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None


def _listing(record: Record, names: dict[Recipe, str]) -> Record:
    return replace(record, results=[KeptResult(recipe, name) for recipe, name in names.items()])
