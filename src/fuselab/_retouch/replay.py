"""Stacking as the viewer did, and painting its strokes again."""

from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace
from numpy.typing import DTypeLike

from .._core.errors import FuselabError
from .._core.work import Progress, reporting
from .._io.output import Drafts
from .._stack.methods import DEFAULT_STACK_METHOD
from .._stack.settings import StackSettings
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
    progress: Progress,
) -> None:
    stack = open_for_retouching(files, settings, retouch, progress)
    drafts.protect([*stack.source.files, retouch])
    drafts.check(output)
    if not _agrees(settings, stack.settings):
        raise FuselabError(
            f"{retouch}: was painted on another method or setting", "leave those options out"
        )
    sources = BrushSources(stack, progress, dtype=dtype)
    sources.fuse_recorded(progress)
    image, strokes = sources[sources.record.result][0].copy(), sources.record.strokes
    for stroke in reporting(strokes, "Retouching", len(strokes), progress):
        sources.paint(image, stroke)
    sources.write(drafts, output, image, quality)


def _agrees(given: StackSettings, painted: StackSettings) -> bool:
    """Whether the method and the options that were given, if any, are the retouch file's."""
    if given.method not in (painted.method, DEFAULT_STACK_METHOD):
        return False
    combined = replace(painted, options=painted.options | given.options)
    return combined.method_options == painted.method_options
