"""From a pair of image files to an output file."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from .._align.rig import Rig, write_rig
from .._core.arrays import convert_depth, white_level
from .._core.errors import FuselabError
from .._core.work import Progress, no_progress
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


@dataclass(frozen=True, kw_only=True)
class ThermalOutputs:
    """The image, video or folder to write, and the file for the rig."""

    fused: Path
    transform: Path | None = None
    quality: int = QUALITY

    def check(self, drafts: Drafts, settings: ThermalSettings, *, folder: bool = False) -> None:
        """Refuse, before any slow work, bad settings and files that must not be written."""
        settings.check()
        check_quality(self.quality)
        given = (settings.transform, settings.points)
        drafts.protect(Path(file) for file in given if isinstance(file, str | PathLike))
        if self.transform and self.transform.resolve() == self.fused.resolve():
            raise FuselabError(f"{self.fused}: is named for two outputs", "give each its own name")
        if not folder:
            drafts.check(self.fused)
        if self.transform:
            drafts.check(self.transform)

    def save_rig(self, drafts: Drafts, rig: Rig) -> None:
        if self.transform:
            write_rig(drafts, self.transform, rig)


def thermal_files(
    ir: Path,
    visible: Path,
    settings: ThermalSettings,
    outputs: ThermalOutputs,
    drafts: Drafts,
    progress: Progress = no_progress,
) -> None:
    path = outputs.fused
    drafts.protect((ir, visible))
    outputs.check(drafts, settings)
    output_format(path)
    result, rig = fuse_pair(ir, visible, settings, progress)
    image = result.image
    # Converting here, not in the writer, respects data_range.
    if (narrowed := narrowed_type(path, image.dtype)) is not None:
        warn_if_narrowed(path, image.dtype)
        image = convert_depth(image, narrowed, white_level(image, str(path), settings.data_range))
    write_image(drafts, path, image, result.metadata, outputs.quality)
    outputs.save_rig(drafts, rig)
