"""What one frame shows and the others do not, such as a finger or a fly."""

import cv2
import numpy as np

from ..._align.mismatch import CELL, GLARES, View, areas_reaching
from ..._core.arrays import Array
from ..._core.work import ordered_map
from .placed import Placed, enlarged

_PLAINLY = 10.0  # the least mismatch that can be an intruder
_ODD = 2.5  # times the worst mismatch of a usual pair, and times that of the two witnesses
_FRINGE = 0.25  # of the threshold: how far an intruder is followed from where it is plain
_BALANCED = 0.6  # of the light that moves, how much may be gained or lost
_SHARPER = 1.2
_MARGIN = np.ones((3, 3), np.uint8)


def usual_worst(placed: Placed) -> float:
    """Wide focus steps and glints leave some mismatch in every pair, which is no news."""
    worst = ordered_map(lambda pair: np.nan_to_num(placed.mismatch(*pair)).max(), placed.tree)
    return float(np.quantile(list(worst), 0.4, method="lower"))


def mask_intruders(placed: Placed) -> Placed:
    """Where a frame differs from its two nearest in focus, though they agree with each other."""
    if len(placed.frames) < 3:
        return placed
    threshold = max(_PLAINLY, _ODD * usual_worst(placed))

    def hidden(index: int) -> Array | None:
        first, second = placed.nearest_in_focus(index)[:2]
        if not (placed.mismatch(index, first) > threshold).any():
            return None
        own = np.minimum(placed.mismatch(index, first), placed.mismatch(index, second))
        alone = own > _ODD * placed.mismatch(first, second)
        mask = areas_reaching(alone & (own > _FRINGE * threshold), alone & (own > threshold))
        count, labels = cv2.connectedComponents(_whole(mask).view(np.uint8))
        areas = [labels == label for label in range(1, count)]
        foreign = [
            area
            for area in areas
            if not comes_into_focus(placed.view(index), placed.view(first), area)
        ]
        return np.any(foreign, axis=0) if foreign else None

    order = [placed.reference, *(frame for _, frame in placed.tree)]
    found = zip(order, ordered_map(hidden, order), strict=True)
    masks = {i: mask | placed.hidden.get(i, False) for i, mask in found if mask is not None}
    return placed.corrected(hidden={**placed.hidden, **masks}) if masks else placed


def comes_into_focus(view: View, other: View, area: Array) -> bool:
    """Frames on both sides of a thing's focus agree too. But its light is only spread in them."""
    own, theirs = (np.atleast_3d(each.smooth) for each in (view, other))
    within = enlarged(area, CELL, own.shape[:2]) > 0.5
    # The blur of a clipped glint gains light, and glares where nothing around it does.
    glaring = theirs.max(axis=2) > GLARES
    rim = within & (cv2.erode(within.view(np.uint8), _MARGIN) == 0)
    if glaring[within].any() and not glaring[rim].any() and (own < theirs)[glaring & within].any():
        return True
    change = (own**2 - theirs**2)[within]
    is_balanced = (np.abs(change.sum(axis=0)) < _BALANCED * np.abs(change).sum(axis=0) + 1).all()
    sharp, soft = (np.square(cv2.Laplacian(image, -1)[within]).sum() for image in (own, theirs))
    return bool(is_balanced and sharp > _SHARPER * soft)


def _whole(mask: Array) -> Array:
    """With its soft rim, and the places inside it that happen to have the scene's colour."""
    grown = cv2.dilate(mask, _MARGIN)
    outlines, _ = cv2.findContours(grown, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return np.asarray(cv2.drawContours(grown, outlines, -1, (1,), cv2.FILLED) > 0)
