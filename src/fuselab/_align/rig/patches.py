"""How well each patch of the two images matches at each small shift."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._core.arrays import Array
from ..._core.work import ordered_map
from .geometry import Rig, Size, centre, magnification, overlap, similarity
from .views import Pair

_MOST_ENLARGED = 1.3  # canvas pixels to a pixel of the coarser image
_LEAST_SIDE = 80  # but a tiny sensor's canvas still needs room for the shifts
_PATCHES_ACROSS = 16


@dataclass(frozen=True)
class Patches:
    """Correlations around one transform, on a canvas that shows where the images overlap."""

    rig: Rig
    to_canvas: Array
    """From the visible image."""
    size: Size
    centres: Array
    surfaces: Array
    """For each patch, its correlation at each shift in y and x."""

    def smoothed(self, shifts: Array, sigma: float) -> Array:
        """The smoothed surfaces' derivatives at ``shifts``, which is ``(patch, x or y, trial)``.

        Entry ``[trial, patch, i, j]`` is the i-th derivative in y and the j-th in x.
        """
        reach = self.surfaces.shape[1] // 2
        away = ((np.arange(-reach, reach + 1) - shifts[..., None]) / sigma).astype(np.float32)
        bell = np.exp(-np.minimum(away * away, 60) / 2) / np.float32(sigma * np.sqrt(2 * np.pi))
        taps = np.stack([bell, bell * away / sigma, bell * (away * away - 1) / sigma**2], axis=2)
        across, down = taps[:, 0].swapaxes(1, 2), taps[:, 1].swapaxes(1, 2)
        return np.asarray((down @ self.surfaces[:, None] @ across.swapaxes(2, 3)).swapaxes(0, 1))


def measure(pairs: list[Pair], rig: Rig, side: float, reach: int) -> Patches:
    """Sum the pairs' correlations, on a canvas of at most ``side`` squared pixels."""
    low, high = overlap(rig)
    extent = np.maximum(high - low, 1)
    coarser_pixel = max(1, magnification(rig.matrix, rig.ir_size))
    across = np.sqrt(extent.prod())
    scale = np.clip(_MOST_ENLARGED / coarser_pixel, _LEAST_SIDE / across, side / across)
    cell = max(4, round(scale * across / _PATCHES_ACROSS))
    columns, rows = (max(1, round(length * scale / cell)) for length in extent)
    size = (rows * cell, columns * cell)
    padded = (size[0] + 2 * reach, size[1] + 2 * reach)
    to_canvas = similarity(scale, 0, (low + high) / 2, centre(size))
    to_padded = similarity(scale, 0, (low + high) / 2, centre(padded))

    def surfaces(pair: Pair) -> Array:
        heat = replace(pair[0], lens=rig.lens)
        ir, visible = heat.edges(to_padded @ rig.matrix, padded), pair[1].edges(to_canvas, size)
        # Else a shift would gain by covering more, and the infrared image would come out too large.
        covered = heat.covers(to_padded @ rig.matrix, padded, reach)
        visible[~covered[reach:-reach, reach:-reach]] = 0
        return correlate_cells(visible, ir, cell)

    total = np.asarray(sum(ordered_map(surfaces, pairs)))
    centres = (np.indices((rows, columns))[::-1].reshape(2, -1).T + 0.5) * cell - 0.5
    return Patches(rig, to_canvas, size, centres, total)


def correlate_cells(still: Array, padded: Array, cell: int) -> Array:
    """Each square cell's dot product with ``padded``, at every shift that the padding allows."""
    height, width, channels = still.shape
    rows, columns, side = height // cell, width // cell, len(padded) - height + 1
    cells = still.reshape(rows, cell, columns, cell * channels)
    shifted = sliding_window_view(padded, still.shape)
    surfaces = np.empty((rows, columns, side, side), np.float32)
    for y, x in np.ndindex(side, side):
        surfaces[:, :, y, x] = np.einsum("aibj,aibj->ab", cells, shifted[y, x].reshape(cells.shape))
    return surfaces.reshape(-1, side, side)
