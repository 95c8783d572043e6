"""Finding the stacks in a folder that was dropped or named, such as a camera's card."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import FuselabError, FuselabWarning, warnings_to
from .._io.find import (
    STACK_SUFFIXES,
    VIDEO_SUFFIXES,
    frame_files,
    in_natural_order,
    is_folder,
    visible_files,
)
from .._io.plate import Field
from .._jobs.groups import Group, find_groups, groups_on_card, rolls
from .wording import COPIES

SUFFIXES = (*STACK_SUFFIXES, *VIDEO_SUFFIXES)
_DEEPEST = 3  # a card has its photos in DCIM/100CANON


@dataclass(frozen=True)
class Candidate:
    """Files that may make a stack.

    Attributes:
        joins: These are a folder's files together, though they look like several stacks, or
            like one among other pictures.
        remarks: Why other files beside them are not used.
    """

    title: str
    files: tuple[Path, ...]
    position: int | None = None
    joins: bool = False
    remarks: tuple[FuselabWarning, ...] = ()


def stacks_under(folder: Path, depth: int = 0) -> Iterator[Candidate]:
    inner = [path for path in in_natural_order(folder.iterdir()) if is_folder(path)]
    if visible_files(folder.iterdir(), SUFFIXES):
        yield from _stacks_in(folder, inner)
    shown = [child for child in inner if depth < _DEEPEST and not child.name.startswith(".")]
    for roll in rolls(shown):
        with suppress(PermissionError):
            yield from _stacks_across(roll) if roll[1:] else stacks_under(roll[0], depth + 1)


def title_of(files: tuple[Path, ...]) -> str:
    folder = files[0].absolute().parent.name
    if len(files) == 1:
        return files[0].name
    return f"{files[0].name} to {files[-1].name}" if folder.startswith(COPIES) else folder


def _stands_alone(files: tuple[Path, ...]) -> bool:
    """A video, a microscope's file or a plate's field is never a part of a longer stack."""
    return len(files) == 1 or isinstance(files, Field)


def _candidates(find: Callable[[], list[Group]]) -> list[Candidate]:
    remarks: list[FuselabWarning] = []
    groups = []
    with suppress(FuselabError), warnings_to(remarks.append):
        groups = find()
    remarks += [FuselabWarning(group.problem.cause) for group in groups if group.problem]

    def candidate(group: Group) -> Candidate:
        files = group.files
        title = group.name if _stands_alone(files) else f"{files[0].name} to {files[-1].name}"
        return Candidate(title, files, group.position, remarks=tuple(remarks))

    return [candidate(group) for group in groups if not group.problem]


def _stacks_across(roll: list[Path]) -> list[Candidate]:
    return _candidates(lambda: groups_on_card(roll, None))


def _stacks_in(folder: Path, inner: list[Path]) -> Iterator[Candidate]:
    found = _candidates(lambda: find_groups(folder, None, inner))
    remarks: list[FuselabWarning] = []
    whole: tuple[Path, ...] = ()
    with suppress(FuselabError), warnings_to(remarks.append):
        whole = tuple(frame_files(folder))
    # A clip beside one stack of stills is a stray, and the positions of one file are chosen later.
    parts = {part.files for part in found if not whole or set(part.files) <= set(whole)}
    among_strays = any(len(part) < len(whole) and not _stands_alone(part) for part in parts)
    several = len(parts) > 1 or among_strays
    if several or not whole:
        yield from found
    if whole and not (several and all(map(_stands_alone, parts))):
        title = f"All {len(whole)} files as one stack" if several else title_of(whole)
        yield Candidate(title, whole, joins=several, remarks=tuple(remarks))
