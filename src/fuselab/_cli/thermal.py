"""``fuselab thermal``."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from .._align.models import ALIGNMENTS
from .._core.errors import FuselabError
from .._io.output import Drafts
from .._io.read import identify
from .._io.write import QUALITY
from .._jobs.job import Outcome
from .._jobs.thermal_files import ThermalOutputs, thermal_files
from .._jobs.thermal_folders import thermal_folders
from .._jobs.thermal_video import thermal_video
from .._thermal.methods import DEFAULT_THERMAL_METHOD
from .._thermal.settings import COLOUR_SOURCES, POLARITIES, ThermalSettings
from .shared import (
    Method,
    Overwrite,
    Settings,
    option,
    output_option,
    split_assignments,
)
from .terminal import as_flag, progress_bars, say


def command(
    ir: Annotated[Path, typer.Argument(help="The infrared image, folder or video.")],
    visible: Annotated[Path, typer.Argument(help="The visible image, folder or video.")],
    output: Annotated[Path, output_option("PATH", "The image, folder or video to write.")],
    method: Method = DEFAULT_THERMAL_METHOD,
    strength: Annotated[float | None, option("X", "How far warm targets are raised.")] = None,
    settings: Settings = None,
    polarity: Annotated[
        str, option("NAME", f"How the infrared shows heat: {' or '.join(POLARITIES)}.")
    ] = POLARITIES[0],
    colour_from: Annotated[
        str, option("NAME", "Whose colours to keep: visible, or ir for PET and SPECT.")
    ] = COLOUR_SOURCES[0],
    align: Annotated[
        str | None,
        option(
            "NAME",
            f"One of: {', '.join(ALIGNMENTS)}. [default: auto if the sizes differ, else none]",
        ),
    ] = None,
    transform: Annotated[Path | None, option("FILE", "Align by this saved transform.")] = None,
    points: Annotated[
        Path | None, option("FILE", "Align by this CSV of ir_x, ir_y, visible_x and visible_y.")
    ] = None,
    save_transform: Annotated[
        Path | None, option("FILE", "Find one transform for all the pairs, and save it as JSON.")
    ] = None,
    offset: Annotated[
        float | None,
        option("SECONDS", "For videos: how much later the infrared one began."),
    ] = None,
    extension: Annotated[
        str | None,
        option("EXT", "For folders: tif, png or jpg. [default: the visible's]", "--format"),
    ] = None,
    data_range: Annotated[
        float | None,
        option("N", "The visible image's white, for 12-bit data or floats outside 0..1."),
    ] = None,
    quality: Annotated[int, option("N", "JPEG or video quality, from 1 to 100.")] = QUALITY,
    overwrite: Overwrite = False,
) -> None:
    """Fuse infrared with visible light: two images, two folders or two videos.

    Example: fuselab thermal ir.tif visible.jpg -o fused.jpg
    """
    flags = {} if strength is None else {"strength": strength}
    chosen = ThermalSettings(
        method=method,
        options={**split_assignments(settings, "--set"), **flags},
        polarity=polarity,
        colour_from=colour_from,
        data_range=data_range,
        # Nobody saves a transform in order to keep the assumption that none is needed.
        align=align or ("auto" if save_transform and not transform else None),
        transform=transform,
        points=points,
    )
    outputs = ThermalOutputs(fused=output, transform=save_transform, quality=quality)
    kind, other = _kind(ir), _kind(visible)
    if kind != other:
        raise FuselabError(f"{ir}: is {kind}, but {visible} is {other}", "give two of one kind")
    if offset is not None and kind != "a video":
        raise FuselabError("--offset is for two videos", "leave it out")
    if extension and kind != "a folder":
        raise FuselabError("--format is for two folders", "end the output's name in the format")
    with progress_bars() as progress, Drafts(overwrite=overwrite) as drafts:
        if kind == "an image":
            thermal_files(ir, visible, chosen, outputs, drafts, progress)
        elif kind == "a video":
            thermal_video(ir, visible, chosen, outputs, drafts, offset=offset, progress=progress)
        else:
            suffix = extension and f".{extension.lstrip('.')}"
            unpaired, outcomes = thermal_folders(
                ir,
                visible,
                chosen,
                outputs,
                suffix=suffix,
                overwrite=overwrite,
                wording=as_flag,
                progress=progress,
            )
            _report(unpaired, outcomes, output)


def _kind(path: Path) -> str:
    if path.is_dir():
        return "a folder"
    return "a video" if identify(path) == "video" else "an image"


def _report(unpaired: list[str], outcomes: Iterable[Outcome], folder: Path) -> None:
    for problem in unpaired:
        say(f"error: {problem}")
    counts: Counter[str] = Counter()
    for outcome in outcomes:
        counts[outcome.status] += 1
        for warning in outcome.warnings:
            say(f"warning: {warning}")
        if outcome.error:
            say(f"error: {outcome.name}: {outcome.error}")
    summary = f"{folder}: {counts['done']} fused, {counts['skipped']} already finished"
    if unpaired or counts["failed"]:
        raise FuselabError(f"{summary}, {counts['failed']} failed, {len(unpaired)} not paired")
    say(summary)
