"""Things that moved too far to follow. Each is taken from the one frame where it is sharpest."""

from dataclasses import dataclass

import cv2
import numpy as np

from ..._core.arrays import Array

_LEAST, _MOST = 14, 30  # the levels of mismatch that can be asked of a ghost
_AMID_MOTION = 40
_LARGEST = 0.2  # of the frame; one frame cannot show more than that sharply
_ODD = 2.5  # times the worst mismatch of a usual step
_FRINGE = 0.35  # of that threshold: how far a ghost is followed from where it is clear
_MARGIN = np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class Ghost:
    """The frame that shows a thing, and for others, the mask of where they show it elsewhere."""

    anchor: int
    masks: dict[int, Array]


def ghost_threshold(worst_mismatches: list[float]) -> float:
    """Wide focus steps leave some mismatch at every outline, and a ghost must stand above that."""
    return float(np.clip(_ODD * np.median(worst_mismatches), _LEAST, _MOST))


def find_ghosts(
    indices: list[int], mismatches: list[Array], sharpness: list[Array], *, all_over: bool
) -> list[Ghost]:
    """From each frame's map of sharpness, and its map of mismatch with the next frame.

    Where things move ``all_over``, they also uncover slivers of each other, which are no ghosts.
    """
    worst = [float(values.max()) for values in mismatches]
    threshold = _AMID_MOTION if all_over else ghost_threshold(worst)
    changes = [
        cv2.dilate(areas_reaching(values > _FRINGE * threshold, values > threshold), _MARGIN) > 0
        for values in mismatches
    ]
    count, labels = cv2.connectedComponents(np.any(changes, axis=0).astype(np.uint8))
    ghosts = []
    for label in range(1, count):
        region = labels == label
        if region.mean() > _LARGEST:
            continue
        anchor = int(np.argmax([values[region].sum() for values in sharpness]))
        masks = {}
        for order in (range(anchor + 1, len(indices)), range(anchor - 1, -1, -1)):
            changed = np.zeros_like(region)
            for position in order:
                changed = changed | (region & changes[position - (position > anchor)])
                if changed.any():
                    masks[indices[position]] = changed
        ghosts.append(Ghost(indices[anchor], masks))
    return ghosts


def areas_reaching(areas: Array, seeds: Array) -> Array:
    """The connected parts of ``areas`` that hold a seed."""
    _, labels = cv2.connectedComponents(areas.astype(np.uint8))
    return np.isin(labels, labels[seeds & areas]).astype(np.uint8)
