"""Pairing files by name, across extensions and letter case, and never by position."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import FuselabError
from .find import FRAME_SUFFIXES, visible_files, warn_of_unread_pictures
from .formats import grid

INFRARED = ("ir", "infrared", "inf", "thermal", "lwir")
VISIBLE = ("vi", "vis", "visible", "rgb")

Named = dict[str, list[Path]]
"""Files under the key of their name. Two under one key are ambiguous."""


@dataclass(frozen=True)
class Pairing:
    """Each name's files, one from each folder, and a line for each name that is left out."""

    files: dict[str, tuple[Path, ...]]
    problems: list[str]


def name_key(name: str) -> str:
    """Equal for names that read alike: macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", name).casefold()


def pictures_in(folder: Path) -> list[Path]:
    return visible_files(folder.iterdir(), FRAME_SUFFIXES)


def pair_folders(folders: Sequence[Path], *, grids: bool = False) -> Pairing:
    """Pair the images of some folders. If no names agree, labels go: ``IR7`` is ``7_vis``.

    With ``grids``, the first folder may hold CSV grids in place of images.
    """
    listed = [pictures_in(folder) for folder in folders]
    if grids and not listed[0]:
        listed[0] = visible_files(folders[0].iterdir(), grid.SUFFIXES)
    for folder, files in zip(folders, listed, strict=True):
        if not files:
            raise FuselabError(f"{folder}: holds no images", "check the path")
        warn_of_unread_pictures(folder.iterdir())
    named = [by_name(files) for files in listed]
    labels = [*INFRARED, *VISIBLE, *(folder.name for folder in folders)]
    bare = not set(named[0]).intersection(*named[1:])
    if bare:
        named = [next(unlabelled(files, labels), by_name(files)) for files in listed]
    paired, problems = {}, []
    for key in dict.fromkeys(key for files in named for key in files):
        found = [files.get(key, []) for files in named]
        example = next(files[0] for files in found if files)
        if twins := next((files for files in found if len(files) > 1), None):
            problems.append(ambiguity(twins))
        elif [] in found:
            lacking = folders[found.index([])]
            problems.append(f"{example}: has no partner in {lacking}; add one of the same name")
        else:
            paired[key if bare else example.stem] = tuple(files[0] for files in found)
    return Pairing(paired, problems)


def match_names(files: Sequence[Path], keys: Collection[str], labels: Collection[str]) -> Named:
    """The files by name; if none has one of ``keys``, by their name without a shared label."""
    plain = by_name(files)
    readings = (plain, *unlabelled(files, labels))
    return next((named for named in readings if any(key in keys for key in named)), plain)


def by_name(files: Iterable[Path], keys: Mapping[Path, str] | None = None) -> Named:
    named: Named = {}
    for file in files:
        named.setdefault(keys[file] if keys else name_key(file.stem), []).append(file)
    return named


def unlabelled(files: Sequence[Path], labels: Collection[str]) -> Iterator[Named]:
    """The files by name, once for each label that all of them start or end with, without it."""
    for label in sorted({name_key(label) for label in labels}, key=lambda text: (-len(text), text)):
        for pattern in (rf"(.+?)[-_ .]?{re.escape(label)}", rf"{re.escape(label)}[-_ .]?(.+)"):
            found = {file: re.fullmatch(pattern, name_key(file.stem)) for file in files}
            if all(found.values()):
                yield by_name(files, {file: match[1] for file, match in found.items() if match})


def ambiguity(twins: Sequence[Path]) -> str:
    return f"{twins[0]}: has the same name as {twins[1].name}; remove or rename one"
