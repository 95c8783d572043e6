"""The running blend: each frame is mixed in, band by band, and can then be forgotten."""

from functools import partial

import numpy as np

from ..._core.arrays import Array
from ..._filters.planes import in_bands


class RunningBlend:
    """Weighted means over the frames so far. Its size does not depend on their number.

    Attributes:
        levels: Level 0 is the mean of the frames themselves, whose finest band is taken at the end.
            The others are means of Laplacian bands, and the last is one of the Gaussian top.
        lowest, highest: Each pixel's extremes over the frames.
        noise_left: For levels 0 and 1, at half size: the share of one frame's noise variance.
        best_focus: From level 1 up: the highest focus of any frame.
        worst_focus: At quarter size: the lowest.
    """

    def __init__(self, gaussians: list[Array], powers: list[int]) -> None:
        self._powers = powers
        self.levels: list[Array] = [np.zeros(level.shape, np.float32) for level in gaussians]
        self.lowest, self.highest = gaussians[0].copy(), gaussians[0].copy()
        sizes = [level.shape[1:] for level in gaussians[1:]]
        self.best_focus = [np.zeros(size, np.float32) for size in sizes]
        self.worst_focus = np.full(sizes[1], np.inf, np.float32)
        self._totals = [np.zeros(size, np.float32) for size in [sizes[0], *sizes]]
        self.noise_left = [np.zeros(sizes[0], np.float32) for _ in range(2)]

    def add(self, gaussians: list[Array], focus: list[Array]) -> None:
        """Mix in a frame's pyramid by its ``focus`` at levels 1 and up, which is overwritten."""
        from . import kernels

        def admit(level: int, rows: slice) -> Array:
            own, best = focus[max(level - 1, 0)][rows], self.best_focus[max(level - 1, 0)][rows]
            share = np.empty_like(own)
            kernels.admit(own, self._powers[level], best, self._totals[level][rows], share)
            if level < len(self.noise_left):
                kernels.track_noise(share, self.noise_left[level][rows])
            if level:
                np.maximum(best, own, out=best)
            return share

        def blend_level(level: int, rows: slice) -> None:
            finest_share = admit(0, rows) if level == 1 else None
            share = admit(level, rows)
            if finest_share is not None:
                focus[0][rows] = finest_share
            if level + 1 < len(gaussians):
                coarser = gaussians[level + 1]
                kernels.blend_band(gaussians[level], coarser, share, rows.start, self.levels[level])
            else:
                top = self.levels[level][:, rows]
                top += share * (gaussians[level][:, rows] - top)

        def blend_finest(rows: slice) -> None:
            running = (self.levels[0], self.lowest, self.highest)
            kernels.blend_frame(gaussians[0], focus[0], rows.start, rows.stop, *running)

        np.minimum(self.worst_focus, focus[1], out=self.worst_focus)
        for level in range(1, len(gaussians)):
            in_bands(partial(blend_level, level), gaussians[level].shape)
        in_bands(blend_finest, gaussians[0].shape)

    def close(self) -> None:
        """Free what only further frames would need."""
        self._totals.clear()

    def confidence(self) -> Array:
        """At quarter size: how far the best frame's focus stands above the worst one's, 0..1."""
        return np.asarray(1 - self.worst_focus / self.best_focus[1])
