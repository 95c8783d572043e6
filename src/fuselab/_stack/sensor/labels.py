"""Labels that are burnt into every frame, such as a date or a scale bar."""

import cv2
import numpy as np

from ..._core.arrays import Array
from .marks import Box
from .tracks import Tracks

_LEAST_STEP = 0.35  # of white, across two pixels; dust is fainter or softer
_MOST_CHANGE = 0.35  # of that step, from frame to frame
_LEAST_TRAVEL = 2.0  # pixels across the edge
_LEAST_PIXELS = 30
_GAP = 8  # pixels, twice which joins the letters of a line
_MARGIN = 5
_MOST_AREA = 0.1  # of the frame


def find_labels(grays: list[Array], tracks: Tracks) -> list[Box]:
    """Boxes around hard edges that neither move with the subject nor go out of focus."""
    middle = grays[len(grays) // 2]
    steps = (cv2.Sobel(middle, -1, dx, 1 - dx, ksize=1) for dx in (1, 0))
    y, x = np.nonzero(cv2.magnitude(*steps)[1:-1, 1:-1] > _LEAST_STEP)
    y, x = y + 1, x + 1
    edges = np.array([[g[y, x + 1] - g[y, x - 1], g[y + 1, x] - g[y - 1, x]] for g in grays])
    usual = edges[len(grays) // 2]
    strength = np.linalg.norm(usual, axis=0)
    steady = np.linalg.norm(edges - usual, axis=1).max(axis=0) < _MOST_CHANGE * strength
    x, y, normals = x[steady], y[steady], (usual / strength).T[steady]
    across = (tracks.follow(np.column_stack([x, y]).astype(float)) * normals).sum(axis=2)
    crossed = np.ptp(across, axis=0) > _LEAST_TRAVEL
    if crossed.sum() < _LEAST_PIXELS:
        return []
    marked = np.zeros(middle.shape, np.uint8)
    marked[y, x] = 1
    _, regions = cv2.connectedComponents(cv2.dilate(marked, np.ones((2 * _GAP + 1,) * 2)))
    owners = regions[y, x]
    boxes = []
    for region in np.flatnonzero(np.bincount(owners[crossed]) >= _LEAST_PIXELS):
        xs, ys = x[owners == region], y[owners == region]
        if np.ptp(xs) * np.ptp(ys) < _MOST_AREA * middle.size:
            left, top = (max(int(values.min()) - _MARGIN, 0) for values in (xs, ys))
            boxes.append((left, top, int(xs.max()) + _MARGIN + 1, int(ys.max()) + _MARGIN + 1))
    return boxes
