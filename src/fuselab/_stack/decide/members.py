"""Which frames make the stack, which of them is the reference, and which would only do harm."""

from collections.abc import Iterator

import numpy as np

from ..._align.graph import group_of, groups
from ..._align.pair import likeness
from ..._core.arrays import Array
from ..._core.errors import Advice, FuselabError
from ..measure.evidence import Evidence
from .light import ODD_EXPOSURE
from .placed import BRACKETED, Placed
from .poses import common_area, nearest
from .subject import ALIKE, tiny_thumbnail

UNMATCHED = "does not match its neighbours"
OTHER_EXPOSURE = "repeats another frame's focus at another exposure"
_MOST_GAIN = 3.0  # a frame that is darker than this has lost its detail
_MOST_NOISE = 2.5  # times the usual
_OTHER_STACKS = 0.3  # of the frames; fewer are more likely the blurred end of one stack
_MOSTLY, _MUCH = 0.5, 0.1  # of the picture
_SHARPER = 0.5  # in log contrast
_TONE = 0.3  # what a tone curve can add to that


def strangers(evidence: Evidence, wanted: int | None) -> tuple[list[int], tuple[list[int], ...]]:
    """The frames that belong with neither the ``wanted`` one nor the most, and the stacks.

    A frame that is too blurred or plain to be matched belongs if it looks like its neighbour.
    """
    found = groups(len(evidence), evidence.edges())
    main = next(group for group in found if wanted is None or wanted in group)
    if len(main) == 1 and wanted is None:
        main = [len(evidence) // 2]
    kept = set(main)
    for index in sorted(set(range(len(evidence))) - kept, key=lambda i: abs(nearest(main, i) - i)):
        if _look_alike(evidence, index, nearest(sorted(kept), index)):
            kept.add(index)
    if len(kept) == 1:
        raise FuselabError(
            f"{evidence.names[main[0]]}: no other frame shows the same scene, so they are no stack",
            "give the frames of one stack",
            Advice("use {align} to fuse them as they are", align="none"),
        )
    others = [group for group in found if len(group) > 1 and not kept.intersection(group)]
    several = others and sum(map(len, others)) >= _OTHER_STACKS * len(evidence)
    stacks = _runs([sorted(kept), *others], len(evidence)) if several else ()
    return [index for index in range(len(evidence)) if index not in kept], stacks


def _look_alike(evidence: Evidence, first: int, second: int) -> bool:
    thumbnails = [tiny_thumbnail(evidence, index) for index in (first, second)]
    is_plain = min(picture.std() for picture in thumbnails) < 1 + evidence.noise / 4
    return is_plain or likeness(thumbnails[0], thumbnails[1], np.eye(3)) > ALIKE


def _runs(found: list[list[int]], count: int) -> tuple[list[int], ...]:
    """Each stack takes the frames up to the next one's first."""
    starts = [0, *sorted(group[0] for group in found)[1:]]
    return tuple(list(range(a, b)) for a, b in zip(starts, [*starts[1:], count], strict=True))


def too_dark(evidence: Evidence, frames: list[int]) -> list[int]:
    usual = np.quantile(evidence.brightness[frames], 0.5, method="higher")
    return [index for index in frames if evidence.brightness[index] * _MOST_GAIN < usual]


def usually_exposed(evidence: Evidence, frames: list[int]) -> list[int]:
    """Those that can be the reference. Of a bracket, they are the middle exposures."""
    brightness = np.log(evidence.brightness[frames] + 1)
    off = np.abs(brightness - np.quantile(brightness, 0.5, method="higher"))
    return [index for index, by in zip(frames, off, strict=True) if by < ODD_EXPOSURE]


def harmful(placed: Placed) -> Iterator[tuple[int, str]]:
    """Frames that are mostly something else, or that do harm and are the sharpest nowhere."""
    spare, evidence = _Spare(placed), placed.evidence
    if any((pose != np.eye(3)).any() for pose in placed.transforms.values()):
        matched = group_of(placed.reference, len(evidence), evidence.edges())
        yield from ((index, UNMATCHED) for index in placed.frames if index not in matched)
    if not placed.can_compare:
        return
    for index, mask in placed.hidden.items():
        if mask.mean() > _MOSTLY:
            yield index, UNMATCHED
        elif mask.mean() > _MUCH and spare.take(index):
            yield index, "shows something that the other frames do not"
    for index in _bracketed(placed):
        if spare.take(index):
            yield index, OTHER_EXPOSURE
    for index, floor in _grainy(placed).items():
        if spare.take(index, floor):
            yield index, "is far noisier than the other frames"
    if (narrowest := _narrowest(placed)) is not None and spare.is_sharp_all_over(narrowest):
        yield narrowest, "is a cropped stack of the other frames, such as a camera makes"


def _bracketed(placed: Placed) -> list[int]:
    """The frames of another exposure whose focus a frame of the usual exposure has too.

    A camera's tone curve is no gain, so their tones would never quite match.
    """
    usual = [index for index in placed.frames if 1 / BRACKETED < placed.gain(index) < BRACKETED]
    if not 2 <= len(usual) < len(placed.frames):
        return []
    evidence = placed.evidence

    def novelty(index: int) -> float:
        """How much it has that the one usual frame which is most like it lacks."""
        theirs = np.maximum(
            evidence.sharpness[[i for i in usual if i != index]], evidence.grain[index]
        )
        more = evidence.sharpness[index] - theirs
        steeper = np.median(more, axis=(1, 2), keepdims=True).clip(0, _TONE)
        return float(np.maximum(more - steeper - _TONE, 0).mean(axis=(1, 2)).min())

    least = max(
        float(np.median(list(map(novelty, usual[:: -(-len(usual) // 16)])))) / 2, _TONE / 30
    )
    return [index for index in placed.frames if index not in usual and novelty(index) < least]


def _grainy(placed: Placed) -> dict[int, float]:
    """The sharpness of each noisy frame's grain, which would pass for detail.

    A fine texture in focus is taken for noise too, but then no other frame has more detail.
    """
    frames, grain, sharpness = placed.frames, placed.evidence.grain, placed.evidence.sharpness
    odd = [i for i in frames if grain[i] > np.median(grain[frames]) + np.log(_MOST_NOISE**2)]
    floors = {index: float(np.quantile(sharpness[index], 0.25)) for index in odd}
    best = sharpness[[index for index in frames if index not in odd]].max(axis=0)
    return {i: floor for i, floor in floors.items() if np.mean(best > floor + _SHARPER) > _MUCH}


def _narrowest(placed: Placed) -> int | None:
    """The frame that alone costs much of the area that all the frames cover."""

    def area(poses: dict[int, Array]) -> int:
        rows, columns = common_area(placed.evidence.shape, poses)
        return int((rows.stop - rows.start) * (columns.stop - columns.start))

    poses = dict(placed.transforms)
    index = min(poses, key=lambda index: np.linalg.det(poses[index]))
    rest = area({other: pose for other, pose in poses.items() if other != index})
    return index if len(poses) > 2 and area(poses) < (1 - _MUCH / 2) * rest else None


class _Spare:
    """Tells which frames the stack can do without, as one after another goes."""

    def __init__(self, placed: Placed) -> None:
        self._placed, self._left = placed, placed.frames

    def take(self, index: int, floor: float = -np.inf) -> bool:
        """Sharpness up to ``floor`` is only grain."""
        if index not in self._left or len(self._left) < 3:
            return False
        own, others = self._against_the_others(index)
        sharpest = (
            own > np.maximum(others, max(floor, self._placed.evidence.grain[index])) + _SHARPER
        )
        if (hidden := self._placed.hidden.get(index)) is not None:
            rows, columns = (
                np.arange(n) * m // n for n, m in zip(own.shape, hidden.shape, strict=True)
            )
            sharpest &= ~hidden[np.ix_(rows, columns)]
        if is_spare := sharpest.mean() < _MUCH:
            self._left.remove(index)
        return bool(is_spare)

    def is_sharp_all_over(self, index: int) -> bool:
        """Whether it lacks far less of the stack's detail than any frame that has one focus."""
        sharpness = self._placed.evidence.sharpness
        best = self._against_the_others(index)[1]
        lacks = {i: np.maximum(best - sharpness[i], 0).mean() for i in {*self._left, index}}
        return bool(lacks.pop(index) < min(lacks.values()))

    def _against_the_others(self, index: int) -> tuple[Array, Array]:
        sharpness = self._placed.evidence.sharpness
        return sharpness[index], sharpness[[i for i in self._left if i != index]].max(axis=0)
