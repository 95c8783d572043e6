"""A flickering lamp lays bands over each frame, which a match would follow instead of the scene."""

from collections.abc import Iterable

import numpy as np

from ..._core.arrays import Array

_FAINTEST = 0.005  # the standard deviation of the ratio of two frames' rows
_ACROSS = 2.0  # how many times more the two halves of the picture must share of it than not


def band_axis(pairs: Iterable[tuple[Array, Array]]) -> int | None:
    """The axis along which bands run in these pairs of thumbnails, if any do."""
    found = np.array([[_shared(*pair, axis) for axis in (0, 1)] for pair in pairs])
    shared, apart = np.median(found, axis=0).T
    axis = int(shared.argmax())
    return axis if shared[axis] > max(_FAINTEST**2, _ACROSS * apart[axis]) else None


def _shared(first: Array, second: Array, axis: int) -> tuple[float, float]:
    """The variance of the frames' ratio that both halves of each line have, and the rest."""
    if first.shape[axis] < 2:
        return 0.0, 0.0
    halves = (np.array_split(np.atleast_3d(image) ** 2 + 1, 2, axis) for image in (first, second))
    one, other = (
        np.log(a.mean(axis=(axis, 2)) / b.mean(axis=(axis, 2))) / 2
        for a, b in zip(*halves, strict=True)
    )
    apart = float(np.var(one - other)) / 2
    return float(np.var(one) + np.var(other)) / 2 - apart, apart


def without_bands(gray: Array, axis: int | None) -> Array:
    """Each line gets the same light. That changes the scene too, but alike in every frame."""
    if axis is None:
        return gray
    lines = np.sqrt(np.mean(np.square(gray, dtype=np.float32), axis, keepdims=True) + 1)
    return np.asarray(gray * (lines.mean() / lines))
