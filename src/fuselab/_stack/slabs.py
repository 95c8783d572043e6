"""Stacking overlapping runs of frames, and then those slabs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from msgspec import structs

from .._core.arrays import Array, cast
from .._core.errors import warnings_to
from .._core.spool import Spool
from .._filters.planes import to_planes
from .adaptive.method import measure_depth
from .apply import WarpedFrames
from .fusion import Fusion, Observer
from .settings import StackSettings

_OVERLAP = 0.25  # at least, so that whatever is sharp at one slab's end lies well inside the next


def slab_runs(count: int, length: int) -> list[range]:
    """Runs of ``length`` positions, spread evenly from the first to the last."""
    if count <= length:
        return [range(count)]
    steps = math.ceil((count - length) / (length - math.ceil(_OVERLAP * length)))
    starts = np.rint(np.linspace(0, count - length, steps + 1)).astype(int).tolist()
    return [range(start, start + length) for start in starts]


class Slabs:
    """An ``AlignedStack`` of fused runs, which wait on the disk.

    Attributes:
        ends: For each, the indices of its first and its last frame.
    """

    guide = None

    def __init__(self, frames: WarpedFrames, runs: list[range]) -> None:
        self.shape, self.is_specimen, self.levels = frames.shape, frames.is_specimen, frames.levels
        self.ends = [(frames.indices[run[0]], frames.indices[run[-1]]) for run in runs]
        self.indices = list(range(len(runs)))
        self.names = [f"the slab from {frames.names[run[0]]}" for run in runs]
        self._frames, self._runs = frames, runs
        self._scale = 257 if frames.dtype == np.uint8 else 1  # a blend has more bits to give
        self._type = np.uint16 if frames.dtype in (np.uint8, np.uint16) else np.float32
        self._spool = Spool(len(runs), self.shape, self._type, in_memory=1 << 24)

    def __setitem__(self, position: int, image: Array) -> None:
        self._spool[position] = cast(image * np.float32(self._scale), self._type)

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Array]:
        return (cast(self.original(position), self._frames.dtype) for position in self.indices)

    def at(self, positions: Sequence[int]) -> Iterator[Array]:
        return (self.levels.stored(cast(self.original(p), self._frames.dtype)) for p in positions)

    def planes(self, positions: Sequence[int]) -> Iterator[Array]:
        return (to_planes(self.original(position)) for position in positions)

    def original(self, position: int) -> Array:
        stored = self._spool[position]
        return stored if self._scale == 1 else stored / np.float32(self._scale)

    def gains(self, position: int) -> Array:
        return np.ones_like(self._frames.gains(0))

    def are_neighbours(self, first: int, second: int) -> bool:
        return abs(first - second) == 1

    def coverage(self, position: int, shape: tuple[int, ...], step: int) -> Array | None:
        seen = np.zeros(shape[:2], bool)
        for own in self._runs[position]:
            if (shown := self._frames.coverage(own, shape, step)) is None:
                return None
            seen |= shown
        return seen


def fuse_in_slabs(
    frames: WarpedFrames, length: int, settings: StackSettings, observer: Observer
) -> tuple[Fusion, Slabs]:
    """The depth is that of the frames, and not of the slabs."""
    method, options = settings.chosen_method, settings.method_options
    runs = slab_runs(len(frames), length)
    slabs, moved = Slabs(frames, runs), []
    for position, run in enumerate(runs):
        observer.progress("Stacking slabs", position, len(runs))
        fusion = method.fuse(
            frames.part(run), options, Observer(wants_maps=False) if runs[1:] else observer
        )
        slabs[position] = fusion.image
        moved.append(fusion.moved)
    observer.progress("Stacking slabs", len(runs), len(runs))
    if len(runs) == 1:
        return fusion, slabs
    del fusion
    if hasattr(options, "refine"):  # its model of blur holds for frames only
        options = structs.replace(options, refine=False)
    with warnings_to(lambda _: None):  # they would take the slabs for frames
        fusion = method.fuse(slabs, options, observer)
    masks = [mask for mask in (*moved, fusion.moved) if mask is not None]
    found = measure_depth(frames, fusion.image, observer.progress) if observer.wants_maps else None
    return replace(
        fusion,
        depth=None,
        depth_map=(lambda: found) if found else None,
        moved=np.logical_or.reduce(masks) if masks else None,
    ), slabs
