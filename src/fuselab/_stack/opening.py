"""Stage 1, open: from arrays, files or folders to the chosen frames, none of them decoded yet."""

from dataclasses import dataclass, replace
from numbers import Integral

from .._core.errors import Advice, FuselabError
from .._io.calibration import Calibration
from .._io.frame import Recording
from .._io.inputs import FramesLike, open_inputs
from .orientation import oriented_alike
from .settings import StackSettings
from .source import FrameSource


@dataclass(frozen=True)
class Hyperstack:
    """A stack for each chosen time point and channel. Photos make just one."""

    time_points: list[list[FrameSource]]
    calibration: Calibration

    @property
    def first(self) -> FrameSource:
        return self.time_points[0][0]

    @property
    def counts(self) -> dict[str, int]:
        """The lengths of the axes that fusing along Z leaves."""
        return {"T": len(self.time_points), "C": len(self.time_points[0])}


def open_source(frames: FramesLike, settings: StackSettings) -> FrameSource:
    """The one stack that the settings choose."""
    hyperstack = open_hyperstack(frames, settings)
    for axis, setting in {"C": "channel", "T": "time"}.items():
        if (count := hyperstack.counts[axis]) > 1:
            raise FuselabError(
                f"{hyperstack.first.name}: has {count} values of {setting}, which are fused apart",
                Advice(f"choose one with {{{setting}}}, from 0 to {count - 1}"),
            )
    return hyperstack.first


def open_hyperstack(frames: FramesLike, settings: StackSettings) -> Hyperstack:
    """Every stack that the settings choose. A time point's channels share one leader."""
    settings.check()
    recording = open_inputs(frames, as_stored=settings.as_stored)
    name = str(recording.files[0]) if recording.files else "the stack"
    times = _chosen(settings.time, recording.times, "time point", name)
    channels = _chosen(settings.channel, recording.channels, "channel", name)
    leading = _chosen(settings.guide_channel, recording.channels, "channel", name)[0]
    settings.chosen_method.check_size(recording.first.shape, name)
    slices = _selected(recording, settings, name)
    _chosen(settings.reference, len(slices), "frame", name)
    reference = len(slices) // 2 if settings.reference is None else settings.reference

    file_step = recording.calibration.z_step

    def source(time: int, channel: int, leader: FrameSource | None) -> FrameSource:
        return FrameSource(
            oriented_alike([recording.stacks[time][channel][z] for z in slices], reference),
            settings.data_range,
            files=recording.files,
            leader=leader,
            guide=None if settings.guide_channel is None else leader,
            z_step=settings.z_step or (file_step and file_step * abs(slices.step)),
        )

    def time_point(time: int) -> list[FrameSource]:
        leader = source(time, leading, None)
        return [leader if c == leading else source(time, c, leader) for c in channels]

    names = recording.calibration.channel_names
    chosen_names = tuple(name for c, name in enumerate(names) if c in channels)
    calibration = replace(recording.calibration, channel_names=chosen_names)
    return Hyperstack([time_point(time) for time in times], calibration)


def _chosen(index: int | None, count: int, kind: str, name: str) -> range:
    if index is None:
        return range(count)
    if not isinstance(index, Integral) or index not in range(count):
        raise FuselabError(f"{name}: there is no {kind} {index}", f"choose 0 to {count - 1}")
    return range(index, index + 1)


def _selected(recording: Recording, settings: StackSettings, name: str) -> range:
    available = len(recording.stacks[0][0])
    if available == 1 and recording.count > 1:
        raise FuselabError(
            f"{name}: has {recording.channels} channel(s) and {recording.times} time "
            "point(s) but one Z slice",
            "if those are focus steps, relabel them as slices (in ImageJ: Image > Properties)",
        )
    selected = range(available)[slice(*settings.select)]
    if len(selected) < 2 <= available:
        raise FuselabError(
            f"{name}: the frame range leaves {len(selected)} of {available} frames; "
            "a stack needs two or more"
        )
    return selected
