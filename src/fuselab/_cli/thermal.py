"""``fuselab thermal``."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from .._align.models import ALIGNMENTS
from .._core.errors import FuselabError
from .._io.formats.table import identify
from .._io.output import Drafts
from .._io.radiometry import Overrides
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
    align_option,
    option,
    output_option,
    split_assignments,
)
from .terminal import as_flag, progress_bars, say


def command(
    ir: Annotated[Path, typer.Argument(help="The infrared image, folder or video.")],
    output: Annotated[Path, output_option("PATH", "The image, folder or video to write.")],
    visible: Annotated[
        Path | None,
        typer.Argument(
            help="The visible image, folder or video. Leave it out for a FLIR JPEG that holds "
            "its own photo, or for a folder from a drone's card."
        ),
    ] = None,
    method: Method = DEFAULT_THERMAL_METHOD,
    strength: Annotated[
        float | None, option("X", "How far warm targets are raised; for detail, outlines.")
    ] = None,
    above: Annotated[float | None, option("X", "For overlay: show heat above this.")] = None,
    below: Annotated[float | None, option("X", "For overlay: show heat below this.")] = None,
    settings: Settings = None,
    palette: Annotated[
        str | None,
        option("NAME", "For the heat: iron, or a Matplotlib colour map. [default: inferno]"),
    ] = None,
    ends: Annotated[
        tuple[float, float] | None,
        option("LOW HIGH", "One scale for all, in °C or the infrared's own values.", "--range"),
    ] = None,
    colour_bar: Annotated[
        bool, typer.Option("--colour-bar", help="Draw the scale, and mark the extremes.")
    ] = False,
    temperatures: Annotated[
        Path | None, option("PATH", "Also write °C as a float TIFF; for folders, a folder of them.")
    ] = None,
    emissivity: Annotated[float | None, option("X", "In place of a FLIR file's own.")] = None,
    distance: Annotated[
        float | None, option("X", "In metres, in place of a FLIR file's own.")
    ] = None,
    reflected_temperature: Annotated[
        float | None, option("X", "In °C, in place of a FLIR file's own.")
    ] = None,
    polarity: Annotated[
        str, option("NAME", f"How the infrared shows heat: {' or '.join(POLARITIES)}.")
    ] = POLARITIES[0],
    colour_from: Annotated[
        str, option("NAME", "Whose colours to keep: visible, or ir for PET and SPECT.")
    ] = COLOUR_SOURCES[0],
    align: Annotated[
        str | None, align_option(ALIGNMENTS, "[default: auto if the sizes differ, else none]")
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
        option("X", "The visible image's white, for 12-bit data or floats outside 0..1."),
    ] = None,
    quality: Annotated[int, option("N", "JPEG or video quality, from 1 to 100.")] = QUALITY,
    overwrite: Overwrite = False,
) -> None:
    """Fuse infrared with visible light: images, folders or videos, or one FLIR JPEG.

    Example: fuselab thermal ir.tif visible.jpg -o fused.jpg
    """
    given = {"strength": strength, "above": above, "below": below}
    flags = {name: value for name, value in given.items() if value is not None}
    chosen = ThermalSettings(
        method=method.lower(),
        options={**split_assignments(settings), **flags},
        polarity=polarity,
        colour_from=colour_from,
        data_range=data_range,
        # Nobody saves a transform in order to keep the assumption that none is needed.
        align=align or ("auto" if save_transform and not transform else None),
        transform=transform,
        points=points,
        palette=palette,
        range=ends,
        colour_bar=colour_bar,
        overrides=Overrides(
            emissivity=emissivity, distance=distance, reflected_temperature=reflected_temperature
        ),
    )
    outputs = ThermalOutputs(
        fused=output, transform=save_transform, temperatures=temperatures, quality=quality
    )
    kind = _kind(ir)
    if visible and (other := _kind(visible)) != kind:
        raise FuselabError(f"{ir}: is {kind}, but {visible} is {other}", "give two of one kind")
    if kind == "a video" and visible is None:
        raise FuselabError(f"{ir}: is a video", "give the visible video too")
    if kind == "a video" and (temperatures or chosen.overrides.given):
        flag = as_flag(next(iter(chosen.overrides.given), "temperatures"), None)
        raise FuselabError(f"{flag} is for images and folders", "leave it out")
    if offset is not None and kind != "a video":
        raise FuselabError("--offset is for two videos", "leave it out")
    if extension and kind != "a folder":
        raise FuselabError("--format is for two folders", "end the output's name in the format")
    with progress_bars() as progress, Drafts(overwrite=overwrite) as drafts:
        if kind == "an image":
            thermal_files(ir, visible, chosen, outputs, drafts, progress)
        elif kind == "a video" and visible:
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
    return "a video" if identify(path).holds == "video" else "an image"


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
