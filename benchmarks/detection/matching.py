"""Which marked objects a detector found, and how sure it was.

Classes are ignored: label files and detectors name and number them differently.
"""

from collections.abc import Sequence

import numpy as np

from fuselab._core.arrays import Array
from fuselab._score.labels import Target

OVERLAP = 0.5


def iou(first: Target, second: Target) -> float:
    """Of the upright boxes around the two outlines."""
    lows = np.array([target.outline.min(axis=0) for target in (first, second)])
    highs = np.array([target.outline.max(axis=0) for target in (first, second)])
    shared = np.maximum(highs.min(axis=0) - lows.max(axis=0), 0).prod()
    return float(shared and shared / ((highs - lows).prod(axis=1).sum() - shared))


def merge(detections: Sequence[Target], least: float) -> list[Target]:
    """The confident detections, with the surest one standing for each object."""
    kept: list[Target] = []
    for target in _surest_first(detections):
        if target.confidence >= least and _nearest(target, kept) is None:
            kept.append(target)
    return kept


def confidences(objects: Sequence[Target], detections: Sequence[Target]) -> Array:
    """For each object, 0 if missed. As in COCO, the surest detection chooses first, and once."""
    unmatched, found = list(objects), {}
    for detection in _surest_first(detections):
        if (nearest := _nearest(detection, unmatched)) is not None:
            unmatched.remove(nearest)
            found[nearest] = detection.confidence
    return np.array([found.get(target, 0.0) for target in objects])


def _surest_first(detections: Sequence[Target]) -> list[Target]:
    return sorted(detections, key=lambda target: target.confidence, reverse=True)


def _nearest(target: Target, others: Sequence[Target]) -> Target | None:
    overlaps = {other: iou(target, other) for other in others}
    close = [other for other in overlaps if overlaps[other] >= OVERLAP]
    return max(close, key=overlaps.__getitem__, default=None)
