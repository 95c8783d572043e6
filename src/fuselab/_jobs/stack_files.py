"""From frame files to output files: the work of ``fuselab stack``, for one stack."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from .._core.errors import warn
from .._core.work import Progress, no_progress
from .._io.frame import NoStackError
from .._io.output import Drafts
from .._io.read import keeping_files_open
from .._stack.open import Hyperstack, open_hyperstack
from .._stack.plan import describe, summary
from .._stack.run import Run
from .._stack.settings import StackSettings
from .._stack.slabs import slab_runs
from .experiment import Imaged, tile_files
from .stack_outputs import StackOutputs
from .stack_writer import StackWriter


class Written(NamedTuple):
    """An image, what its file calls the position, what was done, and a specimen's particulars."""

    image: Path
    title: str
    done: str
    imaged: Imaged | None


@keeping_files_open()
def stack_files(
    files: Sequence[Path],
    settings: StackSettings,
    outputs: StackOutputs,
    drafts: Drafts,
    progress: Progress = no_progress,
    on_poses: Callable[[list[list[int]]], None] | None = None,
) -> list[Written]:
    """Check every output, then fuse and write. Channels and time points make a TIFF's pages.

    Unless the settings choose a stage position, each gets numbered outputs of its own.
    """
    settings.check()
    outputs.check_formats(settings)
    drafts.protect([*files, *settings.aids])
    for path in outputs.files:
        drafts.check(path)

    def checked(hyperstack: Hyperstack, outputs: StackOutputs) -> StackWriter:
        drafts.protect(hyperstack.first.files)
        writer = StackWriter(hyperstack, outputs, drafts, progress)
        writer.check()
        return writer

    try:
        hyperstack = open_hyperstack(files, settings)
        count = hyperstack.positions
    except NoStackError as error:
        if (count := error.positions) == 1 or settings.position is not None:
            raise
    if count == 1 or settings.position is not None:
        return [_fuse_and_write(checked(hyperstack, outputs), settings, on_poses)]

    def at(position: int) -> StackWriter:
        chosen = settings.but(position=position)
        return checked(open_hyperstack(files, chosen), outputs.at_position(position))

    # Each position is opened twice, so that all are checked first and only one is held at a time.
    stacks, no_stacks = [], []
    for position in range(count):
        try:
            at(position)
            stacks.append(position)
        except NoStackError as error:
            no_stacks.append(error)
    if not stacks:
        raise no_stacks[0]
    for no_stack in no_stacks:
        warn(f"{no_stack.cause}, so it is passed over")
    written = [
        _fuse_and_write(at(position), settings.but(position=position)) for position in stacks
    ]
    tiles = [each.imaged for each in written if each.imaged]
    for path, text in tile_files(outputs.image.parent, tiles).items():
        drafts.write_bytes(path, text)
    return written


def _fuse_and_write(
    writer: StackWriter,
    settings: StackSettings,
    on_poses: Callable[[list[list[int]]], None] | None = None,
) -> Written:
    hyperstack, outputs, progress = writer.hyperstack, writer.outputs, writer.progress
    runs = [Run.start(first, settings, progress) for first, *_ in hyperstack.time_points]
    if on_poses and runs[0].plan.stacks:
        on_poses(list(runs[0].plan.stacks))
    for run in runs:
        run.warn()
    if outputs.layers:
        writer.check_layers_fit(outputs.layers, runs[0], settings.slabs)
    writer.write_results(settings, runs)
    plans = [run.plan for run in runs]
    if outputs.aligned:
        writer.write_aligned(outputs.aligned, plans)
    first, calibration = plans[0], hyperstack.calibration.cropped(*plans[0].corner[::-1])
    imaged = Imaged(
        file=outputs.image.name,
        field=hyperstack.title,
        origin=calibration.origin,
        pixel_size=calibration.pixel_size,
        size=(first.size[1], first.size[0]),
        best_slice=first.sharpest,
        slices=len(first.transforms),
    )
    is_specimen = first.subject == "specimen"
    besides = [f"merged {len(first.transforms)} brackets"] * settings.hdr
    if settings.slabs and (slabs := len(slab_runs(len(first.kept), settings.slabs))) > 1:
        besides.append(f"stacked in {slabs} slabs")
    done = summary(plans, besides)
    return Written(outputs.image, hyperstack.title, done, imaged if is_specimen else None)


@keeping_files_open()
def plan_files(
    files: Sequence[Path], settings: StackSettings, progress: Progress = no_progress
) -> list[str]:
    """The lines that say what ``stack_files`` would do. Nothing is fused or written."""
    try:
        count = open_hyperstack(files, settings).positions
    except NoStackError as error:
        if (count := error.positions) == 1 or settings.position is not None:
            raise
    lines = []
    for position in range(count) if settings.position is None else [settings.position]:
        try:
            hyperstack = open_hyperstack(
                files, settings.but(position=position) if count > 1 else settings
            )
        except NoStackError as error:
            warn(f"{error.cause}, so it is passed over")
            continue
        for time, (source, *_) in enumerate(hyperstack.time_points):
            run = Run.start(source, settings, progress)
            run.warn()
            places = [f"position {position}"] * (count > 1)
            places += [f"time point {time}"] * (len(hyperstack.time_points) > 1)
            names = [Path(frame.name).name for frame in source.frames]
            lines += [", ".join([*places, line]) for line in describe(run.plan, names)]
    return lines
