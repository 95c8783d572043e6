"""Finding the image files that a user means."""

import glob
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from itertools import groupby, pairwise
from pathlib import Path

from natsort import natsorted, ns

from .._core.errors import Advice, FuselabError, warn, warnings_to
from .exif import Exif
from .formats import raw, tiff
from .formats.ome_zarr import is_fuselabs, is_zarr
from .formats.table import FORMATS, TIFF, identify, names_of, suffixes_of
from .frame import naming_failures
from .origin import Origin, origin_of
from .read import read_tags

FRAME_SUFFIXES = suffixes_of(lambda row: row.read and row.holds == "picture")
IMAGE_SUFFIXES = suffixes_of(lambda row: row.writer and row.holds == "picture")
"""The pictures that fuselab writes too."""
MICROSCOPE_SUFFIXES = suffixes_of(lambda row: row.holds == "stacks")
STACK_SUFFIXES = (*FRAME_SUFFIXES, *MICROSCOPE_SUFFIXES)
VIDEO_SUFFIXES = suffixes_of(lambda row: row.holds == "video")
_UNREAD_PICTURES = suffixes_of(lambda row: not row.read)
# What follows a shot's name in its twins: a Pixel phone's labels, or the RAW file's own extension.
_TWIN_LABEL = re.compile(rf"\.raw-\d+(\..*)?$|({'|'.join(map(re.escape, raw.SUFFIXES))})$")
_prefers_raw = ContextVar("prefers_raw", default=False)
_COUNTER = re.compile(r"(\d{4})\D*$")  # cameras count to 9999, and start again
_Z_STEP = re.compile(r"ZStep_\d+")  # an ImageXpress gives each slice a folder
_WRAP = 9000


def images_in(folder: Path) -> list[Path]:
    """A folder's images in natural order (2 before 10), without hidden files or sidecars."""
    if found := visible_files(folder.iterdir(), IMAGE_SUFFIXES):
        return found
    raise FuselabError(f"{folder}: holds no images ({', '.join(IMAGE_SUFFIXES)})")


def visible_files(paths: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    return in_natural_order(
        path
        for path in paths
        if path.suffix.lower() in suffixes and not path.name.startswith(".") and not is_folder(path)
    )


def is_folder(path: Path) -> bool:
    """A Zarr store counts as a file."""
    return path.is_dir() and path.suffix.lower() not in MICROSCOPE_SUFFIXES and not is_zarr(path)


def companions_first(files: Iterable[Path]) -> list[Path]:
    """An OME companion speaks for the files that it lists, so it must be opened before them."""
    return sorted(files, key=lambda file: file.suffix.lower() != ".ome")


def holds_whole_stacks(path: Path) -> bool:
    """Whether a microscope's format says that the file is complete, rather than some frames."""
    if path.suffix.lower() in MICROSCOPE_SUFFIXES:
        return True
    if path.suffix.lower() not in TIFF.suffixes or identify(path) is not TIFF:
        return False
    with naming_failures(path):
        return tiff.describes_a_stack(path)


def in_natural_order(paths: Iterable[Path]) -> list[Path]:
    def key(path: Path) -> tuple[str, ...]:
        return (*path.parent.parts, path.stem, path.suffix)

    return natsorted(sorted(paths), key=key, alg=ns.IGNORECASE)


def as_taken(files: list[Path]) -> list[Path]:
    """In the order of their capture times, if each has one. Otherwise as they are."""
    times = {}
    for file in files:
        if (fired := _capture_time(file)) is None:
            return files
        times[file] = fired
    return in_order_of(times)


def _capture_time(file: Path) -> datetime | None:
    if file.suffix.lower() not in FRAME_SUFFIXES:
        return None
    try:  # opening it as a frame reports what is wrong with it
        with warnings_to(lambda warning: None):
            return Exif.parse(read_tags(file).exif).fired
    except FuselabError:
        return None


def in_order_of(times: Mapping[Path, datetime]) -> list[Path]:
    """Files of one time keep their order, unless the camera's counter wrapped among them."""
    ordered = []
    for _, group in groupby(sorted(times, key=times.__getitem__), times.__getitem__):
        tied = list(group)
        counts = [int(found[1]) if (found := _COUNTER.search(f.stem)) else None for f in tied]
        wraps = (
            place
            for place, (low, high) in enumerate(pairwise(counts), start=1)
            if low is not None and high is not None and high - low > _WRAP
        )
        first = next(wraps, 0)
        ordered += tied[first:] + tied[:first]
    return ordered


def frame_files(path: Path) -> list[Path]:
    """The files that a file name, a folder or a wildcard pattern stands for."""
    if is_folder(path):
        candidates = list(path.iterdir())
        for steps in [entry for entry in candidates if _Z_STEP.fullmatch(entry.name)]:
            candidates += steps.iterdir() if steps.is_dir() else ()
    elif re.search(r"[*?[]", str(path)) and not path.exists():
        candidates = _matches(path)
    else:
        return [path]
    if found := visible_files(candidates, STACK_SUFFIXES):
        warn_of_unread_pictures(candidates)
        warn_of_unused_videos(candidates, found)
        return as_taken(tidy(found))
    if len(videos := visible_files(candidates, VIDEO_SUFFIXES)) == 1:
        return videos
    if videos:
        raise FuselabError(f"{path}: holds {len(videos)} videos", "name one", Advice("use {batch}"))
    if any(entry.is_dir() and not entry.name.startswith(".") for entry in candidates):
        raise FuselabError(
            f"{path}: holds no images, only folders", "name one", Advice("use {batch}")
        )
    unread = visible_files(candidates, _UNREAD_PICTURES)
    raise FuselabError(
        f"{path}: holds no images"
        + (f" that fuselab reads, only others such as {unread[0].name}" if unread else ""),
        f"give {names_of(lambda row: row.read and row.holds == 'picture')} files",
    )


def warn_of_unread_pictures(files: Iterable[Path]) -> None:
    if unread := visible_files(files, _UNREAD_PICTURES):
        warn(f"{listed(unread)}: not used, being of a kind that fuselab does not read")


def warn_of_unused_videos(files: Iterable[Path], frames: Collection[Path]) -> None:
    """A phone's moving twin of a still is not worth a word."""
    shots = set(map(_shot, frames))
    if clips := [clip for clip in visible_files(files, VIDEO_SUFFIXES) if _shot(clip) not in shots]:
        warn(f"{listed(clips)}: not used, as there are still pictures", "name a video to stack it")


def listed(files: Sequence[Path]) -> str:
    return ", ".join([str(files[0]), *(file.name for file in files[1:])])


def argument_files(paths: Sequence[Path]) -> list[Path]:
    """The same for a command line, where a shell may have expanded the wildcard already."""
    if _looks_expanded(paths):
        return as_taken(tidy(visible_files(paths, FRAME_SUFFIXES)))
    return [file for path in paths for file in frame_files(path)]


def tidy(files: list[Path]) -> list[Path]:
    """One file for each shot, and none that an earlier run made."""
    return without_twins(_without_earlier_results(files))


@contextmanager
def preferring_raw(wanted: bool = True) -> Iterator[None]:
    """Within it, a shot's RAW file is used, and not the camera's rendering."""
    token = _prefers_raw.set(wanted)
    try:
        yield
    finally:
        _prefers_raw.reset(token)


def without_twins(files: list[Path]) -> list[Path]:
    if _prefers_raw.get():
        raws = {_shot(file) for file in files if file.suffix.lower() in raw.SUFFIXES}
        files = [f for f in files if f.suffix.lower() in raw.SUFFIXES or _shot(f) not in raws]
    for row in reversed(FORMATS):  # RAW first, since it is the twin of each of the others
        if row.has_twins:
            files = _without_twins_of(files, row.suffixes)
    return files


def _matches(pattern: Path) -> list[Path]:
    """Windows shells leave wildcards to the program, and their users expect no case."""
    name = re.sub(
        r"\[[^]]*]|([A-Za-z])",
        lambda found: f"[{found[1].lower()}{found[1].upper()}]" if found[1] else found[0],
        pattern.name,
    )
    folder = glob.escape(str(pattern.parent)) if pattern.parent.is_dir() else str(pattern.parent)
    if matches := glob.glob(f"{folder}/{name}"):  # noqa: PTH207 (it takes absolute patterns)
        return [Path(match) for match in matches]
    raise FuselabError(f"{pattern}: matches no file", "check the path")


def _looks_expanded(paths: Sequence[Path]) -> bool:
    """Three or more files of one folder in a shell's order, in which 10 comes before 2."""
    names = [path.name for path in paths]
    if len(set(names)) < max(3, len(names)) or len({path.parent for path in paths}) > 1:
        return False
    by_locale = sorted(names, key=lambda name: re.sub(r"[\W_]", "", name).casefold())
    return (
        names in (sorted(names), sorted(names, key=str.casefold), by_locale)
        and all(path.is_file() for path in paths)
        and all(_is_frame_or_sidecar(path) for path in paths)
    )


def _is_frame_or_sidecar(path: Path) -> bool:
    return path.suffix.lower() in (*FRAME_SUFFIXES, ".xmp", ".db", ".ini", ".aae", ".pp3")


def _without_earlier_results(files: list[Path]) -> list[Path]:
    """Only a file's own mark shows that it is no frame. Being named as the output does not."""
    origins = {file: file_origin(file) for file in files}
    present = {origins[file] for file in files}
    wanted = next((kind for kind in (Origin.SOURCE, Origin.ALIGNED) if kind in present), None)
    kept = []
    for file, origin in origins.items():
        # Results with no frames beside them are parts of a stack that was fused in slabs.
        if origin is wanted or (not wanted and origin is Origin.RESULT):
            kept.append(file)
        else:
            warn(f"{file}: is an earlier {origin.value}, so it is not used as a frame")
    return kept


def file_origin(file: Path) -> Origin:
    if is_zarr(file):
        return Origin.RESULT if is_fuselabs(file) else Origin.SOURCE
    if file.suffix.lower() not in IMAGE_SUFFIXES:
        return Origin.SOURCE
    try:
        return origin_of(read_tags(file))
    except FuselabError:  # opening it as a frame reports the fault, for its own stack
        return Origin.SOURCE


def _shot(file: Path) -> tuple[Path, str]:
    return file.parent, _TWIN_LABEL.sub("", file.stem.casefold())


def _without_twins_of(files: list[Path], suffixes: Collection[str]) -> list[Path]:
    """Keep the camera's own rendering of each shot, unless some shots have none."""
    special = {_shot(file) for file in files if file.suffix.lower() in suffixes}
    ordinary = {_shot(file) for file in files if file.suffix.lower() not in suffixes}
    if not (twins := special & ordinary):
        return files
    drop_special = special <= ordinary
    dropped = [
        file
        for file in files
        if _shot(file) in twins and (file.suffix.lower() in suffixes) == drop_special
    ]
    pattern = dropped[0].with_name(f"*{dropped[0].suffix}")
    warn(f"{pattern}: these are twins of other frames and are not used", "name them to use them")
    gone = set(dropped)
    return [file for file in files if file not in gone]
