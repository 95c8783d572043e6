"""The running blend's full-size level, which is most of its memory."""

import numpy as np

from ..._core.arrays import Array
from ..._core.spool import Spool
from ..._core.work import for_each, spans
from ..._filters.planes import band_rows
from ..._native.pyramids import blend_frame

_MOST_IN_MEMORY = 800e6  # bytes
_EIGHT_BIT_UNIT = 256


class FinestLevel:
    """Each pixel's weighted mean and its extremes, in bands of ``(channels, rows, columns)``.

    The mean of 8-bit frames is kept in 16 bits. A level that is still too large goes to the disk.

    Attributes:
        bands: The rows of each band.
    """

    def __init__(self, shape: tuple[int, ...], dtype: np.dtype[np.generic]) -> None:
        self.shape, self.bands = shape, spans(shape[1], band_rows(shape))
        is_narrow = dtype == np.uint8
        self._unit = np.float32(_EIGHT_BIT_UNIT if is_narrow else 1)
        mean_type = np.dtype(np.uint16 if is_narrow else np.float32)
        tallest = (shape[0], max(rows.stop - rows.start for rows in self.bands), shape[2])
        kinds = [(tallest, mean_type), ((2, *tallest), dtype)]
        on_disk = np.prod(shape) * (mean_type.itemsize + 2 * dtype.itemsize) > _MOST_IN_MEMORY
        count = len(self.bands)
        self._means, self._extremes = (
            Spool(count, size, kind, in_memory=1) if on_disk else np.empty((count, *size), kind)
            for size, kind in kinds
        )
        self._kinds, self._on_disk, self._is_empty = kinds, on_disk, True

    def add(self, planes: Array, share: Array) -> None:
        """Mix a frame in by a ``share`` at half size."""

        def blend_band(number: int) -> None:
            rows = self.bands[number]
            if self._is_empty and self._on_disk:
                mean, extremes = (np.zeros(size, kind) for size, kind in self._kinds)
            else:
                mean, extremes = self._means[number], self._extremes[number]
            if self._is_empty:
                first, count = planes[:, rows], rows.stop - rows.start
                extremes[:, :, :count] = first
                np.multiply(first, self._unit.astype(mean.dtype), out=mean[:, :count])
            else:
                blend_frame(planes, share, rows, mean, extremes)
            if self._on_disk:
                self._means[number], self._extremes[number] = mean, extremes

        for_each(blend_band, range(len(self.bands)))
        self._is_empty = False

    def mean(self, wanted: slice) -> Array:
        """Any rows, as float32 on the frames' scale."""
        out = np.empty((self.shape[0], wanted.stop - wanted.start, self.shape[2]), np.float32)
        for number, rows in enumerate(self.bands):
            top, stop = max(rows.start, wanted.start), min(rows.stop, wanted.stop)
            if top < stop:
                part = self._means[number][:, top - rows.start : stop - rows.start]
                target = out[:, top - wanted.start : stop - wanted.start]
                np.multiply(part, 1 / self._unit, out=target)
        return out

    def extremes(self, number: int) -> Array:
        """A band's lowest values, and its highest."""
        rows = self.bands[number]
        return np.asarray(self._extremes[number][:, :, : rows.stop - rows.start])

    def value_range(self) -> float:
        ends = [(low.min(), high.max()) for low, high in map(self.extremes, range(len(self.bands)))]
        return float(np.max(ends)) - float(np.min(ends))
