"""The recent work, in the user's data folder. ``docs/stored-formats.md`` describes its files.

Each piece of work has a folder of its own, so no viewer ever rewrites another's entry.
"""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes

import platformdirs

from .._core.errors import FuselabError
from .._io.output import Drafts
from .._io.stored import Versioned, read_stored, write_stored
from .._stack.settings import StackSettings
from .wording import COPIES

VERSION = 1


class Entry(Versioned):
    """Paths are percent-encoded, and those inside the entry's folder are relative to it."""

    title: str
    pixels: str
    opened: float
    frames: int
    files: list[str]
    output: str
    retouch: str
    settings: StackSettings


def data_folder() -> Path:
    named = os.environ.get("FUSELAB_HOME")
    return Path(named or platformdirs.user_data_path("fuselab", appauthor=False)).absolute()


def pixels_key(digests: Iterable[str]) -> str:
    """The same in any order, since new names may sort differently."""
    return hashlib.sha256("".join(sorted(digests)).encode()).hexdigest()


class Work:
    """One entry's folder, which need not exist yet."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.id = folder, folder.name
        self.thumbnail, self.own_retouch = folder / "thumbnail.jpg", folder / "retouch.json"

    def read(self) -> Entry:
        return read_stored(self.folder / "entry.json", {VERSION: Entry}, "an entry of recent work")

    def write(self, entry: Entry) -> None:
        with Drafts(overwrite=True) as drafts:
            write_stored(drafts, self.folder / "entry.json", entry)

    def path(self, stored: str) -> Path:
        return self.folder / os.fsdecode(unquote_to_bytes(stored))

    def stored(self, path: Path) -> str:
        path = path.absolute()
        inside = path.is_relative_to(self.folder)
        return quote(os.fsencode(path.relative_to(self.folder) if inside else path), "/\\: ")

    def places_for(self, files: Sequence[Path]) -> dict[Path, Path]:
        """Where copies of the files would lie, in the same order of folders."""
        root = os.path.commonpath([file.parent for file in files])
        folder = self.folder / f"{COPIES}{self.id}"
        return {file: folder / file.relative_to(root) for file in files}


def keep_copies(places: dict[Path, Path]) -> None:
    for file, place in places.items():
        place.parent.mkdir(parents=True, exist_ok=True)
        if file.is_dir():  # an OME-Zarr image
            shutil.copytree(file, place, dirs_exist_ok=True)
            continue
        place.unlink(missing_ok=True)
        try:
            place.hardlink_to(file)
        except OSError:  # FAT and some network disks have no links
            shutil.copyfile(file, place)


class Library:
    def __init__(self, home: Path) -> None:
        self.home, self._folder = home, home / "work"

    def new(self) -> Work:
        return Work(self._folder / secrets.token_hex(6))

    def __getitem__(self, name: str) -> Work:
        for folder in self._folder.glob("*/"):
            if folder.name == name:
                return Work(folder)
        raise FuselabError("that work is no longer in the list")

    def entries(self) -> list[tuple[Work, Entry]]:
        """The latest first. A damaged or newer entry is left alone, and hides no other."""
        found = []
        for work in map(Work, self._folder.glob("*/")):
            with suppress(FuselabError):
                found.append((work, work.read()))
        return sorted(found, key=lambda pair: -pair[1].opened)

    def describe(self) -> list[dict[str, Any]]:
        return [
            {
                "id": work.id,
                "title": entry.title,
                "opened": entry.opened,
                "frames": entry.frames,
                "holdsStrokes": work.path(entry.retouch) == work.own_retouch,
                "hasThumbnail": work.thumbnail.exists(),
            }
            for work, entry in self.entries()
        ]

    def delete(self, name: str) -> None:
        """Only what the data folder holds; never the user's own frames, exports or retouch file."""
        shutil.rmtree(self[name].folder)
