"""``fuselab stack``."""

import dataclasses
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from .._core.errors import FuselabError
from .._io.find import argument_files, preferring_raw
from .._io.output import Drafts
from .._io.write import QUALITY
from .._jobs.job import PASSED_OVER, Outcome
from .._jobs.stack_files import plan_files, stack_files
from .._jobs.stack_outputs import StackOutputs
from .._stack.result import BIT_DEPTHS
from .._stack.settings import StackSettings
from .shared import Overwrite, option, output_option, with_option_groups
from .stack_options import SlabLength, StackOptions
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
class PhotoOptions:
    hdr: Annotated[
        bool, typer.Option("--hdr", help="Merge the exposure bracket at each focus.")
    ] = False
    slabs: SlabLength = None


@dataclass(frozen=True)
class OutputOptions:
    output: Annotated[
        Path | None,
        output_option("PATH", "The image to write, such as a TIFF or DNG; with --batch, a folder."),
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
    save_slabs: Annotated[Path | None, option("DIR", "Write the slabs here, as TIFF.")] = None
    layers: Annotated[
        Path | None, option("FILE", "The result over the frames or slabs, as a PSD or PSB file.")
    ] = None
    strip_metadata: Annotated[
        bool, typer.Option("--strip-metadata", help="Keep no tags but the colour profile.")
    ] = False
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
            slabs=self.save_slabs,
            layers=self.layers,
            strip_metadata=self.strip_metadata,
            bits=self.bit_depth,
            quality=self.quality,
        )


@dataclass(frozen=True)
class BatchOptions:
    batch: Annotated[
        bool, typer.Option("--batch", help="Stack each subfolder, and each scene of loose photos.")
    ] = False
    watch: Annotated[
        bool, typer.Option("--watch", help="As --batch, but go on as new frames arrive.")
    ] = False
    gap: Annotated[
        float | None,
        option("SECONDS", "With --batch: split at pauses this long. [default: by scene]"),
    ] = None
    extension: Annotated[
        str | None,
        option("EXT", "With --batch: tif, png, jpg, dng or zarr. [default: tif]", "--format"),
    ] = None
    pattern: Annotated[
        str | None, option("TEXT", "With --batch: what the parts of a plate's file names mean.")
    ] = None
    scheduler: Annotated[
        str | None,
        option("ADDRESS", "With --batch: run on this Dask cluster, which must see the same files."),
    ] = None

    @property
    def suffix(self) -> str:
        return f".{(self.extension or 'tif').lstrip('.')}"


@with_option_groups
def command(
    frames: Annotated[
        list[Path], typer.Argument(help="Image files, a folder, a microscope file or a video.")
    ],
    writing: OutputOptions,
    stacking: StackOptions,
    photo: PhotoOptions,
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
    settings = replace(stacking.as_settings(), **asdict(photo), **asdict(microscope))
    if batching.watch:
        if batching.pattern or batching.scheduler or dry_run:
            raise FuselabError("--watch cannot be used with --pattern, --scheduler or --dry-run")
        batching = dataclasses.replace(batching, batch=True)
    if not batching.batch and batching != BatchOptions():
        raise FuselabError(
            "--gap, --format, --pattern and --scheduler belong to --batch",
            "add it, or leave them out",
        )
    if batching.batch and retouch:
        raise FuselabError("a retouch file belongs to one stack", "leave out --batch")
    if dry_run and retouch:
        raise FuselabError("a retouch file has its own plan", "leave out --dry-run")
    # A DNG is made of the RAW frames, in the camera's own colours.
    name = Path(f"stack{batching.suffix}") if batching.batch else writing.output
    settings = replace(settings, raw=name is not None and StackOutputs(image=name).is_dng)
    with preferring_raw(settings.raw):
        if dry_run:
            _print_plans(frames, settings, batching, writing.output)
        elif batching.batch:
            _stack_many(frames, settings, writing.as_outputs(), batching, writing.overwrite)
        elif retouch:
            _replay(frames, settings, writing.as_outputs(), retouch, writing.overwrite)
        else:
            _stack_one(frames, settings, writing.as_outputs(), writing.overwrite)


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
        raise FuselabError(
            "--retouch writes only the image and its layers", "make maps and frames without it"
        )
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
            layers=outputs.layers,
            strip_metadata=outputs.strip_metadata,
            progress=progress,
        )


def _stack_many(
    folders: list[Path],
    settings: StackSettings,
    outputs: StackOutputs,
    options: BatchOptions,
    overwrite: bool,
) -> None:
    from .._jobs.batch import Batch, stack_batch

    batch = Batch(
        folders,
        settings,
        outputs,
        suffix=options.suffix,
        gap=options.gap,
        pattern=options.pattern,
        overwrite=overwrite,
        wording=as_flag,
    )
    if options.watch:
        from .._jobs.watch import watch_folders

        say("watching; press Ctrl-C to stop")
        _report(watch_folders(batch))
    else:
        with progress_bars() as progress:
            _report(stack_batch(batch, options.scheduler, progress))


def _report(outcomes: Iterable[Outcome]) -> None:
    counts: Counter[str] = Counter()
    failed = []
    for outcome in outcomes:
        counts["passed over" if outcome.value == PASSED_OVER else outcome.status] += 1
        if outcome.status == "skipped":
            say(f"{outcome.name}: already finished")
            continue
        for warning in outcome.warnings:
            say(f"warning: {outcome.name}: {warning}")
        if outcome.error:
            failed.append(outcome.name)
            say(f"error: {outcome.name}: {outcome.error}")
        elif outcome.value != PASSED_OVER:
            say(f"{outcome.name}: wrote {outcome.value}")
    summary = f"{counts['done']} stacked, {counts['skipped']} already finished"
    if counts["passed over"]:
        summary += f", {counts['passed over']} passed over"
    if failed:
        raise FuselabError(f"{summary}, {len(failed)} failed: {', '.join(failed)}")
    say(summary)
