"""Noticing a band of the subject that fell between two frames' depths of field."""

import numpy as np

from ..._core.arrays import Array
from .focus import Focus

_LONG_STEP = 1.75  # times the change in the steps before and after
_SOFT = 0.6  # of the crispness that the stack reaches elsewhere
_SOFT_SHARE = 0.3  # of the cells that are sharpest beside a step; more of them soft makes it a gap
_LEAST_CELLS = 30  # fewer than this say nothing about a step


class GapFinder:
    """Follows the fine contrast of each cell of 8x8 pixels through the stack."""

    def __init__(self, size: tuple[int, ...]) -> None:
        self._best, self._coarse = np.zeros((2, *size), np.float32)
        self._least = np.full(size, np.inf, np.float32)
        self._best_frame = np.zeros(size, np.int32)
        self._previous: Array | None = None
        self._steps: list[float] = []
        self._positions: list[int] = []

    def add(self, focus: Focus, position: int) -> None:
        if self._previous is not None:
            self._steps.append(float(np.abs(np.log(focus.fine / self._previous)).mean()))
        self._previous = focus.fine
        self._positions.append(position)
        wins = focus.fine > self._best
        np.copyto(self._best_frame, position, where=wins)
        np.copyto(self._coarse, focus.coarse, where=wins)
        np.maximum(self._best, focus.fine, out=self._best)
        np.minimum(self._least, focus.fine, out=self._least)

    def gaps(self) -> list[list[int]]:
        """Each pair of frames where the focus jumps, and much of what it passes stays soft."""
        structured = self._coarse > np.median(self._coarse)
        above_noise = np.sqrt(self._best**2 - self._least**2)
        crispness = above_noise[structured] / self._coarse[structured]
        frames = self._best_frame[structured]
        found = []
        for step in filter(self._is_long_step, range(len(self._steps))):
            pair = sorted(self._positions[step : step + 2])
            theirs = crispness[np.isin(frames, pair)]
            if theirs.size >= _LEAST_CELLS:
                soft = theirs < _SOFT * np.quantile(crispness, 0.75)
                found += [pair] if soft.mean() > _SOFT_SHARE else []
        return found

    def _is_long_step(self, index: int) -> bool:
        if not 0 < index < len(self._steps) - 1:  # softness past either end is no gap
            return False
        before, step, after = self._steps[index - 1 : index + 2]
        return step > _LONG_STEP * max(before, after)
