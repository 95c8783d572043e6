"""From a pair of image files to an output file."""

from dataclasses import dataclass, replace
from itertools import combinations
from os import PathLike
from pathlib import Path

from .._align.rig import Rig, write_rig
from .._core.arrays import convert_depth, white_level
from .._core.errors import FuselabError
from .._core.work import Progress, no_progress
from .._io.formats import tiff
from .._io.geotiff import NAN_IS_NO_DATA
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
from .._thermal.settings import ThermalSettings
from .._thermal.sources import open_sources


@dataclass(frozen=True, kw_only=True)
class ThermalOutputs:
    """The image, video or folder to write, the file for the rig, and the temperatures."""

    fused: Path
    transform: Path | None = None
    temperatures: Path | None = None
    quality: int = QUALITY

    def check(self, drafts: Drafts, settings: ThermalSettings, *, folder: bool = False) -> None:
        """Refuse, before any slow work, bad settings and files that must not be written."""
        settings.check()
        check_quality(self.quality)
        given = (settings.transform, settings.points)
        drafts.protect(Path(file) for file in given if isinstance(file, str | PathLike))
        named = [path for path in (self.fused, self.transform, self.temperatures) if path]
        for first, second in combinations(named, 2):
            if first.resolve() == second.resolve():
                raise FuselabError(f"{first}: is named for two outputs", "give each its own name")
        if self.temperatures and not folder:
            if self.temperatures.suffix.lower() not in tiff.SUFFIXES:
                raise FuselabError(
                    f"{self.temperatures}: only TIFF holds temperatures", "end the name in .tif"
                )
            drafts.check(self.temperatures)
        if not folder:
            drafts.check(self.fused)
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
) -> None:
    path = outputs.fused
    drafts.protect((ir, visible or ir))
    outputs.check(drafts, settings)
    output_format(path)
    sources = open_sources(ir, visible, settings)
    if outputs.temperatures and not sources.in_celsius:
        raise FuselabError(*sources.lack_of_temperatures())
    result, rig = fuse_pair(sources, settings, progress)
    image = result.image
    # Converting here, not in the writer, respects data_range.
    if (narrowed := narrowed_type(path, image.dtype)) is not None:
        warn_if_narrowed(path, image.dtype)
        image = convert_depth(image, narrowed, white_level(image, str(path), settings.data_range))
    write_image(drafts, path, image, result.metadata, outputs.quality)
    if outputs.temperatures and result.celsius is not None:
        write_image(drafts, outputs.temperatures, result.celsius, _for_degrees(result.metadata))
    outputs.save_rig(drafts, rig)


def _for_degrees(metadata: Metadata) -> Metadata:
    placing = [tag for tag in metadata.geotiff or () if tag[0] != NAN_IS_NO_DATA[0]]
    return replace(metadata, icc=None, cicp=None, geotiff=(*placing, NAN_IS_NO_DATA))
