"""All that a stack's strokes can paint from: its aligned frames, and its results."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from numpy.typing import DTypeLike

from .._core.arrays import Array
from .._core.work import Progress, no_progress, reporting
from .._filters.fill import without_nan
from .._io.metadata import stripped
from .._io.origin import Origin, marked
from .._io.output import Drafts
from .._io.write import QUALITY, narrowed_type, warn_if_narrowed, write_image
from .._stack.adaptive.method import measure_depth
from .._stack.apply import apply
from .._stack.fusion import Observer
from .._stack.open import open_source
from .._stack.plan import summary
from .._stack.result import in_type
from .._stack.run import Run
from .._stack.settings import StackSettings
from .._stack.source import FrameSource
from . import matching
from .brush import Block, blocks_under, paint
from .disk import FrameCache, OnDisk
from .file import read_record
from .record import Recipe, Record, Source, Stroke

CACHE_GB = 8.0


@dataclass(frozen=True)
class Result:
    image: OnDisk
    maps: OnDisk | None
    """The depth and the confidence."""


@dataclass(frozen=True)
class OpenedStack:
    """Frames, checked against their retouch file if there is one. Nothing is fused yet."""

    source: FrameSource
    settings: StackSettings
    record: Record | None = None
    run: Run | None = None
    digests: list[str] | None = None
    """Of the frames' pixels, if they are known already."""


def open_for_retouching(
    files: Sequence[Path],
    settings: StackSettings,
    retouch: Path | None,
    progress: Progress = no_progress,
) -> OpenedStack:
    if retouch is None:
        return OpenedStack(open_source(files, settings), settings)
    record = read_record(retouch)
    settings = matching.recorded_settings(record, settings, retouch)
    record = record.with_settings(dark=settings.dark, flat=settings.flat)  # they may have moved
    source = matching.as_painted(record, files, settings)
    matching.check_frames(record, source, retouch, progress)
    return OpenedStack(
        source, settings, record, matching.recorded_run(record, source, retouch, progress)
    )


class BrushSources:
    """Each image is kept on the disk, followed by the arrays that ``reductions`` makes of it."""

    def __init__(
        self,
        stack: OpenedStack,
        progress: Progress,
        *,
        dtype: DTypeLike | None = None,
        cache_gb: float = CACHE_GB,
        reductions: Callable[[Array], list[Array]] = lambda image: [],
    ) -> None:
        self.source, self._reductions = stack.source, reductions
        self._dtype = self.source.dtype if dtype is None else dtype
        self._run = stack.run or Run.start(self.source, stack.settings, progress)
        self._run.warn()
        self._plan = self._run.plan
        self.record = stack.record or matching.new_record(
            self.source,
            stack.settings,
            self._plan,
            stack.digests or matching.pixel_digests(self.source, progress),
        )
        self.done = summary([self._plan])
        self.aligned = apply(self.source, self._plan)
        reference = self.source.frames[self._plan.reference]
        self.metadata = marked(reference.metadata(), Origin.RESULT)
        self.results: dict[Recipe, Result] = {}
        self.cache = FrameCache(self._make_frame, cache_gb * 1e9)

    def __getitem__(self, source: Source) -> OnDisk:
        return self.cache.get(source) if isinstance(source, int) else self.results[source].image

    def store(self, image: Array) -> OnDisk:
        return OnDisk([image, *self._reductions(image)])

    def fuse(self, recipe: Recipe, progress: Progress) -> None:
        if recipe in self.results:
            return
        # Strokes lie on this plan's frames, so the check may warn but not change it.
        run, observer = self._within(recipe), Observer(progress)
        fused = run.fuse(self.source, recipe, observer, self._dtype, revise=False)
        maps = [plane for plane in (fused.depth, fused.confidence) if plane is not None]
        result = Result(self.store(fused.image), OnDisk(maps) if maps else None)
        progress("Finishing", 1, 1)  # the last chance to cancel
        self.results = self.results | {recipe: result}  # a new dict, as other threads read it

    def discard(self, recipe: Recipe) -> None:
        self.results = {other: made for other, made in self.results.items() if other != recipe}

    def depth(self, progress: Progress) -> Array:
        """The adaptive method's depth map, whichever method made the result."""
        for recipe, result in self.results.items():
            if result.maps and recipe.method == "adaptive" and recipe.span is None:
                return result.maps[0]
        image = self.source.levels.working(self[self.record.result][0])
        return measure_depth(self.aligned, without_nan(image), progress).depth

    def cache_frames(self, progress: Progress) -> None:
        """Keep the aligned frames on the disk, as many as fit."""
        count = len(self.aligned)
        frames = reporting(self.aligned.at(range(count)), "Preparing the frames", count, progress)
        for index, frame in zip(self.aligned.indices, frames, strict=True):
            if not self.cache.has_room():
                break
            self.cache.get(index, partial(self._store_frame, frame))

    def paint(self, image: Array, stroke: Stroke, within: set[Block] | None = None) -> set[Block]:
        """Returns the blocks that may have changed."""
        blocks = blocks_under(stroke, image.shape)
        if blocks := blocks if within is None else blocks & within:
            paint(image, self[stroke.source][0], stroke, blocks)
        return blocks

    def write(
        self,
        drafts: Drafts,
        path: Path,
        image: Array,
        quality: int = QUALITY,
        *,
        strip: bool = False,
    ) -> None:
        """Export an image of the frames' type, or of one that the path's format holds."""
        if (narrowed := narrowed_type(path, image.dtype)) is not None:
            warn_if_narrowed(path, image.dtype)
            image = in_type(image, self.source, narrowed)
        write_image(
            drafts, path, image, stripped(self.metadata) if strip else self.metadata, quality
        )

    def _within(self, recipe: Recipe) -> Run:
        """The same alignment and area for a range of frames, so that its result lies in place."""
        whole = self._plan
        used = matching.frames_of(recipe, whole.kept)
        if used == whole.kept:
            return self._run
        part = replace(
            whole,
            reference=min(used, key=lambda index: abs(index - whole.reference)),
            left_out=dict.fromkeys(set(range(len(self.source))) - set(used), "is not in the range"),
        )
        return Run(part)

    def _make_frame(self, index: int) -> OnDisk:
        (frame,) = self.aligned.at([self.aligned.indices.index(index)])
        return self._store_frame(frame)

    def _store_frame(self, frame: Array) -> OnDisk:
        return self.store(in_type(frame, self.source, self._dtype))
