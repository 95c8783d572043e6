"""Writing what one stack gives: its result and maps, its frames or slabs, and its layers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from .._core.arrays import Array, convert_depth
from .._core.errors import Advice, FuselabError
from .._core.work import Progress, reporting
from .._io.calibration import Calibration
from .._io.find import file_origin
from .._io.metadata import Metadata, stripped
from .._io.origin import Origin, marked
from .._io.output import Drafts, check_folder
from .._io.write import holds_axes, write_image, write_planes
from .._io.write_layers import check_layers_fit, write_layers
from .._stack.apply import apply
from .._stack.fusion import Observer
from .._stack.open import Hyperstack
from .._stack.plan import Plan
from .._stack.result import StackResult, in_type
from .._stack.run import Fused, Run
from .._stack.settings import StackSettings
from .._stack.slabs import slab_runs
from .._stack.source import FrameSource
from .stack_outputs import StackOutputs

_STEP_PICTURE = re.compile(r"(t\d+-)?(c\d+-)?\d-.*\.png")
_ALIGNED_FRAME = re.compile(r"(t\d+-)?(c\d+-)?aligned-\d+\.tif")
_SLAB = re.compile(r"(t\d+-)?(c\d+-)?slab-\d+-\d+\.tif")


@dataclass(frozen=True)
class StackWriter:
    """Its methods take a run or a plan for each time point."""

    hyperstack: Hyperstack
    outputs: StackOutputs
    drafts: Drafts
    progress: Progress

    def check(self) -> None:
        """The checks that need to know what the files hold."""
        outputs, stacks = self.outputs, list(self._stacks())
        for path in outputs.files:
            self.drafts.check(path)
            if len(stacks) > 1 and (path == outputs.layers or not holds_axes(path)):
                raise FuselabError(
                    f"{path}: only TIFF and OME-Zarr hold channels and time points",
                    "use .tif",
                    Advice("choose one with {channel} and {time}"),
                )
        if outputs.height and not self.hyperstack.first.z_step:
            raise FuselabError(
                f"{self.hyperstack.first.name}: states no Z step, which a height map needs",
                Advice("give the micrometres between frames as {z_step}"),
            )
        for folder in outputs.folders:
            check_folder(folder)
        if outputs.steps:
            self._retire(outputs.steps, _STEP_PICTURE, Origin.STEP)
        if outputs.aligned:
            self._retire(outputs.aligned, _ALIGNED_FRAME, Origin.ALIGNED)
        if outputs.slabs:
            self._retire(outputs.slabs, _SLAB, Origin.ALIGNED)

    def check_layers_fit(self, path: Path, run: Run, slabs: int | None) -> None:
        """Once the plan is known, and before the fusing, which is the slow part."""
        frames = apply(self.hyperstack.first, run.plan)
        runs = len(slab_runs(len(frames), slabs)) if slabs else 1
        check_layers_fit(path, frames.shape, runs if runs > 1 else len(frames))

    def _retire(self, folder: Path, names: re.Pattern[str], origin: Origin) -> None:
        """What an earlier run left in the folder goes, so that none of it passes for this run's."""
        for file in folder.glob("*"):
            if names.fullmatch(file.name):
                if file_origin(file) is origin:
                    self.drafts.retire(file)
                else:
                    self.drafts.check(file)

    def write_aligned(self, folder: Path, plans: list[Plan]) -> None:
        for time, prefix, source in self._stacks():
            frames = apply(source, plans[time])
            stored = frames.at(range(len(frames)))
            counted = reporting(stored, "Saving aligned frames", len(frames), self.progress)
            for index, pixels in zip(frames.indices, counted, strict=True):
                self._write_placed(
                    folder / f"{prefix}aligned-{index:04}.tif", pixels, source, index
                )

    def _write_placed(self, path: Path, pixels: Array, source: FrameSource, index: int) -> None:
        metadata = replace(self._shared(source.frames[index].metadata()), camera=None)
        shown = source.light.shown(pixels) if source.light else pixels
        write_image(self.drafts, path, shown, marked(metadata, Origin.ALIGNED))

    def _shared(self, metadata: Metadata) -> Metadata:
        return stripped(metadata) if self.outputs.strip_metadata else metadata

    def _write_parts(self, fused: Fused, plan: Plan, source: FrameSource, prefix: str) -> None:
        """What a retoucher paints from: the slabs, and the layered file."""
        if self.outputs.slabs and (slabs := fused.slabs):
            for position, (first, last) in enumerate(slabs.ends):
                dtype = np.uint16 if source.dtype == np.uint8 else source.dtype
                pixels = in_type(source.levels.stored(slabs.original(position)), source, dtype)
                path = self.outputs.slabs / f"{prefix}slab-{first:04}-{last:04}.tif"
                self._write_placed(path, pixels, source, first)
        if self.outputs.layers:
            tags = self._shared(marked(source.frames[plan.reference].metadata(), Origin.RESULT))
            self._write_layers(self.outputs.layers, fused, plan, source, tags)

    def _write_layers(
        self, path: Path, fused: Fused, plan: Plan, source: FrameSource, tags: Metadata
    ) -> None:
        """The blend that was kept, over its slabs or else over its aligned frames."""

        def picture(values: Array) -> Array:
            levels = in_type(values, source, np.uint16)
            return source.light.shown(levels) if source.light else levels

        names = [Path(frame.name).name for frame in source.frames]
        images: Iterator[Array]
        if (slabs := fused.slabs) and len(slabs) > 1:  # a lone slab is the result again
            titles = [f"{names[first]} to {names[last]}" for first, last in slabs.ends]
            images = (source.levels.stored(slabs.original(position)) for position in slabs.indices)
        else:
            frames = apply(source, plan)
            titles = [names[index] for index in frames.indices]
            images = frames.at(range(len(frames)))
        assert fused.blend is not None
        pictures = reporting(map(picture, images), "Writing layers", len(titles), self.progress)
        write_layers(
            self.drafts, path, picture(fused.blend), zip(titles, pictures, strict=True), tags
        )

    def write_results(self, settings: StackSettings, runs: list[Run]) -> None:
        """Each image is written as soon as it is fused; only the maps wait in memory."""
        outputs, first = self.outputs, self.hyperstack.first
        areas = _shared_areas([run.plan.crop for run in runs], first.name)
        maps: dict[Origin, list[Array]] = {origin: [] for origin in outputs.maps}
        metadata: list[Metadata] = []

        def fused(time: int, prefix: str, source: FrameSource) -> Array:
            show = partial(self._write_step, outputs.steps, prefix) if outputs.steps else None
            observer, dtype = Observer(self.progress, show), outputs.image_type(source)
            keep = outputs.layers is not None
            made = runs[time].fuse_with_parts(
                source, settings, observer, dtype, maps=bool(maps), keep_blend=keep
            )
            result = made.result
            for origin, path in outputs.maps.items():
                maps[origin].append(_map(result, origin, path)[areas[time]])
            metadata.append(self._shared(result.metadata))
            self._write_parts(made, runs[time].plan, source, prefix)
            return result.image[areas[time]]

        images = (fused(*stack) for stack in self._stacks())
        top, left = (
            crop.start + area.start for crop, area in zip(runs[0].plan.crop, areas[0], strict=True)
        )
        calibration = self.hyperstack.calibration.cropped(top, left)
        image = next(images)
        if outputs.strip_metadata:
            calibration = Calibration()
        if image.dtype != first.dtype:  # the values are no longer those of the ranges
            displays = tuple(replace(display, limits=None) for display in calibration.displays)
            calibration = replace(calibration, displays=displays)
        self._write(outputs.image, image, images, metadata[0], calibration, settings)
        outputs.warn_if_narrowed(first)
        for origin, (one, *rest) in maps.items():
            scale_only = marked(Metadata(pixel_size=metadata[0].pixel_size), origin)
            self._write(
                outputs.maps[origin],
                one,
                iter(rest),
                scale_only,
                replace(calibration, displays=()),
                settings,
            )

    def _stacks(self) -> Iterator[tuple[int, str, FrameSource]]:
        """Each stack, with its time point and the start of its frames' file names."""
        counts = self.hyperstack.counts
        for time, channels in enumerate(self.hyperstack.time_points):
            for channel, source in enumerate(channels):
                places = {"T": time, "C": channel}
                prefix = "".join(f"{a.lower()}{places[a]}-" for a in counts if counts[a] > 1)
                yield time, prefix, source

    def _write(
        self,
        path: Path,
        first: Array,
        rest: Iterator[Array],
        metadata: Metadata,
        calibration: Calibration,
        settings: StackSettings,
    ) -> None:
        if holds_axes(path):
            counts = self.hyperstack.counts
            write_planes(
                self.drafts,
                path,
                first,
                rest,
                metadata,
                counts,
                calibration,
                settings=None if self.outputs.strip_metadata else settings.recorded(),
            )
        else:
            write_image(self.drafts, path, first, metadata, self.outputs.quality)

    def _write_step(self, folder: Path, prefix: str, name: str, picture: Array) -> None:
        pixels = convert_depth(picture, np.uint8, 1.0)
        write_image(
            self.drafts, folder / f"{prefix}{name}.png", pixels, marked(Metadata(), Origin.STEP)
        )


def _shared_areas(crops: list[tuple[slice, slice]], name: str) -> list[tuple[slice, ...]]:
    """For each time point, the part of its result that every other one covers too."""
    shared = [
        (max(crop[axis].start for crop in crops), min(crop[axis].stop for crop in crops))
        for axis in (0, 1)
    ]
    if any(start >= stop for start, stop in shared):
        raise FuselabError(
            f"{name}: its time points share no area", Advice("use {crop}", crop=False)
        )
    return [
        tuple(
            slice(start - own.start, stop - own.start)
            for (start, stop), own in zip(shared, crop, strict=True)
        )
        for crop in crops
    ]


def _map(result: StackResult, origin: Origin, path: Path) -> Array:
    """TIFF holds the values themselves; PNG spreads their whole range over 16 bits."""
    if origin is Origin.HEIGHT:
        assert result.height is not None
        return result.height.astype(np.float32, copy=False)
    last_frame = len(result.transforms) - 1
    values, top = (result.depth, last_frame) if origin is Origin.DEPTH else (result.confidence, 1)
    assert values is not None
    if holds_axes(path):
        return values.astype(np.float32, copy=False)
    return convert_depth(values, np.uint16, top)
