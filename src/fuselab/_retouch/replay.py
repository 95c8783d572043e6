"""Stacking as the viewer did, painting its strokes again, and writing what comes of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from .._core.arrays import Array
from .._core.errors import FuselabError
from .._core.work import Progress, no_progress, reporting
from .._io.formats.raw import has_raw_name
from .._io.formats.table import DNG, format_to_write
from .._io.metadata import Metadata, stripped
from .._io.output import Drafts
from .._io.write import QUALITY, narrowed_type, warn_if_narrowed, write_image
from .._io.write_layers import check_layers, check_layers_fit, write_layers
from .._stack.result import in_type
from .._stack.settings import StackSettings
from .matching import asks_for_another_method, short_name
from .record import Record, Source
from .sources import BrushSources, in_camera_colours, open_for_retouching


@dataclass(frozen=True)
class Export:
    """Writes a record's picture, within its crop."""

    sources: BrushSources
    record: Record
    drafts: Drafts
    strip_metadata: bool = False
    progress: Progress = no_progress

    def image(self, path: Path, painted: Array, quality: int = QUALITY) -> None:
        """``painted`` is of the frames' type, or of one that the path's format holds."""
        image = painted[self.record.trimmed]
        if (narrowed := narrowed_type(path, image.dtype)) is not None:
            if not has_raw_name(self.sources.source.files[0]):
                warn_if_narrowed(path, image.dtype)
            image = in_type(image, self.sources.source, narrowed)
        write_image(self.drafts, path, image, self._shared(self.sources.metadata), quality)

    def dng(self, path: Path, dtype: DTypeLike | None = None) -> None:
        """All is stacked and painted again, since the camera's own colours are other pixels."""
        stack = in_camera_colours(self.sources.source, self.record, self.sources.run)
        own = BrushSources(stack, self.progress)
        levels = own.painted(own.record, self.progress)[self.record.trimmed]
        assert own.source.light
        wanted = None if dtype is None else np.dtype(dtype)
        image, metadata = own.source.light.result(levels, own.metadata, wanted)
        write_image(self.drafts, path, image, self._shared(metadata))

    def layers(self, path: Path, painted: Array) -> None:
        """The picture over its slabs, or over the aligned frames."""
        sources, source = self.sources, self.sources.source
        beneath: dict[Source, str] = {
            slab: " to ".join(short_name(source, index) for index in slab.span or ())
            for slab in sources.slabs_of(self.record.result)
        } or {index: short_name(source, index) for index in sources.aligned.indices}

        def deep(image: Array) -> Array:
            own = image[self.record.trimmed]
            return own if own.dtype == np.uint16 else in_type(own, source, np.uint16)

        top = deep(painted)
        check_layers_fit(path, top.shape, len(beneath))
        named = ((title, deep(sources[each][0])) for each, title in beneath.items())
        counted = reporting(named, "Writing layers", len(beneath), self.progress)
        write_layers(self.drafts, path, top, counted, self._shared(sources.metadata))

    def _shared(self, metadata: Metadata) -> Metadata:
        return stripped(metadata) if self.strip_metadata else metadata


def replay(
    files: Sequence[Path],
    settings: StackSettings,
    retouch: Path,
    output: Path,
    drafts: Drafts,
    *,
    dtype: DTypeLike | None,
    quality: int,
    layers: Path | None = None,
    strip_metadata: bool = False,
    progress: Progress,
) -> None:
    stack = open_for_retouching(files, settings.but(raw=False), retouch, progress)
    drafts.protect([*stack.source.files, retouch])
    drafts.check(output)
    if layers:
        check_layers(layers)
        drafts.check(layers)
    if asks_for_another_method(settings, stack.settings):
        raise FuselabError(
            f"{retouch}: was painted on another method or setting", "leave those options out"
        )

    def export(dtype: DTypeLike | None) -> Export:
        sources = BrushSources(stack, progress, dtype=dtype)
        return Export(sources, sources.record, drafts, strip_metadata, progress)

    if format_to_write(output) is DNG:
        export(None).dng(output, dtype)
    else:
        own = export(dtype)
        painted = own.sources.painted(own.record, progress)
        own.image(output, painted, quality)
        if layers and dtype is None:  # The layers need this very picture.
            own.layers(layers, painted)
            return
        del painted
    if layers:
        own = export(None)
        own.layers(layers, own.sources.painted(own.record, progress))
