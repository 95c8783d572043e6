"""Painting a stroke, in square blocks, so that only the blocks it touches cost anything."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from .._core.arrays import Array, cast
from .._core.work import for_each
from .._native.stack import cover
from .record import Stroke

BLOCK = 256
Block = tuple[int, int]


def window(block: Block) -> tuple[slice, slice]:
    top, left = block
    return np.s_[top : top + BLOCK, left : left + BLOCK]


def reaches(stroke: Stroke, shape: tuple[int, ...]) -> bool:
    """Whether any of the stroke may lie on an image of that shape."""
    first, last = _bounds(stroke)
    return bool(((last > 0) & (first < shape[:2])).all(axis=1).any())


def _bounds(stroke: Stroke) -> tuple[Array, Array]:
    """Each segment's least and greatest row and column."""
    points = np.array([stroke.points[0], *stroke.points])[:, ::-1]
    ends = points[:-1], points[1:]
    return np.minimum(*ends) - stroke.radius, np.maximum(*ends) + stroke.radius


def blocks_under(stroke: Stroke, shape: tuple[int, ...]) -> set[Block]:
    """The top and left of each block that the stroke may touch."""
    first, last = _bounds(stroke)
    spans = np.hstack([first // BLOCK, last // BLOCK + 1]).clip(0).astype(int)
    touched = np.zeros([-(-length // BLOCK) for length in shape[:2]], bool)
    for top, left, bottom, right in set(map(tuple, spans.tolist())):
        touched[top:bottom, left:right] = True
    return {(top, left) for top, left in (BLOCK * np.argwhere(touched)).tolist()}


def paint(image: Array, source: Array, stroke: Stroke, blocks: Iterable[Block]) -> None:
    """Where the stroke is opaque the source's pixels are copied exactly."""
    for_each(partial(_paint_block, image, source, stroke, np.array(stroke.points, float)), blocks)


def _paint_block(image: Array, source: Array, stroke: Stroke, points: Array, block: Block) -> None:
    below, above = (np.atleast_3d(pixels[window(block)]) for pixels in (image, source))
    shares = np.empty(below.shape[:2])
    cover(points - block[::-1] - 0.5, float(stroke.radius), float(stroke.softness), shares)
    np.copyto(below, above, where=np.repeat(shares[..., None] == 1, below.shape[2], axis=2))
    edge = np.nonzero((shares > 0) & (shares < 1))
    old = below[edge].astype(float)
    below[edge] = cast(old + shares[edge][:, None] * (above[edge] - old), image.dtype)
