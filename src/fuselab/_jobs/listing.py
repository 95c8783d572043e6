"""Which files count when stacks are looked for, and what is already known about them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from .._core.errors import FuselabError, FuselabWarning, warn, warnings_to
from .job import Stamp

Fact = TypeVar("Fact")


class Listing:
    """Folders as they are on the disk, looked at once."""

    grows = False

    def files(self, folder: Path) -> list[Path]:
        return list(folder.iterdir())

    def recall(self, find_out: Callable[..., Fact], *files: Path) -> Fact:
        """``find_out(*files)``, which must depend on nothing but those files."""
        return find_out(*files)


class GrowingListing(Listing):
    """Folders that are still filling. Only complete files count, and each is examined once."""

    grows = True

    def __init__(self) -> None:
        self.complete: Mapping[Path, Stamp] = {}
        self._by_folder: dict[Path, list[Path]] = {}
        self._known: dict[object, tuple[Any, FuselabError | None, list[FuselabWarning]]] = {}

    def update(self, complete: Mapping[Path, Stamp]) -> None:
        self.complete, self._by_folder = complete, defaultdict(list)
        for file in complete:
            self._by_folder[file.parent].append(file)

    def files(self, folder: Path) -> list[Path]:
        return self._by_folder.get(folder, [])

    def recall(self, find_out: Callable[..., Fact], *files: Path) -> Fact:
        key = find_out.__qualname__, files, tuple(map(self.complete.get, files))
        if key not in self._known:
            caught: list[FuselabWarning] = []
            try:
                with warnings_to(caught.append):
                    self._known[key] = find_out(*files), None, caught
            except FuselabError as error:  # a new one, as a traceback keeps pixels alive
                self._known[key] = None, FuselabError(error.cause, *error.remedies), caught
        fact: Fact
        fact, fault, notes = self._known[key]
        for note in notes:
            warn(note.cause, *note.remedies)
        if fault:
            raise FuselabError(fault.cause, *fault.remedies)
        return fact


_in_use: ContextVar[Listing | None] = ContextVar("listing", default=None)


def listing() -> Listing:
    return _in_use.get() or Listing()


@contextmanager
def listed_by(chosen: Listing) -> Iterator[None]:
    token = _in_use.set(chosen)
    try:
        yield
    finally:
        _in_use.reset(token)
