"""Stage 2, register: where each frame lies and how it was exposed, from reduced copies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .._align import exposure
from .._align.models import corners, project
from .._core.arrays import Array
from .._core.errors import Advice, FuselabError, warn
from .._core.memory import check_memory
from .._core.work import Progress, no_progress
from .local_motion import LocalMotion
from .local_search import measure_local_motion
from .sensor.marks import SensorMarks
from .settings import StackSettings
from .source import FrameSource
from .survey import Survey, nearest

_MOST_GAIN = 3.0  # a frame darker or brighter than this has lost its detail
_OTHER_POSES = 0.3  # of the frames; fewer are more likely the blurred end of one stack
_SHOW_FLICKER = 6  # frames; in fewer, a specimen's own rise and fall can look like it
_EDGE_SLACK = 0.5  # a pixel reaches this far past its centre


@dataclass(frozen=True)
class Registration:
    """How a stack's frames lie on its reference frame.

    Attributes:
        transforms: For each frame, from its pixels to the reference's; the identity if left out.
        gains: For each frame, what each channel is multiplied by.
        left_out: The index of each frame that is not used, and the reason.
        crop: The rows and columns of the reference that the result covers.
        marks: The dust, hot pixels and labels that stay on the sensor.
        local: What moves besides, if anything does.
    """

    transforms: tuple[Array, ...]
    gains: tuple[Array, ...]
    reference: int
    left_out: Mapping[int, str]
    crop: tuple[slice, slice]
    marks: SensorMarks = field(default_factory=SensorMarks)
    local: LocalMotion | None = None

    @property
    def kept(self) -> list[int]:
        return [index for index in range(len(self.transforms)) if index not in self.left_out]

    def for_another_channel(self) -> Self:
        return replace(self, gains=tuple(map(np.ones_like, self.gains)), marks=SensorMarks())


def register(
    source: FrameSource,
    settings: StackSettings,
    progress: Progress = no_progress,
    on_poses: Callable[[list[list[int]]], None] | None = None,
) -> Registration:
    """Measure each frame's motion and exposure. Warns of each frame that it leaves out.

    If the frames turn out to be several stacks, ``on_poses`` is first given each one's indices.
    """
    source = source.leader or source
    check_memory(source.least_memory, source.name)
    count, reference = len(source), settings.reference
    survey = Survey(source, settings, progress)
    left_out = {i: "does not match its neighbours" for i in range(count) if i not in survey.placed}
    if on_poses and (poses := _poses(survey)):
        on_poses(poses)
    if settings.matches_exposure and not survey.subject.is_specimen:
        dark = _too_dark(survey.placed, survey.thumbnails, reference)
        left_out |= dict.fromkeys(dark, "is far darker than the other frames")
    for index, reason in left_out.items():
        warn(f"{source.frames[index].name}: {reason}, so it is left out")

    kept = [index for index in range(count) if index not in left_out]
    if reference is None:
        reference = nearest(kept, count // 2)
    transforms = survey.transforms(kept, reference)
    gains = _gains(source, settings, survey, transforms, reference)
    local = None
    if extent := survey.local_motion(gains):
        local = measure_local_motion(source, transforms, gains, reference, progress, extent)
    unchanged = np.ones(source.shape[2:] or 1)
    return Registration(
        transforms=tuple(transforms.get(index, np.eye(3)) for index in range(count)),
        gains=tuple(gains.get(index, unchanged) for index in range(count)),
        reference=int(reference),
        left_out=left_out,
        crop=_common_area(source, list(transforms.values()) if settings.crop else []),
        marks=SensorMarks() if survey.subject.is_specimen else survey.sensor.find(transforms),
        local=local,
    )


def _gains(
    source: FrameSource,
    settings: StackSettings,
    survey: Survey,
    transforms: dict[int, Array],
    reference: int,
) -> dict[int, Array]:
    """Unless the user insists, only flicker is evened out, and never a specimen's own light."""
    insists = bool(settings.match_exposure)
    subject = survey.subject
    can_tell = subject.persists and (len(transforms) >= _SHOW_FLICKER or not subject.is_specimen)
    if not settings.matches_exposure or not (insists or can_tell):
        return {}
    keep_trends = (subject.is_specimen or source.is_deep_gray) and not insists
    longest = max(source.shape[:2])
    return exposure.match_gains(
        survey.thumbnails, transforms, reference, longest, keep_trends=keep_trends
    )


def _poses(survey: Survey) -> list[list[int]]:
    """The stacks that the frames make, if much of what is left out makes stacks of its own."""
    others = [run for run in survey.runs if len(run) > 1 and run[0] not in survey.placed]
    if sum(map(len, others)) < _OTHER_POSES * sum(map(len, survey.runs)) or not others:
        return []
    starts = sorted(run[0] for run in (survey.placed, *others))
    ends = [*starts[1:], survey.runs[-1][-1] + 1]
    return [list(range(start, end)) for start, end in zip([0, *starts[1:]], ends, strict=True)]


def _too_dark(placed: list[int], thumbnails: dict[int, Array], reference: int | None) -> list[int]:
    """The frames that no gain can save, unless that would leave fewer than two."""
    brightness = {index: thumbnails[index][0].mean() for index in placed}
    usual = np.quantile(list(brightness.values()), 0.5, method="higher")
    dark = [i for i in placed if brightness[i] * _MOST_GAIN < usual and i != reference]
    return dark if len(placed) - len(dark) >= 2 else []


def _common_area(source: FrameSource, transforms: list[Array]) -> tuple[slice, slice]:
    """The upright rectangle inside every frame's outline."""
    outline = corners(source.shape)
    outlines = np.array([outline, *(project(transform, outline) for transform in transforms)])
    x, y = outlines[..., 0], outlines[..., 1]
    left, top = (int(np.ceil(side.max() - _EDGE_SLACK)) for side in (x[:, [0, 3]], y[:, :2]))
    right, bottom = (int(side.min() + _EDGE_SLACK) + 1 for side in (x[:, 1:3], y[:, 2:]))
    if left >= right or top >= bottom:
        raise FuselabError(
            f"{source.frames[0].name}: the stack drifts so far that no area is in every frame",
            Advice("use {crop}", crop=False),
        )
    return slice(top, bottom), slice(left, right)
