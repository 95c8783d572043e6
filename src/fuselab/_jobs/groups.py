"""Finding the stacks in a folder of many."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from .._core.errors import Advice, FuselabError, warn
from .._io.exif import Exif
from .._io.find import (
    FRAME_SUFFIXES,
    file_origin,
    in_natural_order,
    tidy,
    visible_files,
    warn_of_unread_pictures,
    warn_of_unused_videos,
    without_twins,
)
from .._io.formats import video
from .._io.origin import Origin
from .._io.read import identify, open_file, read_tags

GAP = 10.0
RECORDS = ".fuselab"


@dataclass(frozen=True)
class Group:
    """The files of one stack, or the reason why they make none."""

    name: str
    files: tuple[Path, ...]
    problem: str | None = None


def find_groups(folder: Path, gap: float | None, skip: Collection[Path]) -> list[Group]:
    """Each subfolder is a stack, and loose files are split where ``gap`` seconds pass.

    If ``gap`` is given, subfolders are split too, as a card's numbered folders must be.
    """
    if not folder.is_dir():
        raise FuselabError(f"{folder}: is not a folder", Advice("give {batch} folders of stacks"))
    skipped = {path.resolve() for path in skip}
    groups = list(_split(folder, GAP if gap is None else gap))
    for child in in_natural_order(folder.iterdir()):
        if child.is_dir() and not child.name.startswith(".") and child.resolve() not in skipped:
            try:
                groups += _in_subfolder(child, gap)
            except OSError as error:
                groups.append(Group(child.name, (), f"{child}: {error.strerror}"))
    if not groups:
        raise FuselabError(f"{folder}: holds no stacks", "give a folder of subfolders or of photos")
    return groups


def _in_subfolder(folder: Path, gap: float | None) -> list[Group]:
    if (folder / RECORDS).is_dir():
        warn(f"{folder}: holds the results of a batch, so it is passed over")
        return []
    images = visible_files(folder.iterdir(), FRAME_SUFFIXES)
    videos = visible_files(folder.iterdir(), video.SUFFIXES)
    if not images and not videos:
        warn(f"{folder}: holds no images that fuselab reads, so it is passed over")
        return []
    if gap is None and (images or len(videos) == 1):
        warn_of_unread_pictures(folder.iterdir())
        if images:
            warn_of_unused_videos(videos, images)
        return [Group(folder.name, tuple(tidy(images) if images else videos))]
    parts = _split(folder, GAP if gap is None else gap)
    return [replace(part, name=f"{folder.name}-{part.name}") for part in parts]


def _split(folder: Path, gap: float) -> Iterator[Group]:
    shots: list[tuple[datetime, Path]] = []
    untimed: list[Path] = []
    found = visible_files(folder.iterdir(), FRAME_SUFFIXES)
    images = without_twins([file for file in found if file_origin(file) is Origin.SOURCE])
    warn_of_unread_pictures(folder.iterdir())
    stems = {image.stem for image in images}
    for clip in visible_files(folder.iterdir(), video.SUFFIXES):
        if clip.stem not in stems:  # a phone's moving twin of a still is no stack
            yield Group(clip.stem, (clip,))
    in_a_set: set[Path] = set()
    for image in images:
        if image.resolve() in in_a_set:
            continue
        try:
            if identify(image) == "TIFF" and (recording := open_file(image)).count > 1:
                in_a_set.update(file.resolve() for file in recording.files)
                yield Group(image.stem.removesuffix(".ome"), recording.files)
            elif taken := Exif.parse(read_tags(image).exif).taken:
                shots.append((taken, image))
            else:
                untimed.append(image)
        except FuselabError as error:
            yield Group(image.stem, (image,), str(error))
    if untimed:
        others = f" (nor do {len(untimed) - 1} more)" if len(untimed) > 1 else ""
        problem = f"{untimed[0]}: has no capture time{others}; put each stack in a subfolder"
        yield Group(untimed[0].stem, tuple(untimed), problem)
    for burst in _bursts(shots, gap):
        if len(burst) > 1:
            yield Group(burst[0].stem, tuple(burst))
        else:
            warn(f"{burst[0]}: no other shot is within {gap:g} s of it, so it is passed over")


def _bursts(shots: list[tuple[datetime, Path]], gap: float) -> list[list[Path]]:
    """Shots of one second keep their names' order; otherwise time decides, as counters wrap."""
    bursts: list[list[Path]] = []
    previous = datetime.min
    for taken, path in sorted(shots, key=lambda shot: shot[0]):
        if not bursts or (taken - previous).total_seconds() > gap:
            bursts.append([])
        bursts[-1].append(path)
        previous = taken
    return bursts
