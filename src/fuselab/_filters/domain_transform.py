"""Smoothing that stops at a guide's edges, in a time that does not depend on its reach.

E. S. L. Gastal and M. M. Oliveira, "Domain transform for edge-aware image and video processing",
ACM Transactions on Graphics 30 (2011), doi:10.1145/2010324.1964964.
"""

import numpy as np

from .._core.arrays import Array
from .._native.filters import smooth

_ROUNDS = (0.89, 0.45)  # each round's share of the sigma; the second hides the first one's streaks


class DomainTransform:
    """The recursive filter for one guide of ``(rows, columns, channels)``.

    A change of ``contrast`` in the guide separates pixels as much as ``reach`` pixels do.
    """

    def __init__(self, guide: Array, reach: float, contrast: float) -> None:
        guide = np.ascontiguousarray(guide, np.float32)
        changes = [
            np.abs(np.diff(guide, axis=axis, prepend=guide.take([0], axis))).mean(axis=2)
            for axis in (1, 0)
        ]
        self._feedback = [
            [np.exp(-(2**0.5) / share * (1 / reach + change / contrast)) for change in changes]
            for share in _ROUNDS
        ]

    def __call__(self, plane: Array) -> Array:
        values = np.array(plane, np.float32, order="C")
        for across, down in self._feedback:
            smooth(values, across, down)
        return values
