"""The binary morphology that OpenCV lacks. Masks are boolean planes."""

from functools import cache

import cv2
import numpy as np

from .._core.arrays import Array

# A pixel's neighbours as the bits of one byte, anticlockwise from the east.
_NEIGHBOUR_BITS = np.array([[8, 4, 2], [16, 0, 1], [32, 64, 128]], np.float32)
_EAST, _NORTH, _WEST, _SOUTH = 0, 2, 4, 6


def disk(radius: int) -> Array:
    """The structuring element of the pixels within ``radius`` of its centre."""
    squares = np.arange(-radius, radius + 1) ** 2
    return np.asarray(np.add.outer(squares, squares) <= radius**2, np.uint8)


def majority(mask: Array, size: int) -> Array:
    """The median filter of a mask, for even sizes too. A tie is false, and edges are mirrored."""
    counts = cv2.boxFilter(mask.view(np.uint8), cv2.CV_32S, (size, size), normalize=False)
    return np.asarray(counts > size * size // 2)


def largest_part(mask: Array) -> Array:
    """The 8-connected part of largest area. Of equals, the one that starts first."""
    if not mask.any():
        return mask
    labels = cv2.connectedComponents(mask.view(np.uint8))[1]
    found = labels[mask]
    areas = np.bincount(found)
    return np.asarray(labels == found[np.argmax((areas == areas.max())[found])])


def thin(mask: Array, layers: int) -> Array:
    """Peel ``layers`` of pixels towards the skeleton, one side at a time (Rosenfeld 1975).

    Parts, holes and the ends of lines all survive. The image's edge is not a boundary.
    """
    kept = mask.astype(np.uint8)
    for side in (_NORTH, _SOUTH, _EAST, _WEST) * layers:
        around = cv2.filter2D(kept, -1, _NEIGHBOUR_BITS, borderType=cv2.BORDER_REPLICATE)
        kept &= np.asarray(cv2.LUT(around, _survivors(side)), np.uint8)
    return kept.view(bool)


@cache
def _survivors(side: int) -> Array:
    """For each byte of neighbours, whether the pixel stays when that side is peeled."""
    gap = (np.arange(256) >> np.arange(8)[:, None]) & 1 == 0
    corner, following = gap[1::2], np.roll(gap[::2], -1, axis=0)
    joined_parts = (gap[::2] & ~(corner & following)).sum(0)  # Yokoi's connectivity number
    removable = gap[side] & (joined_parts == 1) & ((~gap).sum(0) > 1)
    return np.asarray(~removable, np.uint8)
