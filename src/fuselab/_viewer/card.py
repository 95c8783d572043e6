"""The stacks in a folder that was dropped or named, such as a camera's card."""

import io
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from .._core.arrays import Array, cast
from .._core.errors import FuselabError, FuselabWarning, warnings_to
from .._io.find import (
    STACK_SUFFIXES,
    VIDEO_SUFFIXES,
    frame_files,
    in_natural_order,
    is_folder,
    visible_files,
)
from .._io.frame import displayed
from .._io.plate import Field
from .._io.read import ImageFile
from .._jobs.groups import Group, find_groups, groups_on_card, rolls
from .._jobs.scenes import quick_look
from .wording import COPIES

SUFFIXES = (*STACK_SUFFIXES, *VIDEO_SUFFIXES)
_THUMBNAIL = 200  # pixels
_DEEPEST = 3  # a card has its photos in DCIM/100CANON


@dataclass(frozen=True, eq=False)
class Candidate:
    """Files that may make a stack.

    Attributes:
        joins: These are a folder's files together, though they look like several stacks, or
            like one among other pictures.
        remarks: Why other files beside them are not used.
        is_shots: Each file is one frame, so the user may split them or join them to others.
    """

    title: str
    files: tuple[Path, ...]
    position: int | None = None
    joins: bool = False
    remarks: tuple[FuselabWarning, ...] = ()
    is_shots: bool = False


class Card:
    """The list on the home screen. ``edition`` counts its changes."""

    def __init__(self) -> None:
        self.stacks: list[Candidate] = []
        self.outcomes: dict[Candidate, str] = {}
        self.edition = 0

    def fill(self, stacks: list[Candidate]) -> None:
        self.outcomes = {each: self.outcomes[each] for each in stacks if each in self.outcomes}
        self.stacks, self.edition = stacks, self.edition + 1

    def describe(self) -> list[dict[str, Any]]:
        return [
            {
                "title": each.title,
                "files": len(each.files),
                "outcome": self.outcomes.get(each),
                "canSplit": each.is_shots and len(each.files) > 1,
                "canJoin": each.is_shots and after is not None and after.is_shots,
            }
            for each, after in zip_longest(self.stacks, self.stacks[1:])
        ]

    def at(self, number: int, edition: int | None) -> Candidate:
        stacks = self.stacks
        if edition not in (None, self.edition) or number >= len(stacks):
            raise FuselabError("the list has changed in another tab", "choose again")
        return stacks[number]

    def split(self, number: int, at: int, edition: int | None) -> None:
        """The file ``at`` becomes the first of a new stack."""
        whole = self.at(number, edition)
        if not (whole.is_shots and 0 < at < len(whole.files)):
            raise FuselabError("that stack cannot be split there")
        parts = _of_shots(whole.files[:at], whole.remarks), _of_shots(whole.files[at:], ())
        self.fill([*self.stacks[:number], *parts, *self.stacks[number + 1 :]])

    def join(self, number: int, edition: int | None) -> None:
        """With the next."""
        first, second = self.at(number, edition), self.at(number + 1, edition)
        if not (first.is_shots and second.is_shots):
            raise FuselabError("only stacks of single pictures can be joined")
        whole = _of_shots(first.files + second.files, first.remarks)
        self.fill([*self.stacks[:number], whole, *self.stacks[number + 2 :]])

    def thumbnail(self, edition: int, number: int, index: int) -> bytes:
        """Of one of a stack's files, or of the middle slice of one that holds several."""
        candidate = self.at(number, edition)
        with warnings_to(lambda _: None):  # opening the stack gives them
            file = ImageFile(candidate.files[min(index, len(candidate.files) - 1)])
            frames = file.recording(candidate.position or 0).stacks[0][0]
            frame = frames[len(frames) // 2]
            pixels = displayed(quick_look(file, frame), file.path, frame.orientation)
        picture = Image.fromarray(_in_8_bits(pixels))
        picture.thumbnail((_THUMBNAIL, _THUMBNAIL))
        picture.save(encoded := io.BytesIO(), "JPEG", quality=85)
        return encoded.getvalue()


def _in_8_bits(pixels: Array) -> Array:
    """Anything deeper is stretched, since it is often dim."""
    if pixels.dtype == np.uint8:
        return pixels
    step = max(max(pixels.shape[:2]) // _THUMBNAIL // 2, 1)
    values = np.nan_to_num(pixels[::step, ::step].astype(np.float32), posinf=0, neginf=0)
    low, high = np.quantile(values, [0.001, 0.999])
    return cast((values - low) * (255 / (high - low or 1)), np.uint8)


def _of_shots(files: tuple[Path, ...], remarks: tuple[FuselabWarning, ...]) -> Candidate:
    title = f"{files[0].name} to {files[-1].name}" if files[1:] else files[0].name
    return Candidate(title, files, remarks=remarks, is_shots=True)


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


@warnings_to(lambda _: None)  # opening the stack gives them
def _may_be_one(parts: set[tuple[Path, ...]]) -> bool:
    """Some are runs of shots, and those have one size, whichever way up."""
    firsts = (ImageFile(part[0]).recording().first for part in parts if not _stands_alone(part))
    return len({frozenset(frame.shape[:2]) for frame in firsts}) == 1


def _candidates(find: Callable[[], list[Group]]) -> list[Candidate]:
    remarks: list[FuselabWarning] = []
    groups = []
    with suppress(FuselabError), warnings_to(remarks.append):
        groups = find()
    remarks += [FuselabWarning(group.problem.cause) for group in groups if group.problem]

    def candidate(group: Group) -> Candidate:
        if not _stands_alone(group.files):
            return _of_shots(group.files, tuple(remarks))
        return Candidate(group.name, group.files, group.position, remarks=tuple(remarks))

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
    if whole and (not several or _may_be_one(parts)):
        title = f"All {len(whole)} files as one stack" if several else title_of(whole)
        is_shots = not several and not any(map(_stands_alone, [whole, *parts]))
        yield Candidate(title, whole, joins=several, remarks=tuple(remarks), is_shots=is_shots)
