"""Stacking as the viewer did, and painting its strokes again."""

from collections.abc import Sequence
from pathlib import Path

from numpy.typing import DTypeLike

from .._core.errors import FuselabError
from .._core.work import Progress, reporting
from .._io.output import Drafts
from .._stack.settings import StackSettings
from .matching import asks_for_another_method
from .record import Recipe
from .sources import BrushSources, open_for_retouching


def replay(
    files: Sequence[Path],
    settings: StackSettings,
    retouch: Path,
    output: Path,
    drafts: Drafts,
    *,
    dtype: DTypeLike | None,
    quality: int,
    strip_metadata: bool = False,
    progress: Progress,
) -> None:
    stack = open_for_retouching(files, settings, retouch, progress)
    drafts.protect([*stack.source.files, retouch])
    drafts.check(output)
    if asks_for_another_method(settings, stack.settings):
        raise FuselabError(
            f"{retouch}: was painted on another method or setting", "leave those options out"
        )
    sources = BrushSources(stack, progress, dtype=dtype)
    record, strokes = sources.record, sources.record.strokes
    for source in (record.result, *(stroke.source for stroke in strokes)):
        if isinstance(source, Recipe):
            sources.fuse(source, progress)
    image = sources[record.result][0].copy()
    for stroke in reporting(strokes, "Retouching", len(strokes), progress):
        sources.paint(image, stroke)
    sources.write(drafts, output, image[record.trimmed], quality, strip=strip_metadata)
