"""Finding the stacks in a folder of many."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import zip_longest
from pathlib import Path

from .._core.errors import Advice, FuselabError, warn
from .._io.exif import Exif
from .._io.find import (
    MICROSCOPE_SUFFIXES,
    STACK_SUFFIXES,
    VIDEO_SUFFIXES,
    as_taken,
    companions_first,
    file_origin,
    holds_whole_stacks,
    in_natural_order,
    in_order_of,
    is_folder,
    listed,
    tidy,
    visible_files,
    warn_of_unread_pictures,
    warn_of_unused_videos,
    without_twins,
)
from .._io.formats import ome_zarr
from .._io.formats.table import TIFF, identify
from .._io.frame import NoStackError
from .._io.origin import Origin
from .._io.read import open_file, read_tags
from .listing import listing
from .plates import Plate, find_plate
from .scenes import GAP as GAP
from .scenes import Shot, split_by_content

RECORDS = ".fuselab"
_CARD = "DCIM"
_NUMBERED = re.compile(r"[1-9]\d\d[0-9A-Z_]{5}")  # as cameras name their folders: 100NIKON


@dataclass(frozen=True)
class Group:
    """The files of one stack, or the reason why they make none.

    Attributes:
        zarr_parts: In an OME-Zarr, the folder of this stack's pixels, and their description.
    """

    name: str
    files: tuple[Path, ...]
    problem: FuselabError | None = None
    position: int | None = None
    zarr_parts: tuple[Path, Path] | None = None


def find_groups(
    folder: Path, gap: float | None, skip: Collection[Path], pattern: str | None = None
) -> list[Group]:
    """Each field of a plate is a stack, and so is each subfolder and each scene among loose files.

    A camera's own folders are split like loose files. If ``gap`` is given, every subfolder is
    split, and a stack ends where that many seconds pass, whatever the frames show. With a
    ``pattern``, only the files that it fits count.
    """
    if not is_folder(folder):
        raise FuselabError(f"{folder}: is not a folder", Advice("give {batch} folders of stacks"))
    skipped = {path.resolve() for path in skip}
    plate = Plate([], set())
    if not listing().grows:  # only a plate's last file shows that its first field is complete
        plate = find_plate(folder, pattern, lambda at: at.resolve() in skipped or _is_batch(at))
    groups = [Group(name, field) for name, field in plate.fields]
    if pattern is not None:
        return groups
    if folder not in plate.folders:
        groups += _split([folder], gap)
    above = {parent for inner in plate.folders for parent in inner.parents}
    children = [child for child in _subfolders(folder, skipped) if child not in plate.folders]
    for roll in rolls(children):
        child = roll[0]
        try:
            # Plates keep their metadata in folders, which are not worth a word.
            quiet = child in above or (plate.fields and not any(map(is_folder, child.iterdir())))
            if _is_batch(child):
                warn(f"{child}: holds the results of a batch, so it is passed over")
            elif _is_cameras(child):
                groups += groups_on_card(roll, gap)
            else:
                groups += _in_subfolder(child, gap, quietly=bool(quiet) or _is_card(child))
        except OSError as error:
            groups.append(Group(child.name, (), FuselabError(f"{child}: {error.strerror}")))
    if not groups and not listing().grows:
        raise FuselabError(f"{folder}: holds no stacks", "give a folder of subfolders or of photos")
    return groups


def _subfolders(folder: Path, skipped: Collection[Path]) -> Iterator[Path]:
    """A card keeps its folders one level down."""
    for child in in_natural_order(filter(is_folder, folder.iterdir())):
        if not child.name.startswith(".") and child.resolve() not in skipped:
            yield child
            if _is_card(child) and os.access(child, os.R_OK | os.X_OK):
                yield from filter(_is_cameras, _subfolders(child, skipped))


def _is_card(folder: Path) -> bool:
    return folder.absolute().name.upper() == _CARD


def _is_cameras(folder: Path) -> bool:
    """Whether a camera filled it, and not a person. Eight digits may just be a date."""
    if _is_card(folder.parent):
        return folder.name == "Camera" or bool(_NUMBERED.fullmatch(folder.name.upper()))
    return bool(_NUMBERED.fullmatch(folder.name)) and not folder.name.isdecimal()


def rolls(folders: Iterable[Path]) -> list[list[Path]]:
    """A camera's consecutive folders together, as a stack may run on in the next; others alone."""
    found: list[list[Path]] = []
    awaited: dict[Path, list[Path]] = {}
    for folder in folders:
        numbered = _is_cameras(folder) and folder.name[0].isdecimal()
        runs_on = numbered and os.access(folder, os.R_OK | os.X_OK) and not _is_batch(folder)
        roll = awaited.get(folder, []) if runs_on else []
        if not roll:
            found.append(roll)
        roll.append(folder)
        if runs_on:
            awaited[folder.with_name(f"{int(folder.name[:3]) + 1}{folder.name[3:]}")] = roll
    return found


def groups_on_card(roll: Sequence[Path], gap: float | None) -> list[Group]:
    """The stacks in a camera's folders. One that fills its folder has just the folder's name."""
    groups = []
    for part in _split(roll, gap):
        folder = part.files[0].parent
        fills = gap is None and _fills(part, folder)
        groups.append(replace(part, name=folder.name if fills else f"{folder.name}-{part.name}"))
    return groups


def _fills(group: Group, folder: Path) -> bool:
    """In a folder that grows none does, as the next stack would change its name."""
    if listing().grows:
        return False
    own = set(visible_files(listing().files(folder), {group.files[0].suffix.lower()}))
    return len(own) > 1 and own == set(group.files)


def _is_batch(folder: Path) -> bool:
    return (folder / RECORDS).is_dir()


def _in_subfolder(folder: Path, gap: float | None, *, quietly: bool) -> list[Group]:
    files, recall = listing().files(folder), listing().recall
    images = visible_files(files, STACK_SUFFIXES)
    videos = visible_files(files, VIDEO_SUFFIXES)
    if not images and not videos:
        if not quietly:
            warn(f"{folder}: holds no images that fuselab reads, so it is passed over")
        return []
    whole = any(recall(_is_whole, image) for image in images)
    if gap is None and not whole and (images or len(videos) == 1):
        warn_of_unread_pictures(folder.iterdir())
        if images:
            warn_of_unused_videos(videos, images)
        if not listing().grows:  # or else it waits until the stack is finished
            images = as_taken(tidy(images))
        return [Group(folder.name, tuple(images or videos))]
    parts = list(_split([folder], gap))
    if gap is None and whole and len(parts) == 1 and not listing().grows:
        return [replace(parts[0], name=folder.name)]
    return [replace(part, name=f"{folder.name}-{part.name}") for part in parts]


def _is_whole(file: Path) -> bool:
    try:
        return holds_whole_stacks(file)
    except FuselabError:  # its own job will name the fault
        return False


def _stacks_in(file: Path) -> list[Group]:
    """One for each stage position or scene; none if the file is a single picture."""
    name = file.stem.removesuffix(".ome").removesuffix(".companion")
    if file.suffix.lower() not in MICROSCOPE_SUFFIXES and identify(file) is not TIFF:
        return []
    try:
        recording = open_file(file)
        files, count = recording.files, recording.positions
        if count * recording.count == 1:
            return []
    except NoStackError as error:
        files, count = (file,), error.positions
    parts = dict(enumerate(ome_zarr.image_parts(file))) if file.is_dir() else {}
    if count == 1:
        return [Group(name, files, zarr_parts=parts.get(0))]
    return [Group(f"{name}-p{n}", files, position=n, zarr_parts=parts.get(n)) for n in range(count)]


def _split(folders: Sequence[Path], gap: float | None) -> Iterator[Group]:
    """The stacks among the folders' own files."""
    pictures: list[Path] = []
    for folder in folders:
        for found in _whole_stacks_and_pictures(folder):
            if isinstance(found, Group):
                yield found
            else:
                pictures.append(found)
    yield from _by_content(pictures) if gap is None else _by_pauses(pictures, gap)


def _whole_stacks_and_pictures(folder: Path) -> Iterator[Group | Path]:
    files, recall = listing().files(folder), listing().recall
    found = visible_files(files, STACK_SUFFIXES)
    images = without_twins([file for file in found if recall(file_origin, file) is Origin.SOURCE])
    warn_of_unread_pictures(folder.iterdir())
    stems = {image.stem for image in images}
    for clip in visible_files(files, VIDEO_SUFFIXES):
        if clip.stem not in stems:  # a phone's moving twin of a still is no stack
            yield Group(clip.stem, (clip,))
    in_a_set: set[Path] = set()
    for image in companions_first(images):
        if in_a_set and image.resolve() in in_a_set:
            continue
        try:
            stacks = recall(_stacks_in, image)
        except FuselabError:  # its own job names the fault, or reads it with the axes given
            stacks = [Group(image.stem, (image,))]
        in_a_set.update(file.resolve() for stack in stacks for file in stack.files)
        if not stacks:
            yield image
        yield from stacks


def _taken(picture: Path) -> datetime | None:
    """Where frames are written as they are shot, a file's date can stand in."""
    taken = Exif.parse(read_tags(picture).exif).taken
    if taken is None and listing().grows:
        return datetime.fromtimestamp(picture.stat().st_mtime)
    return taken


def _by_pauses(pictures: list[Path], gap: float) -> Iterator[Group]:
    times: dict[Path, datetime] = {}
    untimed = []
    for picture in pictures:
        try:
            if taken := listing().recall(_taken, picture):
                times[picture] = taken
            else:
                untimed.append(picture)
        except FuselabError as error:
            yield Group(picture.stem, (picture,), error)
    if untimed:
        yield _untimed(untimed)
    bursts: list[list[Path]] = []
    for picture in in_order_of(times):
        if not bursts or (times[picture] - times[bursts[-1][-1]]).total_seconds() > gap:
            bursts.append([])
        bursts[-1].append(picture)
    for burst in bursts:
        if len(burst) > 1:
            yield Group(burst[0].stem, tuple(burst))
        else:
            warn(f"{burst[0]}: no other shot is within {gap:g} s of it, so it is passed over")


def _by_content(pictures: list[Path]) -> Iterator[Group]:
    shots: dict[Path, Shot] = {}
    faults: dict[Path, FuselabError] = {}
    for picture in pictures:
        try:
            shots[picture] = listing().recall(Shot.of, picture)
        except FuselabError as error:
            faults[picture] = error
    times = {path: shot.fired for path, shot in shots.items() if shot.fired}
    rows = [list(shots)]
    if (by_time := in_order_of(times)) != list(times):  # then names give the others no place
        rows = [by_time, [path for path in shots if path not in times]]
    runs = [run for row in rows for run in split_by_content([shots[p] for p in row], faults)]
    named = [run for run in runs if times.keys().isdisjoint(run)]
    if any(run[1:] for run in runs):
        unclear = [file for run in named if not _is_one_series(run) for file in run]
    else:
        unclear = [file for (file,) in named if file not in faults]
    if unclear:
        yield _untimed(unclear)
    taken = set(unclear)
    strays = []
    for run in runs:
        if len(run) > 1 and run[0] not in taken:
            taken.update(run)
            yield Group(run[0].stem, tuple(run))
        elif run[0] not in taken and run[0] not in faults:
            strays.append(run[0])
    for picture in pictures:
        if picture in faults and picture not in taken:
            yield Group(picture.stem, (picture,), faults[picture])
    # A list that grows would name the same files again and again.
    for some in filter(None, [[stray] for stray in strays] if listing().grows else [strays]):
        it, it_is = ("them", "they are") if some[1:] else ("it", "it is")
        warn(f"{listed(some)}: no other shot makes a stack with {it}, so {it_is} passed over")


def _is_one_series(files: list[Path]) -> bool:
    """Whether one part of the names counts the files. If it takes two, one may be a channel."""
    parts = zip_longest(*(re.findall(r"\d+|[^\W\d_]+", file.name) for file in files))
    return any(len(set(values)) == len(files) for values in parts)


def _untimed(files: list[Path]) -> Group:
    others = f" (nor do {len(files) - 1} more)" if len(files) > 1 else ""
    problem = FuselabError(
        f"{files[0]}: has no capture time{others}",
        "put each stack in a subfolder",
        Advice("describe the files' names with {pattern}"),
    )
    return Group(files[0].stem, tuple(files), problem)
