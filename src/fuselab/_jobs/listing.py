"""Which files count when stacks are looked for, and what is already known about them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypeVar

from .._core.errors import FuselabError, FuselabWarning, warn, warnings_to
from .._io.formats import raw
from .._io.formats.table import suffixes_of
from .job import Stamp

Fact = TypeVar("Fact")
_RENDERED = set(suffixes_of(lambda row: row.name in ("JPEG", "HEIF")))


class Listing:
    """Folders as they are on the disk, looked at once.

    Args:
        suffix: That of the results. A DNG is made from the RAW file of each pair.
    """

    grows = False

    def __init__(self, suffix: str = "") -> None:
        self.wants_raw = suffix.lower() in raw.SUFFIXES

    def files(self, folder: Path) -> list[Path]:
        files = self._entries(folder)
        unwanted = set(rendered_twins(files).values()) if self.wants_raw else set()
        return [file for file in files if file not in unwanted]

    def _entries(self, folder: Path) -> list[Path]:
        return list(folder.iterdir())

    def recall(self, find_out: Callable[..., Fact], *files: Path) -> Fact:
        """``find_out(*files)``, which must depend on nothing but those files."""
        return find_out(*files)


class GrowingListing(Listing):
    """Folders that are still filling. Only complete files count, and each is examined once."""

    grows = True

    def __init__(self, suffix: str) -> None:
        super().__init__(suffix)
        self.complete: Mapping[Path, Stamp] = {}
        self._by_folder: dict[Path, list[Path]] = {}
        self._known: dict[object, tuple[Any, FuselabError | None, list[FuselabWarning]]] = {}

    def update(self, complete: Mapping[Path, Stamp]) -> None:
        self.complete, self._by_folder = complete, defaultdict(list)
        for file in complete:
            self._by_folder[file.parent].append(file)

    def _entries(self, folder: Path) -> list[Path]:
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


def rendered_twins(files: Iterable[Path]) -> dict[Path, Path]:
    """For each RAW file that has one, the JPEG or HEIF that the camera saved with it."""
    raws, rendered = {}, {}
    for file in files:
        if (suffix := file.suffix.lower()) in raw.SUFFIXES:
            raws[file.parent, file.stem.casefold()] = file
        elif suffix in _RENDERED:
            rendered[file.parent, file.stem.casefold()] = file
    return {file: rendered[shot] for shot, file in raws.items() if shot in rendered}


def may_have_a_twin(file: Path) -> bool:
    return file.suffix.lower() in raw.SUFFIXES or file.suffix.lower() in _RENDERED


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
