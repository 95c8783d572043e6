"""Stage 2, register: where each frame lies and how it was exposed, from reduced copies."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from .._align import chain, exposure, pair
from .._align.models import corners, project, rescaled
from .._core.arrays import Array, size_text
from .._core.errors import Advice, FuselabError, warn
from .._core.work import Progress, no_progress, ordered_map, reporting
from .settings import StackSettings
from .source import FrameSource

_PREVIEW = 700  # the least size of the longer side at which motion is measured
_MOST_GAIN = 3.0  # a frame darker or brighter than this has lost its detail
_OTHER_POSES = 0.3  # of the frames; fewer are more likely the blurred end of one stack
_EDGE_SLACK = 0.5  # a pixel reaches this far past its centre


@dataclass(frozen=True)
class Registration:
    """How a stack's frames lie on its reference frame.

    Attributes:
        transforms: For each frame, from its pixels to the reference's; the identity if left out.
        gains: For each frame, what each channel is multiplied by.
        left_out: The index of each frame that is not used, and the reason.
        crop: The rows and columns of the reference that the result covers.
    """

    transforms: tuple[Array, ...]
    gains: tuple[Array, ...]
    reference: int
    left_out: Mapping[int, str]
    crop: tuple[slice, slice]

    @property
    def kept(self) -> list[int]:
        return [index for index in range(len(self.transforms)) if index not in self.left_out]

    def without_gains(self) -> Self:
        return replace(self, gains=tuple(map(np.ones_like, self.gains)))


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
    count, reference = len(source), settings.reference
    survey = _Survey(source, settings, progress)
    left_out = {i: "does not match its neighbours" for i in range(count) if i not in survey.placed}
    if on_poses and (poses := _poses(survey)):
        on_poses(poses)
    if settings.matches_exposure:
        dark = _too_dark(survey.placed, survey.thumbnails, reference)
        left_out |= dict.fromkeys(dark, "is far darker than the other frames")
    for index, reason in left_out.items():
        warn(f"{source.frames[index].name}: {reason}, so it is left out")

    kept = [index for index in range(count) if index not in left_out]
    if reference is None:
        reference = min(kept, key=lambda index: abs(index - count // 2))
    transforms = survey.transforms(kept, reference)
    gains = {}
    if settings.matches_exposure:
        longest = max(source.shape[:2])
        gains = exposure.match_gains(survey.thumbnails, transforms, reference, longest)
    unchanged = np.ones(source.shape[2:] or 1)
    return Registration(
        transforms=tuple(transforms.get(index, np.eye(3)) for index in range(count)),
        gains=tuple(gains.get(index, unchanged) for index in range(count)),
        reference=int(reference),
        left_out=left_out,
        crop=_common_area(source, list(transforms.values()) if settings.crop else []),
    )


class _Survey:
    """One pass over reduced frames, which links neighbours and keeps a thumbnail of each.

    Attributes:
        placed: The frames that the links join; all of them if there are no links.
        runs: The frames, split wherever one does not match the next.
    """

    def __init__(self, source: FrameSource, settings: StackSettings, progress: Progress) -> None:
        self._source, self._settings, self._white = source, settings, source.white
        self._factor = source.preview_factor(_PREVIEW)
        self._size = tuple(length // self._factor for length in source.shape[:2])
        self._aligns = settings.align != "none" and pair.can_measure(self._size)
        if not self._aligns and settings.align not in ("none", "auto"):
            warn(
                f"{source.name}: at {size_text(source.shape)}, is too narrow to align, so it is not"
            )
        self.runs: list[list[int]] = []
        self._edges: list[chain.Edge] = []
        self.thumbnails: dict[int, Array] = {}
        self.placed = list(range(len(source)))

        pyramids = reporting(
            ordered_map(self._look, self.placed), "Aligning", len(source), progress
        )
        if self._aligns:
            self._join(list(ordered_map(lambda both: pair.link(*both), pairwise(pyramids))))
        elif settings.matches_exposure:
            list(pyramids)

    def transforms(self, indices: list[int], reference: int) -> dict[int, Array]:
        if not self._edges:
            return {index: np.eye(3) for index in indices}
        reduced = chain.place(self._edges, reference, self._settings.align, self._size)
        block_centre = (self._factor - 1) / 2
        return {i: _tidy(rescaled(reduced[i], self._factor, block_centre)) for i in indices}

    def _look(self, index: int) -> list[Array]:
        preview = self._source.preview(index, _PREVIEW)
        if self._settings.matches_exposure:
            self.thumbnails[index] = exposure.thumbnail(preview, self._white)
        return pair.gray_pyramid(preview) if self._aligns else []

    def _join(self, links: list[pair.Link | None]) -> None:
        def bridge(first: int, second: int) -> pair.Link | None:
            return pair.link(self._look(first), self._look(second))

        reference = self._settings.reference
        self._edges, joined, self.runs = chain.connect(links, reference, bridge, max(self._size))
        if self._edges:
            self.placed = joined
        else:
            frame = self._source.frames[len(self._source) // 2 if reference is None else reference]
            warn(f"{frame.name}: no other frame has detail that matches it, so none was aligned")


def _poses(survey: _Survey) -> list[list[int]]:
    """The stacks that the frames make, if much of what is left out makes stacks of its own."""
    others = [run for run in survey.runs if len(run) > 1 and run[0] not in survey.placed]
    if sum(map(len, others)) < _OTHER_POSES * sum(map(len, survey.runs)) or not others:
        return []
    starts = sorted(run[0] for run in (survey.placed, *others))
    ends = [*starts[1:], survey.runs[-1][-1] + 1]
    return [list(range(start, end)) for start, end in zip([0, *starts[1:]], ends, strict=True)]


def _tidy(transform: Array) -> Array:
    return (
        np.eye(3) if np.allclose(transform, np.eye(3), atol=1e-12) else transform / transform[2, 2]
    )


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
