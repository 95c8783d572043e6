"""Finding the stacks in a folder of many."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from .._core.errors import Advice, FuselabError, warn
from .._io.exif import Exif
from .._io.find import (
    MICROSCOPE_SUFFIXES,
    STACK_SUFFIXES,
    VIDEO_SUFFIXES,
    companions_first,
    file_origin,
    holds_whole_stacks,
    in_natural_order,
    is_folder,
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
from .plates import find_plate

GAP = 10.0
RECORDS = ".fuselab"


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
    """Each field of a plate is a stack, and so is each subfolder and each burst of loose files.

    A burst ends where ``gap`` seconds pass. If ``gap`` is given, subfolders are split too, as a
    card's numbered folders must be. With a ``pattern``, only the files that it fits count.
    """
    if not is_folder(folder):
        raise FuselabError(f"{folder}: is not a folder", Advice("give {batch} folders of stacks"))
    skipped = {path.resolve() for path in skip}
    plate = find_plate(folder, pattern, lambda path: path.resolve() in skipped or _is_batch(path))
    groups = [Group(name, field) for name, field in plate.fields]
    if pattern is not None:
        return groups
    if folder not in plate.folders:
        groups += _split(folder, GAP if gap is None else gap)
    above = {parent for inner in plate.folders for parent in inner.parents}
    for child in in_natural_order(folder.iterdir()):
        hidden = child.name.startswith(".") or child.resolve() in skipped
        if is_folder(child) and not hidden and child not in plate.folders:
            try:
                # Plates keep their metadata in folders, which are not worth a word.
                quiet = child in above or (
                    plate.fields and not any(map(is_folder, child.iterdir()))
                )
                groups += _in_subfolder(child, gap, quietly=bool(quiet))
            except OSError as error:
                groups.append(Group(child.name, (), FuselabError(f"{child}: {error.strerror}")))
    if not groups:
        raise FuselabError(f"{folder}: holds no stacks", "give a folder of subfolders or of photos")
    return groups


def _is_batch(folder: Path) -> bool:
    return (folder / RECORDS).is_dir()


def _in_subfolder(folder: Path, gap: float | None, *, quietly: bool) -> list[Group]:
    if _is_batch(folder):
        warn(f"{folder}: holds the results of a batch, so it is passed over")
        return []
    images = visible_files(folder.iterdir(), STACK_SUFFIXES)
    videos = visible_files(folder.iterdir(), VIDEO_SUFFIXES)
    if not images and not videos:
        if not quietly:
            warn(f"{folder}: holds no images that fuselab reads, so it is passed over")
        return []
    whole = any(map(_is_whole, images))
    if gap is None and not whole and (images or len(videos) == 1):
        warn_of_unread_pictures(folder.iterdir())
        if images:
            warn_of_unused_videos(videos, images)
        return [Group(folder.name, tuple(tidy(images) if images else videos))]
    parts = list(_split(folder, GAP if gap is None else gap))
    if gap is None and whole and len(parts) == 1:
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


def _split(folder: Path, gap: float) -> Iterator[Group]:
    shots: list[tuple[datetime, Path]] = []
    untimed: list[Path] = []
    found = visible_files(folder.iterdir(), STACK_SUFFIXES)
    images = without_twins([file for file in found if file_origin(file) is Origin.SOURCE])
    warn_of_unread_pictures(folder.iterdir())
    stems = {image.stem for image in images}
    for clip in visible_files(folder.iterdir(), VIDEO_SUFFIXES):
        if clip.stem not in stems:  # a phone's moving twin of a still is no stack
            yield Group(clip.stem, (clip,))
    in_a_set: set[Path] = set()
    for image in companions_first(images):
        if image.resolve() in in_a_set:
            continue
        try:
            if stacks := _stacks_in(image):
                in_a_set.update(file.resolve() for stack in stacks for file in stack.files)
                yield from stacks
            elif taken := Exif.parse(read_tags(image).exif).taken:
                shots.append((taken, image))
            else:
                untimed.append(image)
        except FuselabError:  # its own job names the fault, or reads it with the axes given
            yield Group(image.stem, (image,))
    if untimed:
        others = f" (nor do {len(untimed) - 1} more)" if len(untimed) > 1 else ""
        problem = FuselabError(
            f"{untimed[0]}: has no capture time{others}",
            "put each stack in a subfolder",
            Advice("describe the files' names with {pattern}"),
        )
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
