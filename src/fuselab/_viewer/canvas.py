"""The retouched image, and the edits to it. Each is in the file before it is on the screen."""

import threading
from pathlib import Path

from msgspec.structs import replace

from .._core.errors import FuselabError
from .._retouch.brush import blocks_under, window
from .._retouch.disk import OnDisk
from .._retouch.file import write_record
from .._retouch.record import MOST_POINTS, MOST_STROKES, Record, Stroke
from .._retouch.sources import BrushSources
from .._stack.settings import StackSettings
from .tiles import Display


class Canvas:
    def __init__(self, sources: BrushSources, display: Display, path: Path) -> None:
        self._sources, self._display, self.path = sources, display, path
        self.record, self.revision = sources.record, 0
        self.lock = threading.RLock()
        self._saved = self._on_disk()
        self.picture = self._painted(self.record)

    def add(self, stroke: Stroke) -> None:
        with self.lock:
            strokes = [*self.record.strokes, stroke]
            if len(strokes) > MOST_STROKES or sum(len(s.points) for s in strokes) > MOST_POINTS:
                raise FuselabError(
                    "the retouch file is full", "export, and stack that result again"
                )
            self._apply(replace(self.record, strokes=strokes, undone=[]))

    def redo(self) -> None:
        with self.lock:
            if self.record.undone:
                *undone, stroke = self.record.undone
                strokes = [*self.record.strokes, stroke]
                self._apply(replace(self.record, strokes=strokes, undone=undone))

    def undo(self) -> None:
        with self.lock:
            if not self.record.strokes:
                return
            *strokes, last = self.record.strokes
            self._save(replace(self.record, strokes=strokes, undone=[*self.record.undone, last]))
            image, beneath = self.picture[0], self._sources[self.record.result][0]
            blocks = blocks_under(last, image.shape)
            for block in blocks:
                image[window(block)] = beneath[window(block)]
            for stroke in strokes:
                self._sources.paint(image, stroke, within=blocks)
            self._display.refresh(self.picture, blocks)

    def rebase(self, settings: StackSettings) -> None:
        """Put another result beneath the same strokes."""
        with self.lock:
            record = replace(self.record, result=settings)
            picture = self._painted(record)
            self._save(record)
            self.picture = picture

    def _apply(self, record: Record) -> None:
        stroke = record.strokes[-1]
        self._sources[stroke.source]  # if its frame cannot be read, nothing must be saved
        self._save(record)
        self._display.refresh(self.picture, self._sources.paint(self.picture[0], stroke))

    def _painted(self, record: Record) -> OnDisk:
        image = self._sources[record.result][0].copy()
        for stroke in record.strokes:
            self._sources.paint(image, stroke)
        return self._sources.store(image)

    def _save(self, record: Record) -> None:
        if self._on_disk() not in (self._saved, None):
            raise FuselabError(
                f"{self.path}: was changed by another program, perhaps a second viewer",
                "start this one again",
            )
        write_record(self.path, record)
        self.record, self._saved = record, self._on_disk()
        self.revision += 1

    def _on_disk(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None
