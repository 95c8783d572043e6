"""Running a classic method, which knows only arrays on 0..255, on a stack."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .._baselines.table import Baseline
from .._core.arrays import Array
from .._core.options import Options
from .._core.work import Progress, reporting
from .fusion import AlignedStack, Fusion, Observer


def fuse_by_baseline(
    baseline: Baseline, frames: AlignedStack, options: Options, observer: Observer
) -> Fusion:
    fused = baseline(_FramesOn255(frames, observer.progress), options).clip(0, 255)
    black, white = frames.levels.black, frames.levels.white
    return Fusion(fused * np.float32((white - black) / 255) + np.float32(black))


@dataclass(frozen=True)
class _FramesOn255:
    frames: AlignedStack
    progress: Progress

    def __iter__(self) -> Iterator[Array]:
        for frame in reporting(self.frames, "Fusing", len(self.frames), self.progress):
            yield self.frames.levels.on_255(frame)
