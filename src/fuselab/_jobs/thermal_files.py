"""From a pair of image files to the output files."""

from dataclasses import dataclass, replace
from itertools import combinations
from os import PathLike
from pathlib import Path

import msgspec

from .._align.infrared import measured_on
from .._align.rig import Rig, write_rig
from .._core.arrays import convert_depth, white_level
from .._core.errors import FuselabError, warn
from .._core.regions import Measurement
from .._core.work import Progress, no_progress
from .._io.exif import ASCII
from .._io.formats import tiff
from .._io.geotiff import IN_CELSIUS, NO_DATA
from .._io.metadata import Metadata
from .._io.output import Drafts
from .._io.write import (
    QUALITY,
    check_quality,
    narrowed_type,
    output_format,
    warn_if_narrowed,
    write_image,
)
from .._thermal.pipeline import fuse_pair
from .._thermal.report.page import Report
from .._thermal.report.shot import shot_of
from .._thermal.settings import ThermalSettings
from .._thermal.sources import open_sources


@dataclass(frozen=True, kw_only=True)
class ReportRequest:
    path: Path
    notes: tuple[str, ...] = ()
    gps: bool = False

    @property
    def table(self) -> Path:
        """Where a card's summary goes."""
        return self.path.with_suffix(".csv")


@dataclass(frozen=True, kw_only=True)
class ThermalOutputs:
    """The image, video or folder to write, the file for the rig, the temperatures and the report.

    Attributes:
        shot: Where one pair of a folder leaves its part of the report, in place of writing it.
    """

    fused: Path | None
    transform: Path | None = None
    temperatures: Path | None = None
    report: ReportRequest | None = None
    shot: Path | None = None
    quality: int = QUALITY

    def check(self, drafts: Drafts, settings: ThermalSettings, *, folder: bool = False) -> None:
        """Refuse, before any slow work, bad settings and files that must not be written."""
        settings.check()
        check_quality(self.quality)
        given = (settings.transform, settings.points)
        drafts.protect(Path(file) for file in given if isinstance(file, str | PathLike))
        page = self.report.path if self.report else None
        if page and page.suffix.lower() not in (".html", ".htm"):
            raise FuselabError(f"{page}: a report is a web page", "end the name in .html")
        named = [path for path in (self.fused, self.transform, self.temperatures, page) if path]
        for first, second in combinations(named, 2):
            if first.resolve() == second.resolve():
                raise FuselabError(f"{first}: is named for two outputs", "give each its own name")
        if self.temperatures and not folder:
            if self.temperatures.suffix.lower() not in tiff.SUFFIXES:
                raise FuselabError(
                    f"{self.temperatures}: only TIFF holds temperatures", "end the name in .tif"
                )
            drafts.check(self.temperatures)
        for path in filter(None, (self.fused, self.shot or page) if not folder else ()):
            drafts.check(path)
        if self.transform:
            drafts.check(self.transform)

    def save_rig(self, drafts: Drafts, rig: Rig) -> None:
        if self.transform:
            write_rig(drafts, self.transform, rig)


def thermal_files(
    ir: Path,
    visible: Path | None,
    settings: ThermalSettings,
    outputs: ThermalOutputs,
    drafts: Drafts,
    progress: Progress = no_progress,
) -> tuple[Measurement, ...]:
    path = outputs.fused
    drafts.protect((ir, visible or ir))
    outputs.check(drafts, settings)
    if path:
        output_format(path)
    sources = open_sources(ir, visible, settings)
    is_bare = (
        sources.heat.ndim == 2 and sources.heat.itemsize > 1 and not sources.file.is_radiometric
    )
    if outputs.temperatures and not (sources.unit or is_bare):
        raise FuselabError(*sources.lack_of_temperatures())
    if outputs.report and sources.lacks_djis_program:
        cause, *remedies = sources.lack_of_temperatures()
        warn(f"{cause}, so the report has only its counts", *remedies)
    fused = fuse_pair(sources, settings, progress)
    result, image = fused.result, fused.result.image
    if path:
        # Converting here, not in the writer, respects data_range.
        if (narrowed := narrowed_type(path, image.dtype)) is not None:
            warn_if_narrowed(path, image.dtype)
            white = white_level(image, str(path), settings.data_range)
            image = convert_depth(image, narrowed, white)
        write_image(drafts, path, image, result.metadata, outputs.quality)
    if outputs.temperatures:
        values = (
            measured_on(sources.heat, fused.on_result) if result.celsius is None else result.celsius
        )
        write_image(
            drafts, outputs.temperatures, values, _for_values(result.metadata, bool(sources.unit))
        )
    if request := outputs.report:
        shot = shot_of(ir.name, sources, settings, fused, gps=request.gps)
        if outputs.shot:
            drafts.write_bytes(outputs.shot, msgspec.msgpack.encode(shot))
        else:
            with drafts.create(request.path) as temporary:
                Report(ir.name, request.notes, [shot.summary], lambda _: shot).write_page(temporary)
    outputs.save_rig(drafts, fused.rig)
    return result.measurements


def _for_values(metadata: Metadata, in_celsius: bool) -> Metadata:
    placing = [tag for tag in metadata.geotiff or () if tag[0] != NO_DATA]
    tags = (*placing, *[IN_CELSIUS] * in_celsius, (NO_DATA, ASCII, "nan"))
    return replace(metadata, icc=None, cicp=None, geotiff=tags)
