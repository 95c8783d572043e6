"""Finding the zeros with which another program filled the corners of a frame that it moved."""

import cv2
import numpy as np

from ..._core.arrays import Array

_NEARLY_ZERO = 2.5  # levels; JPEG does not keep a zero
_MOST_CORNERS = 8  # one rectangle, cut by another
_RIM = 2  # pixels that resampling may have mixed with the padding
_STRAIGHT = 0.005  # of the outline's length, or any small round object would pass for an octagon
_SHORTEST = 0.25  # of the shorter side; a few black pixels in a corner are the scene's
_HARD = 0.6  # of the brightness further in, that a cut leaves right beside it


def find_padding(preview: Array) -> Array | None:
    """Black outside an outline that is straight and cuts hard, as no dark background does."""
    lit = (preview > _NEARLY_ZERO).astype(np.uint8)
    if (lit[0] & lit[-1]).all() and (lit[:, 0] & lit[:, -1]).all():
        return None
    contours, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return None
    hull = cv2.convexHull(np.vstack(contours))
    slack = min(_RIM, _STRAIGHT * cv2.arcLength(hull, closed=True))
    if len(cv2.approxPolyDP(hull, slack, closed=True)) > _MOST_CORNERS:
        return None
    inside = np.zeros_like(lit)
    cv2.fillConvexPoly(inside, hull, (1,))
    # The frame's own border is no cut, so distances are counted from the black alone.
    depth = cv2.distanceTransform(inside, cv2.DIST_C, 3)
    beside, further = (preview[depth == steps] for steps in (_RIM + 1, 2 * _RIM + 2))
    solid = cv2.erode(lit, np.ones((3, 3), np.uint8))  # unlike the specks of a dark background
    if further.size < _SHORTEST * min(lit.shape) or np.mean(solid[depth == _RIM + 1]) < 0.5:
        return None
    return depth <= _RIM if np.median(beside) > _HARD * np.median(further) else None
