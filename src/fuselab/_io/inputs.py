"""From the arrays, files and folders that a caller gives, to frames."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

from .._core.arrays import Array, FilePath
from .._core.errors import FuselabError, warn
from .array_frames import image_frame, is_array, volume_frames
from .find import frame_files
from .formats.raw import Developer
from .frame import Recording
from .read import open_file

FramesLike = FilePath | Array | Iterable[FilePath | Array]
_SLICE = re.compile(r"(?<![a-z])z=?(\d+)", re.IGNORECASE)


def open_inputs(
    sources: FramesLike,
    *,
    as_stored: bool = False,
    axes: str | None = None,
    position: int | None = None,
) -> Recording:
    """Describe every frame without decoding it. The sources follow each other along Z."""
    parts = list(_parts(sources, as_stored, position))
    if not parts:
        raise FuselabError("there are no frames; a stack needs two or more")
    first = parts[0]
    for part in parts:
        if (part.times, part.channels) != (first.times, first.channels):
            raise FuselabError(
                f"{part.first.name}: has {_extent(part)}, but {first.first.name} has "
                f"{_extent(first)}",
                "stack each file by itself",
            )
    stacks = [
        [[frame for part in parts for frame in part.stacks[t][c]] for c in range(first.channels)]
        for t in range(first.times)
    ]
    if first.times * first.channels == 1:
        _warn_if_slices_repeat([file for part in parts for file in part.files[:1]])
    return replace(first, stacks=stacks, files=tuple(f for part in parts for f in part.files))


def _warn_if_slices_repeat(files: list[Path]) -> None:
    """Microscopes export a file for each slice and channel, with names like ``a_z00_ch01``."""
    slices: dict[tuple[str, ...], list[Path]] = {}
    for file in files:
        slices.setdefault(tuple(_SLICE.findall(file.stem)), []).append(file)
    if len(slices) > 1 and all(numbers and len(same) > 1 for numbers, same in slices.items()):
        one, other, *_ = next(iter(slices.values()))
        warn(
            f"{one}: has the Z number of {other.name}, so channels or times may be blended",
            'choose one with a pattern, such as "*ch00.tif"',
        )


def _parts(sources: FramesLike, as_stored: bool, position: int | None) -> Iterator[Recording]:
    if is_array(sources):
        if frames := volume_frames(sources):
            yield Recording([[frames]])
        return
    if isinstance(sources, str | PathLike):
        sources = [sources]
    developer = Developer()
    # Each file of a multi-file OME-TIFF opens the whole set, which must count only once.
    in_a_set: set[Path] = set()
    for index, source in enumerate(sources):
        if not isinstance(source, str | PathLike):
            yield Recording([[[image_frame(source, f"frame {index}")]]])
            continue
        for path in frame_files(Path(source)):
            if path.resolve() not in in_a_set:
                part = open_file(path, developer, as_stored=as_stored, position=position)
                if len(part.files) > 1:
                    in_a_set.update(file.resolve() for file in part.files)
                yield part


def _extent(recording: Recording) -> str:
    return f"{recording.channels} channel(s) and {recording.times} time point(s)"
