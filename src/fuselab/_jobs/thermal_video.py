"""From an infrared video and a visible one to a fused video, a frame at a time."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from pathlib import Path

import numpy as np

from .._core.arrays import Array, convert_depth, white_level
from .._core.errors import Advice, FuselabError, warn
from .._core.work import Progress, no_progress, reporting
from .._io.output import Drafts
from .._io.video_stream import VideoStream, paired_frames
from .._io.write_video import video_container, write_video
from .._thermal.registration import SAMPLED_PAIRS, find_rig
from .._thermal.settings import ThermalSettings
from .._thermal.stream import PairStream
from .thermal_files import ThermalOutputs

_NOTICEABLE_SECONDS = 0.25


def thermal_video(
    ir: Path,
    visible: Path,
    settings: ThermalSettings,
    outputs: ThermalOutputs,
    drafts: Drafts,
    *,
    offset: float | None = None,
    progress: Progress = no_progress,
) -> None:
    """``offset`` is the seconds by which the infrared video began after the visible one."""
    drafts.protect((ir, visible))
    outputs.check(drafts, settings)
    assert outputs.fused
    video_container(outputs.fused)
    videos = _Videos(VideoStream(ir), VideoStream(visible), offset)
    rig = find_rig(
        settings, videos.ir.shape, videos.visible.shape, videos.sample(progress), str(ir)
    )
    if videos.visible.dtype != np.uint8:
        warn(f"{outputs.fused}: has 8 bits, which players expect, though {visible} has more")
    with_rig = replace(settings, transform=rig, align=None, points=None, mirror=False)
    with closing(videos.fused(with_rig, progress)) as frames:
        write_video(drafts, outputs.fused, frames, like=videos.visible, quality=outputs.quality)
    outputs.save_rig(drafts, rig)


class _Videos:
    """Two videos on the visible one's clock."""

    def __init__(self, ir: VideoStream, visible: VideoStream, offset: float | None) -> None:
        self.ir, self.visible, self._offset = ir, visible, offset or 0.0
        if not math.isfinite(self._offset):
            raise FuselabError(f"the offset must be a number of seconds, not {offset}")
        if offset is None and abs(apart := float(ir.start - visible.start)) > _NOTICEABLE_SECONDS:
            warn(
                f"{ir.path}: its time stamps start {abs(apart):.3f} s from those of {visible.path}"
                ", but their first frames are paired",
                Advice("if they share a clock, use {offset}", offset=f"{apart:.3f}"),
                Advice("else {offset}", offset=0),
            )
        # Headers may be silent or wrong, so these serve only for sampling and for progress.
        self._begin = max(0.0, self._offset)
        self._end = min(visible.duration or math.inf, (ir.duration or math.inf) + self._offset)

    def sample(self, progress: Progress) -> Iterator[tuple[Array, Array]]:
        """Pairs from all through the time that both cover."""
        span = self._end - self._begin if self._end < math.inf else SAMPLED_PAIRS
        times = self._begin + max(span, 0) * (np.arange(SAMPLED_PAIRS) + 0.5) / SAMPLED_PAIRS
        taken = set()
        for since in reporting(times.tolist(), "Sampling", SAMPLED_PAIRS, progress):
            for time, pair in self._first_pair(since):
                if time not in taken:
                    taken.add(time)
                    yield pair
        if not taken:
            if not (first := self._first_pair(0)):
                raise self._no_overlap()
            yield first[0][1]

    def _first_pair(self, since: float) -> list[tuple[Fraction, tuple[Array, Array]]]:
        with closing(paired_frames(self.visible, self.ir, self._offset, since)) as frames:
            pairs = (
                (scene.time, (heat.load(), scene.load()))
                for scene, heat in frames
                if heat and scene.time >= since
            )
            return list(islice(pairs, 1))

    def fused(
        self, settings: ThermalSettings, progress: Progress
    ) -> Generator[tuple[Fraction, Array], None, None]:
        """A frame for each visible frame that the infrared video covers, timed from the first."""
        names = str(self.ir.path), str(self.visible.path)
        stream = PairStream(settings, names)
        expected = (self._end - self._begin) * self.visible.rate if self._end < math.inf else 0
        first: Fraction | None = None
        last: Fraction | None = None
        done = alone = 0
        with closing(paired_frames(self.visible, self.ir, self._offset)) as frames:
            for scene, heat in frames:
                if heat is None:
                    alone += 1
                    continue
                progress("Fusing", done, max(round(expected), done + 1))
                elapsed = 0 if last is None else float(scene.time - last)
                first, last = scene.time if first is None else first, scene.time
                image = stream.fuse(heat.load(), scene.load(), elapsed)
                white = white_level(image, names[1], settings.data_range)
                yield last - first, convert_depth(image, np.uint8, white)
                done += 1
        if first is None or last is None:
            raise self._no_overlap()
        progress("Fusing", done, done)
        self._report_unused(alone, done, float(last - first + 1 / self.visible.rate))

    def _report_unused(self, alone: int, fused: int, seconds: float) -> None:
        if alone:
            warn(
                f"{self.visible.path}: {alone} of its {alone + fused} frames are left out, as "
                f"{self.ir.path} does not cover their time"
            )
        spare = (self.ir.duration or 0) - seconds
        if spare > max(_NOTICEABLE_SECONDS, 2 / float(min(self.ir.rate, self.visible.rate))):
            warn(
                f"{self.ir.path}: only {seconds:.1f} s of its {self.ir.duration:.1f} s are fused; "
                f"the rest is missing, or lies outside {self.visible.path}"
            )

    def _no_overlap(self) -> FuselabError:
        return FuselabError(
            f"{self.ir.path}: with an offset of {self._offset:g} s it shares no time with "
            f"{self.visible.path}",
            "give the seconds by which the infrared video began later",
        )
