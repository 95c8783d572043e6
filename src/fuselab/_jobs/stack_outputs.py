"""The files that one stack is written to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from .._core.errors import Advice, FuselabError
from .._io.formats.raw import has_raw_name
from .._io.formats.table import DNG, format_to_write
from .._io.origin import Origin
from .._io.write import (
    QUALITY,
    check_quality,
    holds_axes,
    most_bits,
    narrowed_type,
    warn_if_narrowed,
)
from .._io.write_layers import check_layers
from .._stack.result import BIT_DEPTHS
from .._stack.settings import StackSettings
from .._stack.source import FrameSource


@dataclass(frozen=True, kw_only=True)
class StackOutputs:
    """The files to write, and the folders for aligned frames, slabs and the stages' pictures."""

    image: Path
    depth: Path | None = None
    confidence: Path | None = None
    height: Path | None = None
    aligned: Path | None = None
    steps: Path | None = None
    slabs: Path | None = None
    layers: Path | None = None
    strip_metadata: bool = False
    bits: int | None = None
    """The image's depth; by default the frames', or the most that its format holds."""
    quality: int = QUALITY

    @property
    def maps(self) -> dict[Origin, Path]:
        asked = {
            Origin.DEPTH: self.depth,
            Origin.CONFIDENCE: self.confidence,
            Origin.HEIGHT: self.height,
        }
        return {origin: path for origin, path in asked.items() if path}

    @property
    def files(self) -> list[Path]:
        return [self.image, *self.maps.values(), *filter(None, [self.layers])]

    @property
    def folders(self) -> list[Path]:
        return [folder for folder in (self.aligned, self.steps, self.slabs) if folder]

    def at_position(self, position: int) -> Self:
        """For one of several stage positions: ``a.ome.tif`` becomes ``a-p0.ome.tif``."""

        def numbered(path: Path) -> Path:
            cut = len(path.stem) - 4 * path.stem.lower().endswith(".ome")
            return path.with_name(f"{path.name[:cut]}-p{position}{path.name[cut:]}")

        return replace(
            self._with_maps(numbered),
            image=numbered(self.image),
            aligned=self.aligned and self.aligned / f"p{position}",
            steps=self.steps and self.steps / f"p{position}",
            slabs=self.slabs and self.slabs / f"p{position}",
        )

    def in_batch(self, name: str, suffix: str) -> Self:
        """For one stack of a batch, whose ``image`` is the folder of results."""
        return replace(
            self._with_maps(lambda path: self.image / path.with_name(f"{name}-{path.name}")),
            image=self.image / f"{name}{suffix}",
            aligned=self.aligned and self.aligned / f"{name}-aligned",
            steps=self.steps and self.steps / f"{name}-steps",
            slabs=self.slabs and self.slabs / f"{name}-slabs",
        )

    def _with_maps(self, moved: Callable[[Path], Path]) -> Self:
        return replace(
            self,
            depth=self.depth and moved(self.depth),
            confidence=self.confidence and moved(self.confidence),
            height=self.height and moved(self.height),
            layers=self.layers and moved(self.layers),
        )

    @property
    def is_dng(self) -> bool:
        return self.image.suffix.lower() in DNG.suffixes

    def check_formats(self, settings: StackSettings) -> None:
        check_quality(self.quality)
        if self.is_dng and self.bits == 8:
            raise FuselabError(f"{self.image}: a DNG needs 16 or 32 bits")
        if self.slabs and not settings.slabs:
            raise FuselabError(f"{self.slabs}: there are no slabs to save", Advice("give {slabs}"))
        if self.layers:
            check_layers(self.layers)
        if (self.bits or 8) > most_bits(self.image):
            raise FuselabError(f"{self.image}: its format cannot hold {self.bits} bits", "use .tif")
        for origin, path in self.maps.items():
            settings.require_maps(f"make a {origin.value}")
            if origin is Origin.HEIGHT and not holds_axes(path):
                raise FuselabError(f"{path}: a height map needs floats", "use .tif")
            if most_bits(path) < 16 or format_to_write(path) is DNG:
                raise FuselabError(f"{path}: a {origin.value} needs 16 bits", "use .png or .tif")
        taken = {folder.resolve() for folder in self.folders}
        for path in self.files:
            if path.resolve() in taken:
                raise FuselabError(f"{path}: is named for two outputs", "give each its own name")
            taken.add(path.resolve())
        for path in self.files:
            if any(path.resolve() in other.parents for other in taken):
                raise FuselabError(f"{path}: would hold another output", "put that one beside it")

    def image_type(self, source: FrameSource) -> np.dtype[Any] | None:
        """``None`` if the image can have the type that its method gives it."""
        if self.bits:
            return np.dtype(BIT_DEPTHS[self.bits])
        if holds_axes(self.image) or self.is_dng:
            return None
        narrowed = narrowed_type(self.image, source.dtype)
        return source.dtype if narrowed is None else narrowed

    def warn_if_narrowed(self, source: FrameSource) -> None:
        """RAW frames are developed for the output, so they have no depth of their own to keep."""
        if not (self.bits or source.light or has_raw_name(source.files[0])):
            warn_if_narrowed(self.image, source.dtype)
