"""``fuselab thermal``."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from .._align.models import ALIGNMENTS
from .._core.errors import FuselabError
from .._core.temperature import UNITS
from .._core.text import one_line
from .._io import dji
from .._io.formats.table import identify
from .._io.output import Drafts
from .._io.radiometry import Overrides
from .._io.write import QUALITY
from .._jobs.job import Outcome
from .._jobs.thermal_files import ReportRequest, ThermalOutputs, thermal_files
from .._jobs.thermal_folders import thermal_folders
from .._jobs.thermal_video import thermal_video
from .._thermal.settings import COLOUR_SOURCES, POLARITIES, ThermalSettings, fitting_method
from .shared import (
    Overwrite,
    Settings,
    align_option,
    option,
    output_option,
    split_assignments,
    with_option_groups,
)
from .terminal import as_flag, progress_bars, say


@dataclass(frozen=True)
class Conditions:
    emissivity: Annotated[float | None, option("X", "In place of the camera's setting.")] = None
    distance: Annotated[float | None, option("X", "In metres, likewise.")] = None
    reflected_temperature: Annotated[float | None, option("X", "In °C, likewise.")] = None
    air_temperature: Annotated[float | None, option("X", "In °C, likewise.")] = None
    humidity: Annotated[float | None, option("X", "In percent, likewise.")] = None


@dataclass(frozen=True)
class ReportOptions:
    report: Annotated[
        Path | None, option("FILE", "Write an HTML report; for a folder, a CSV beside it too.")
    ] = None
    note: Annotated[list[str] | None, option("TEXT", "A paragraph for the report's top.")] = None
    gps: Annotated[bool, typer.Option("--gps", help="Put GPS positions in the report.")] = False

    def as_request(self) -> ReportRequest | None:
        if self.report:
            return ReportRequest(path=self.report, notes=tuple(self.note or ()), gps=self.gps)
        if self.note or self.gps:
            raise FuselabError("--note and --gps belong to --report", "add it, or leave them out")
        return None


@with_option_groups
def command(
    ir: Annotated[Path, typer.Argument(help="The infrared image, folder or video.")],
    conditions: Conditions,
    reporting: ReportOptions,
    visible: Annotated[
        Path | None,
        typer.Argument(
            help="The visible image, folder or video. Leave it out for a file that holds its own "
            "photo or has none, or for a folder from a camera's card."
        ),
    ] = None,
    output: Annotated[
        Path | None, output_option("PATH", "The image, folder or video to write.")
    ] = None,
    method: Annotated[
        str | None,
        option("NAME", "See 'fuselab list'. [default: salient, or what the other options need]"),
    ] = None,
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
        option(
            "LOW HIGH", "One scale for all, in degrees or the infrared's own values.", "--range"
        ),
    ] = None,
    colour_bar: Annotated[
        bool, typer.Option("--colour-bar", help="Draw the scale, and mark the extremes.")
    ] = False,
    measure: Annotated[
        list[str] | None,
        option(
            "SPEC",
            "In the thermal image's pixels: spot:X,Y or box:X,Y,WIDTH,HEIGHT or line:X1,Y1,X2,Y2, "
            "each after NAME= if you like; difference:NAME,NAME; or camera, for only the stored "
            "ones. Repeat it for more.",
        ),
    ] = None,
    temperatures: Annotated[
        Path | None, option("PATH", "Also write °C as a float TIFF; for folders, a folder of them.")
    ] = None,
    unit: Annotated[
        str | None,
        option("UNIT", f"{', '.join(UNITS)}: that of a TIFF or grid, and the one that is shown."),
    ] = None,
    show_unit: Annotated[str | None, option("UNIT", "The one to show, if that is another.")] = None,
    polarity: Annotated[
        str, option("NAME", f"How the infrared shows heat: {' or '.join(POLARITIES)}.")
    ] = POLARITIES[0],
    colour_from: Annotated[
        str, option("NAME", "Whose colours to keep: visible, or ir for PET and SPECT.")
    ] = COLOUR_SOURCES[0],
    align: Annotated[
        str | None, align_option(ALIGNMENTS, "[default: auto if the sizes differ, else none]")
    ] = None,
    mirror: Annotated[
        bool, typer.Option("--mirror", help="The thermal image has left and right exchanged.")
    ] = False,
    crop: Annotated[
        bool, typer.Option("--crop", help="Keep only what the thermal camera sees.")
    ] = False,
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
    """Fuse infrared with visible light, measure temperatures, and write a report.

    Example: fuselab thermal card -o fused --report report.html
    """
    given = {"strength": strength, "above": above, "below": below}
    options = {**split_assignments(settings), **{k: v for k, v in given.items() if v is not None}}
    wants_scale = bool(palette or colour_bar or measure or reporting.report)
    chosen = ThermalSettings(
        method=method.lower() if method else fitting_method(options, wants_scale=wants_scale),
        options=options,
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
        overrides=Overrides(**asdict(conditions)),
        unit=unit and unit.lower(),
        show_unit=show_unit and show_unit.lower(),
        mirror=mirror,
        crop=crop,
        measure=tuple(measure) if measure else None,
    )
    outputs = ThermalOutputs(
        fused=output,
        transform=save_transform,
        temperatures=temperatures,
        report=reporting.as_request(),
        quality=quality,
    )
    kind = _kind(ir)
    if not (output or outputs.report or temperatures or (measure and kind == "an image")):
        raise typer.BadParameter("name what to write", param_hint="'--output' / '-o'")
    if visible and (other := _kind(visible)) != kind:
        raise FuselabError(f"{ir}: is {kind}, but {visible} is {other}", "give two of one kind")
    if kind == "a video":
        _check_for_video(ir, visible, chosen, outputs)
    elif offset is not None:
        raise FuselabError("--offset is for two videos", "leave it out")
    if extension and kind != "a folder":
        raise FuselabError("--format is for two folders", "end the output's name in the format")
    with progress_bars() as progress, Drafts(overwrite=overwrite) as drafts:
        if kind == "an image":
            for measurement in thermal_files(ir, visible, chosen, outputs, drafts, progress):
                typer.echo(one_line(str(measurement)))
        elif kind == "a video" and visible:
            thermal_video(ir, visible, chosen, outputs, drafts, offset=offset, progress=progress)
        else:
            with tempfile.TemporaryDirectory() as unwanted:
                unpaired, outcomes = thermal_folders(
                    ir,
                    visible,
                    chosen,
                    replace(outputs, fused=output or Path(unwanted)),
                    suffix=extension and f".{extension.lstrip('.')}",
                    overwrite=overwrite,
                    wording=as_flag,
                    progress=progress,
                )
                _report(unpaired, outcomes, output or reporting.report or ir)


def _check_for_video(
    ir: Path, visible: Path | None, settings: ThermalSettings, outputs: ThermalOutputs
) -> None:
    if visible is None:
        raise FuselabError(f"{ir}: is a video", "give the visible video too")
    asked = {name: getattr(outputs, name) for name in ("temperatures", "report")}
    asked |= {name: getattr(settings, name) for name in ("measure", "crop", "show_unit")}
    if names := [*settings.overrides.given, *filter(asked.get, asked)]:
        raise FuselabError(f"{as_flag(names[0], None)} is for images and folders", "leave it out")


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
            # Each file of a flight lacks the same program, and would bury the other warnings.
            is_lack = dji.HOW_TO_GET in warning
            if not (is_lack and counts["lacks"]):
                say(f"warning: {warning}")
        counts["lacks"] += any(dji.HOW_TO_GET in warning for warning in outcome.warnings)
        if outcome.error:
            say(f"error: {outcome.name}: {outcome.error}")
    if counts["lacks"] > 1:
        say(f"warning: in all, {counts['lacks']} files give no temperatures without {dji.PROGRAM}")
    summary = f"{folder}: {counts['done']} fused, {counts['skipped']} already finished"
    if unpaired or counts["failed"]:
        raise FuselabError(f"{summary}, {counts['failed']} failed, {len(unpaired)} not paired")
    say(summary)
