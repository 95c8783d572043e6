"""Things that moved too far to follow. Each is taken from the one frame where it is sharpest."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from ..._core.arrays import Array
from ..graph import Pair, outwards

_LARGEST = 0.2  # of the frame; one frame cannot show more than that sharply
_FRINGE = 0.35  # of the threshold: how far a ghost is followed from where it is clear
_MARGIN = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Ghost:
    """The frame that shows a thing, and for others, the mask of where they show it elsewhere."""

    anchor: int
    masks: dict[int, Array]


def find_ghosts(
    mismatches: dict[Pair, Array], threshold: float, sharpness: Callable[[int], Array]
) -> list[Ghost]:
    """From the mismatch along a tree of neighbours in focus, and each frame's map of sharpness."""
    changes = {
        frozenset(pair): cv2.dilate(
            areas_reaching(values > _FRINGE * threshold, values > threshold), _MARGIN
        )
        > 0
        for pair, values in mismatches.items()
    }
    count, labels = cv2.connectedComponents(np.any(list(changes.values()), axis=0).astype(np.uint8))
    regions = [labels == label for label in range(1, count) if np.mean(labels == label) <= _LARGEST]
    frames = sorted({frame for pair in mismatches for frame in pair}) if regions else []
    detail = [[values[region].sum() for region in regions] for values in map(sharpness, frames)]
    ghosts = []
    for number, region in enumerate(regions):
        anchor = frames[int(np.argmax([sums[number] for sums in detail]))]
        masks = {anchor: np.zeros_like(region)}
        for known, frame in outwards(mismatches, anchor):
            masks[frame] = masks[known] | (region & changes[frozenset((known, frame))])
        ghosts.append(Ghost(anchor, {frame: mask for frame, mask in masks.items() if mask.any()}))
    return ghosts


def areas_reaching(areas: Array, seeds: Array) -> Array:
    """The connected parts of ``areas`` that hold a seed."""
    _, labels = cv2.connectedComponents(areas.astype(np.uint8))
    return np.isin(labels, labels[seeds & areas]).astype(np.uint8)
