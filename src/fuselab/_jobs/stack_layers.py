"""A stack as one layered file: its result over its slabs, or over its aligned frames."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .._core.arrays import Array
from .._core.work import Progress, reporting
from .._io.metadata import Metadata
from .._io.output import Drafts
from .._io.write_layers import check_layers_fit, write_layers
from .._stack.apply import apply
from .._stack.result import in_type
from .._stack.run import Run
from .._stack.slabs import slab_runs
from .._stack.source import FrameSource


def check_stack_layers(path: Path, run: Run, source: FrameSource, slabs: int | None) -> None:
    """Before the fusing, which is the slow part."""
    frames = apply(source, run.plan)
    count = len(slab_runs(len(frames), slabs)) if slabs else len(frames)
    check_layers_fit(path, frames.shape, count)


def write_stack_layers(
    drafts: Drafts, path: Path, run: Run, source: FrameSource, tags: Metadata, progress: Progress
) -> None:
    """``run`` has kept its blend."""

    def picture(values: Array) -> Array:
        levels = in_type(values, source, np.uint16)
        return source.light.shown(levels) if source.light else levels

    names = [Path(frame.name).name for frame in source.frames]
    images: Iterator[Array]
    if slabs := run.slabs:
        titles = [f"{names[first]} to {names[last]}" for first, last in slabs.ends]
        images = (source.levels.stored(slabs.original(position)) for position in slabs.indices)
    else:
        frames = apply(source, run.plan)
        titles = [names[index] for index in frames.indices]
        images = frames.at(range(len(frames)))
    assert run.blend is not None
    pictures = reporting(map(picture, images), "Writing layers", len(titles), progress)
    write_layers(drafts, path, picture(run.blend), zip(titles, pictures, strict=True), tags)
