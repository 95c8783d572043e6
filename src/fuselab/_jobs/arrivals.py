"""Noticing the files that arrive in a folder, and when each is complete. None is opened."""

import os
import stat
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .._io.find import STACK_SUFFIXES, VIDEO_SUFFIXES
from .groups import RECORDS
from .job import Stamp

SETTLE = 2.0
"""A file is complete once it has not changed for this many seconds, and nothing writes to it."""
_SUFFIXES = frozenset((*STACK_SUFFIXES, *VIDEO_SUFFIXES))
_DEPTH = 2  # as in DCIM/100NIKON

Turn = tuple[float, int, str]
"""Sorts files as they appeared: by the look that found them, then by their dates and names."""


@dataclass
class Arrival:
    """A file. Its times are the watcher's own, as a camera's or a server's clock may be wrong."""

    path: Path
    stamp: Stamp
    turn: Turn
    changed: float
    complete: bool = False


class Arrivals:
    """The pictures and videos in a folder and its subfolders, except those in ``skip``."""

    def __init__(self, folder: Path, skip: Collection[Path]) -> None:
        self._folder, self._skip = folder, {os.path.realpath(path) for path in skip}
        self._by_name: dict[str, Arrival] = {}
        self.files: dict[Path, Arrival] = {}
        self.changed = -float("inf")
        """When a file last came, grew or went."""

    def poll(self, now: float) -> bool:
        """Look again, and tell whether anything is different."""
        found = dict(self._stamps(str(self._folder), _DEPTH))
        different = False
        for name in self._by_name.keys() - found.keys():
            del self.files[self._by_name.pop(name).path]
            different = True
        for name, stamp in found.items():
            if (file := self._by_name.get(name)) is None:
                file = Arrival(Path(name), stamp, (now, stamp[1], name), now)
                self._by_name[name] = self.files[file.path] = file
                different = True
            elif file.stamp != stamp:
                file.stamp, file.changed, file.complete = stamp, now, False
                different = True
        if different:
            self.changed = now
        still = [f for f in self.files.values() if not f.complete and now - f.changed >= SETTLE]
        in_use = _open_for_writing() if still and sys.platform == "linux" else set()
        for file in still:
            if os.path.realpath(file.path) not in in_use:
                file.complete = different = True
        return different

    def _stamps(self, folder: str, depth: int) -> Iterator[tuple[str, Stamp]]:
        """Whatever is moved away or cannot be read just now counts as absent."""
        try:
            with os.scandir(folder) as found:
                entries = [entry for entry in found if not entry.name.startswith(".")]
        except OSError:
            return
        for entry in entries:
            is_input = f".{entry.name.rpartition('.')[2].lower()}" in _SUFFIXES
            with suppress(OSError):
                if not entry.is_dir():
                    # On Windows the entry's own size lags behind that of a file that is open.
                    if is_input and stat.S_ISREG((status := os.stat(entry)).st_mode):  # noqa: PTH116
                        yield entry.path, (status.st_size, status.st_mtime_ns)
                elif os.path.realpath(entry) in self._skip or Path(entry, RECORDS).is_dir():
                    continue
                elif entry.name.lower().endswith(".zarr"):
                    yield entry.path, _store_stamp(Path(entry))
                elif depth:
                    yield from self._stamps(entry.path, depth - 1)


def _store_stamp(store: Path) -> Stamp:
    """A folder's own date does not follow its files."""
    parts = [part.stat() for part in (store, *store.rglob("*"))]
    return sum(part.st_size for part in parts), max(part.st_mtime_ns for part in parts)


def _open_for_writing() -> set[str]:
    """A transfer may stall for long. Only Linux tells, by the modes of the links in /proc."""
    names = set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            for link in (process / "fd").iterdir():
                with suppress(OSError):
                    if link.lstat().st_mode & stat.S_IWUSR:
                        names.add(str(link.readlink()))
    return names
