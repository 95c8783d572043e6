"""Where a point of the subject falls on the sensor in each frame."""

from collections.abc import Sequence

import numpy as np

from ..._align.models import project, resized
from ..._core.arrays import Array


class Tracks:
    """From each frame's transform to the reference. Points are given as in the middle frame."""

    def __init__(self, transforms: Sequence[Array]) -> None:
        self._transforms = list(transforms)
        self._from_middle = [
            np.linalg.inv(t) @ transforms[len(transforms) // 2] for t in transforms
        ]

    def __len__(self) -> int:
        return len(self._transforms)

    def among(self, positions: Sequence[int]) -> "Tracks":
        return Tracks([self._transforms[position] for position in positions])

    def reduced(self, factor: int) -> "Tracks":
        """For the means of blocks ``factor`` pixels a side."""
        return Tracks([resized(t, 1 / factor) for t in self._transforms])

    def follow(self, points: Array) -> Array:
        """As ``(frames, points, 2)``."""
        return np.array([project(matrix, points) for matrix in self._from_middle])

    def travel(self, points: Array) -> Array:
        """How far each point gets from end to end of its track."""
        return np.asarray(np.linalg.norm(np.ptp(self.follow(points), axis=0), axis=1))
