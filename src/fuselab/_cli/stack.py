"""``fuselab stack``."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from .._core.errors import FuselabError
from .._io.find import argument_files
from .._io.output import Drafts
from .._io.write import QUALITY
from .._jobs.job import Outcome
from .._jobs.stack_files import plan_files, stack_files
from .._jobs.stack_outputs import StackOutputs
from .._stack.result import BIT_DEPTHS
from .._stack.settings import StackSettings
from .groups import with_option_groups
from .shared import Overwrite, option, output_option
from .stack_options import StackOptions
from .terminal import as_flag, progress_bars, say


@dataclass(frozen=True)
class MicroscopeOptions:
    guide_channel: Annotated[
        int | None, option("N", "The channel that decides alignment and focus for all.")
    ] = None
    z_step: Annotated[
        float | None, option("UM", "Micrometres between the frames in use. [default: the file's]")
    ] = None


@dataclass(frozen=True)
class OutputOptions:
    output: Annotated[
        Path | None, output_option("PATH", "The image to write; with --batch, a folder.")
    ] = None
    bit_depth: Annotated[int | None, option("N", "8, 16 or 32 (float). [default: the frames']")] = (
        None
    )
    quality: Annotated[int, option("N", "JPEG quality, from 1 to 100.")] = QUALITY
    depth: Annotated[
        Path | None,
        option("FILE", "The depth map: frame indices in TIFF, or 0 to 65535 in PNG."),
    ] = None
    confidence: Annotated[
        Path | None,
        option("FILE", "The confidence: 0 to 1 in TIFF, or to 65535 in PNG."),
    ] = None
    height: Annotated[
        Path | None, option("FILE", "The height in micrometres, as a float TIFF.")
    ] = None
    save_aligned: Annotated[
        Path | None, option("DIR", "Write the aligned frames here, as TIFF.")
    ] = None
    save_steps: Annotated[Path | None, option("DIR", "Write a picture of each stage here.")] = None
    overwrite: Overwrite = False

    def as_outputs(self) -> StackOutputs:
        if self.output is None:
            raise typer.BadParameter("name the image to write", param_hint="'--output' / '-o'")
        if self.bit_depth is not None and self.bit_depth not in BIT_DEPTHS:
            raise FuselabError(f"--bit-depth {self.bit_depth}: choose 8, 16 or 32")
        return StackOutputs(
            image=self.output,
            depth=self.depth,
            confidence=self.confidence,
            height=self.height,
            aligned=self.save_aligned,
            steps=self.save_steps,
            bits=self.bit_depth,
            quality=self.quality,
        )


@dataclass(frozen=True)
class BatchOptions:
    batch: Annotated[
        bool, typer.Option("--batch", help="Stack each subfolder, and each burst of loose photos.")
    ] = False
    gap: Annotated[
        float | None,
        option("SECONDS", "With --batch: split at pauses this long. [default: by scene]"),
    ] = None
    extension: Annotated[
        str | None,
        option("EXT", "With --batch: tif, png, jpg or zarr. [default: tif]", "--format"),
    ] = None
    pattern: Annotated[
        str | None, option("TEXT", "With --batch: what the parts of a plate's file names mean.")
    ] = None
    scheduler: Annotated[
        str | None,
        option("ADDRESS", "With --batch: run on this Dask cluster, which must see the same files."),
    ] = None


@with_option_groups
def command(
    frames: Annotated[
        list[Path], typer.Argument(help="Image files, a folder, a microscope file or a video.")
    ],
    writing: OutputOptions,
    stacking: StackOptions,
    microscope: MicroscopeOptions,
    batching: BatchOptions,
    retouch: Annotated[Path | None, option("FILE", "Paint the strokes that view saved.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print what would be done and why, and write nothing.")
    ] = False,
) -> None:
    """Fuse frames taken at different focus into one sharp image.

    Example: fuselab stack frames -o sharp.tif
    """
    settings = replace(stacking.as_settings(), **asdict(microscope))
    if not batching.batch and batching != BatchOptions():
        raise FuselabError(
            "--gap, --format, --pattern and --scheduler belong to --batch",
            "add it, or leave them out",
        )
    if batching.batch and retouch:
        raise FuselabError("a retouch file belongs to one stack", "leave out --batch")
    if dry_run:
        if retouch:
            raise FuselabError("a retouch file has its own plan", "leave out --dry-run")
        _print_plans(frames, settings, batching, writing.output)
        return
    outputs = writing.as_outputs()
    if batching.batch:
        _stack_many(frames, settings, outputs, batching, writing.overwrite)
    elif retouch:
        _replay(frames, settings, outputs, retouch, writing.overwrite)
    else:
        _stack_one(frames, settings, outputs, writing.overwrite)


def _print_plans(
    frames: list[Path], settings: StackSettings, options: BatchOptions, output: Path | None
) -> None:
    with progress_bars() as progress:
        if options.batch:
            from .._jobs.batch import plan_batch

            written = [output] if output else []
            lines = plan_batch(frames, settings, written, options.gap, options.pattern, progress)
        else:
            lines = plan_files(argument_files(frames), settings, progress)
    for line in lines:
        typer.echo(line)


def _stack_one(
    frames: list[Path], settings: StackSettings, outputs: StackOutputs, overwrite: bool
) -> None:
    with progress_bars() as progress, Drafts(overwrite=overwrite) as drafts:
        written = stack_files(argument_files(frames), settings, outputs, drafts, progress)
    for image, title, done, _ in written:
        if done:
            say(done if image == outputs.image else f"{image}: {done}")
        if image != outputs.image:
            say(f"wrote {image} ({title})" if title else f"wrote {image}")


def _replay(
    frames: list[Path],
    settings: StackSettings,
    outputs: StackOutputs,
    retouch: Path,
    overwrite: bool,
) -> None:
    from .._retouch.replay import replay

    if outputs.maps or outputs.folders:
        raise FuselabError("--retouch writes only the image", "make maps and frames without it")
    outputs.check_formats(settings)
    with progress_bars() as progress, Drafts(overwrite=overwrite) as drafts:
        drafts.protect(settings.aids)
        replay(
            argument_files(frames),
            settings,
            retouch,
            outputs.image,
            drafts,
            dtype=BIT_DEPTHS[outputs.bits] if outputs.bits else None,
            quality=outputs.quality,
            progress=progress,
        )


def _stack_many(
    folders: list[Path],
    settings: StackSettings,
    outputs: StackOutputs,
    options: BatchOptions,
    overwrite: bool,
) -> None:
    from .._jobs.batch import stack_batch

    with progress_bars() as progress:
        outcomes = stack_batch(
            folders,
            settings,
            outputs,
            suffix=f".{(options.extension or 'tif').lstrip('.')}",
            gap=options.gap,
            overwrite=overwrite,
            wording=as_flag,
            pattern=options.pattern,
            scheduler=options.scheduler,
            progress=progress,
        )
        _report(outcomes)


def _report(outcomes: Iterable[Outcome]) -> None:
    counts: Counter[str] = Counter()
    failed = []
    for outcome in outcomes:
        counts[outcome.status] += 1
        if outcome.status == "skipped":
            say(f"{outcome.name}: already finished")
            continue
        for warning in outcome.warnings:
            say(f"warning: {outcome.name}: {warning}")
        if outcome.error:
            failed.append(outcome.name)
            say(f"error: {outcome.name}: {outcome.error}")
        else:
            say(f"{outcome.name}: wrote {outcome.value}")
    summary = f"{counts['done']} stacked, {counts['skipped']} already finished"
    if failed:
        raise FuselabError(f"{summary}, {len(failed)} failed: {', '.join(failed)}")
    say(summary)
