"""One run of the viewer: the recent work, the stacks of a card, and the one that is open."""

import gc
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from .._core.errors import FuselabError, warn, warnings_to
from .._io.find import argument_files, is_folder
from .._retouch.sources import OpenedStack
from .._stack.settings import StackSettings
from .card import Candidate, stacks_under, title_of
from .document import Document
from .incoming import Incoming
from .layers import NoSuchLayerError
from .library import Library, data_folder
from .opening import Place, Request, enter, locate, reopen
from .wording import for_the_page
from .worker import Worker


class Session:
    """``settings`` and ``output`` are the command line's. The output serves the first stack."""

    def __init__(self, settings: StackSettings, output: Path | None, cache_gb: float) -> None:
        self.settings, self._output, self._cache_gb = settings, output, cache_gb
        self.library = Library(data_folder())
        self.incoming = Incoming(self.library.home)
        self.wording = partial(for_the_page, home=self.library.home)
        self.worker = Worker(self.wording)
        self.tabs: set[str] = set()
        self._document: Document | None = None
        self._card: list[Candidate] = []
        self._outcomes: dict[int, str] = {}

    @property
    def document(self) -> Document:
        if self._document is None:
            raise NoSuchLayerError("no stack is open")
        return self._document

    def describe(self, tab: str = "") -> dict[str, Any]:
        work = self.worker.describe()  # read first: once it has ended, its results are in place
        card = [
            {"title": c.title, "files": len(c.files), "outcome": self._outcomes.get(number)}
            for number, c in enumerate(self._card)
        ]
        document = self._document
        return work | {"stack": document and document.describe(tab), "card": card}

    def open(self, paths: Sequence[Path]) -> None:
        """What the command line names. Its faults are raised here, before any stacking."""
        with warnings_to(self.worker.note):
            if len(paths) == 1 and is_folder(paths[0]) and not self._output:
                found = list(stacks_under(paths[0]))
                if len(found) > 1 or (found and found[0].files[0].parent != paths[0]):
                    self._card = found
                    return
            files = argument_files(paths)
            request = Request(title_of(tuple(files)), files, self.settings, self._output)
            located = locate(request, self.library, self.worker.report)
        self.worker.start(partial(self._enter, request, *located))

    def begin_drop(self) -> None:
        self.worker.require_idle()
        self.worker.forget_notes()
        self._card, self._outcomes = [], {}
        self.incoming.clear()

    def open_drop(self) -> None:
        def work() -> None:
            folder = self.incoming.folder
            found = list(stacks_under(folder)) if folder.exists() else []
            if not found:
                raise FuselabError("none of those files is an image or a video that can be stacked")
            if len(found) > 1:
                self._card = found
                return
            try:
                self._open_candidate(found[0], name_unused=True)
            finally:
                self.incoming.clear()

        self.worker.start(work)

    def open_from_card(self, number: int) -> None:
        if number not in range(len(self._card)):
            raise FuselabError("that stack is no longer in the list")
        self._begin_opening()
        self.worker.start(partial(self._open_candidate, self._card[number]))

    def run_card(self) -> None:
        """Save each stack as a TIFF. One that fails does not stop the others."""

        def work() -> None:
            for number, candidate in enumerate(self._card):
                if not candidate.joins:
                    try:
                        self._open_candidate(candidate)
                        outcome = f"Saved as {self.document.export_under_a_free_name()}"
                    except FuselabError as error:
                        outcome = self.wording(error)
                    self._outcomes[number] = outcome

        self._begin_opening()
        self.worker.start(work)

    def open_recent(self, name: str) -> None:
        work = self.library[name]
        self._begin_opening()
        self.worker.start(lambda: self._show(*reopen(work, self.worker.report)))

    def open_plane(self, document: Document, **axes: int | None) -> None:
        """Another channel, time point or position of the same files, with strokes of its own."""
        place, painted = document.place, document.layers.canvas.record.result
        same = {name: getattr(painted, name) for name in ("axes", "select", "data_range")}
        settings = replace(self.settings, **same, **axes)
        dropped = place.files[0].is_relative_to(self.library.home)
        request = Request(title_of(tuple(place.files)), place.files, settings, dropped=dropped)
        self._begin_opening()
        self.worker.start(partial(self._open, request))

    def delete_recent(self, name: str) -> None:
        self.worker.require_idle()
        if self._document and self._document.place.work.id == name:
            self._put_away()
        self.library.delete(name)

    def close(self) -> None:
        self.worker.stop()
        self.incoming.clear()

    def _begin_opening(self) -> None:
        self.worker.require_idle()
        self.worker.forget_notes()

    def _open_candidate(self, candidate: Candidate, *, name_unused: bool = False) -> None:
        files, folder = candidate.files, self.incoming.folder
        for remark in candidate.remarks:
            warn(*remark.args)
        if name_unused:
            told = " ".join(remark.cause for remark in candidate.remarks)
            others = (
                f for f in folder.rglob("*") if f.is_file() and not {f, *f.parents} & {*files}
            )
            if unused := sorted(file.name for file in others if file.name not in told):
                warn(f"{', '.join(unused)}: not used")
        settings = self.settings
        if candidate.position is not None:
            settings = replace(settings, position=candidate.position)
        dropped = files[0].is_relative_to(folder)
        self._open(Request(candidate.title, files, settings, self._output, dropped))

    def _open(self, request: Request) -> None:
        self._enter(request, *locate(request, self.library, self.worker.report))

    def _enter(self, request: Request, stack: OpenedStack, place: Place) -> None:
        entered = enter(request, stack, place, self.library, self.worker.report)
        self._show(*entered, request.settings)

    def _show(self, stack: OpenedStack, place: Place, given: StackSettings | None = None) -> None:
        self._put_away()
        document = Document(stack, place, self._cache_gb, self.tabs, self.worker.report)
        if given and document.follow(given, self.worker.report):
            warn(f"Your strokes now lie on the result of {given.method}; Undo takes that back")
        with suppress(FuselabError):  # the list does without a picture
            document.write_thumbnail()
        self._document, self._output = document, None

    def _put_away(self) -> None:
        """Two stacks never hold memory or the cache at once."""
        self._document = None
        gc.collect()
