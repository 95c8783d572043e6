"""From the record of contrast to a depth map: smooth on plain surfaces, and sharp at outlines.

Each frame's contrast is spread within the fused image's outlines, and the peak along Z is found to
a fraction of a frame. Then each pixel takes the depth that most of its surface votes for.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ..._core.arrays import Array
from ..._core.work import ordered_map, spans
from ..._filters.domain_transform import DomainTransform
from ..._filters.pyramid import halved
from .record import ContrastRecord

# Reaches are in the record's pixels, and contrasts are shares of the image's range. All were
# fitted on simulated stacks.
_OWN_WEIGHT = 2.5
_SURROUNDINGS = ((1.0, 10, 0.12), (0.1, 17, 0.6))  # weight, reach and contrast
_RIM_SLACK, _RIM_PENALTY = 0.2, 3
_VOTERS = (25, 0.08)  # reach and contrast
_VOTE_WIDTH = 0.9  # frames
_PEAK_WIDTH = 4  # frames; where focus changes more slowly, neighbouring frames are averaged
_IN_FOCUS = 0.12  # how far the log contrast must rise above its mean; noise alone stays under it
_IN_FOCUS_IN_THE_DARK = 1.0
_BACKGROUND = 0.15  # of the range
_FAINTEST = 50  # times less contrast than the strongest detail; that is the grain of its haze


@dataclass(frozen=True)
class DepthMap:
    """For each pixel, the index of the frame in which it is sharp, and whether any frame is."""

    depth: Array
    in_focus: Array


@dataclass(frozen=True)
class FusedGuide:
    """The fused image, as ``(rows, columns, channels)``, and its contrast, at the record's size."""

    image: Array
    contrast: Array


def estimate_depth(
    record: ContrastRecord, fused: FusedGuide, indices: list[int], size: tuple[int, ...]
) -> DepthMap:
    """``indices`` are the recorded frames' places in the input, and ``size`` is the result's."""
    low, high = np.quantile(fused.image[::2, ::2], [0.005, 0.995]).tolist()
    guide = (fused.image - low) / (high - low or 1)
    groups = spans(len(record), _frames_to_average(record))
    first, rise = _peak_of_contrast(record, groups, guide, np.log(fused.contrast))
    voters = DomainTransform(guide, *_VOTERS)

    def votes(group: int) -> Array:
        distance = np.minimum(np.abs(first - group), 6) / _VOTE_WIDTH
        return np.asarray(np.log(voters(np.exp(-0.5 * distance**2))))

    peak = _peak(ordered_map(votes, range(len(groups))))
    centres = [np.mean(indices[group]) for group in groups]
    depth = np.interp(peak, range(len(groups)), centres).astype(np.float32)
    margin = rise - _least_rise(guide)
    depth, margin = (_enlarged(plane, record.halvings, size) for plane in (depth, margin))
    return DepthMap(np.clip(depth, indices[0], indices[-1]), margin > 0)


def _least_rise(guide: Array) -> Array:
    """In a dark field, grain comes and goes with the haze, so there more is asked of a peak."""
    is_dark_field = guide.shape[2] == 1 and np.median(guide) < _BACKGROUND
    is_background = (guide[..., 0] < _BACKGROUND) & is_dark_field
    return np.where(is_background, _IN_FOCUS_IN_THE_DARK, _IN_FOCUS).astype(np.float32)


def _frames_to_average(record: ContrastRecord) -> int:
    curves = np.array([record.samples[i].ravel() for i in range(len(record))])
    rise = np.ptp(curves, axis=0)
    widths = (curves > curves.max(axis=0) - rise / 3).sum(axis=0)
    return max(1, int(np.median(widths[rise >= np.quantile(rise, 0.9)]) // _PEAK_WIDTH))


def _peak_of_contrast(
    record: ContrastRecord, groups: list[slice], guide: Array, ceiling: Array
) -> tuple[Array, Array]:
    """Where along the groups the contrast peaks, and how far its own rises above the mean."""
    filters = [(weight, DomainTransform(guide, *scales)) for weight, *scales in _SURROUNDINGS]
    total, highest = np.zeros((2, *record.size), np.float32)

    def spread(group: slice) -> tuple[Array, Array]:
        own = sum(record[i] for i in range(group.start, group.stop)) / (group.stop - group.start)
        # What the fused image lacks is no detail, but the rim of a bright object's blur.
        detail = own - _RIM_PENALTY * np.maximum(own - ceiling - _RIM_SLACK, 0)
        wide = sum(weight * smooth(detail) for weight, smooth in filters)
        return cv2.GaussianBlur(own, (0, 0), 1), _OWN_WEIGHT * detail + wide

    def tallied() -> Iterable[Array]:
        for own, score in ordered_map(spread, groups):
            np.add(total, own, out=total)
            np.maximum(highest, own, out=highest)
            yield score

    peak = _peak(tallied())
    is_faint = highest < np.quantile(highest, 0.999) - np.log(_FAINTEST)
    return peak, np.where(is_faint, 0, highest - total / len(groups))


def _peak(scores: Iterable[Array]) -> Array:
    """The top of a parabola through the best score and the two nearest it, found in one pass."""
    window: deque[Array] = deque(maxlen=3)
    for index, score in enumerate(scores):
        window.append(score)
        if index == 0:
            best, place, top = score.copy(), np.zeros_like(score), np.zeros_like(score)
            continue
        place[score > best] = index
        np.maximum(best, score, out=best)
        if index > 1:  # the first three scores also serve a peak at the very first
            before, middle, after = window
            bend = before + after - 2 * middle
            vertex = index - 1 + (before - after) / np.minimum(2 * bend, -1e-9)
            np.copyto(top, vertex, where=place >= (index - 1 if index > 2 else 0))
    if index == 1:
        return place
    return np.asarray(np.clip(top, place - 0.5, place + 0.5).clip(0, index))


def _enlarged(plane: Array, halvings: int, size: tuple[int, ...]) -> Array:
    if halvings > 1:
        plane = _enlarged(plane, halvings - 1, halved(size[:2]))
    return cv2.pyrUp(plane, dstsize=size[1::-1])
