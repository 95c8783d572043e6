"""Each frame's contrast, set aside in a temporary file until somebody asks for the depth."""

import cv2
import numpy as np

from ..._core.arrays import Array
from ..._core.spool import Spool
from ..._filters.pyramid import add_expanded, halved, reduce
from .reversal import SignedDetail

_MOST_PIXELS = 1_600_000
_COARSE_WEIGHT = 0.24
_STEPS_PER_LOG = 4096  # in 16 bits
_SAMPLES = 24  # along each side
_IN_MEMORY = 2**21  # bytes


class ContrastRecord:
    """Log contrast, in units of noise, at half size or less.

    Attributes:
        halvings: How many times the frames' size was halved.
        samples: For each position, a few cells, which show how quickly the focus changes.
        signed: What shows where a specimen's contrast reverses.
    """

    def __init__(self, count: int, size: tuple[int, ...], *, is_specimen: bool) -> None:
        self.size, self.halvings = halved(size[:2]), 1
        while self.size[0] * self.size[1] > _MOST_PIXELS:
            self.size, self.halvings = halved(self.size), self.halvings + 1
        self.samples: dict[int, Array] = {}
        self._logs = Spool(count, self.size, np.uint16, _IN_MEMORY)
        self.signed = SignedDetail(count, self.size, self.halvings) if is_specimen else None

    def __len__(self) -> int:
        return len(self._logs)

    def pooled(self, at_half: Array, at_quarter: Array, coarse: Array) -> Array:
        """Fine contrast, given at both sizes, plus the ``coarse`` one, at the record's size."""
        if self.halvings == 1:
            contrast = at_half.copy()
            add_expanded(contrast, coarse, _COARSE_WEIGHT)
        else:
            contrast = at_quarter + np.float32(_COARSE_WEIGHT) * coarse
        for _ in range(2, self.halvings):
            contrast = reduce(contrast)
        return np.asarray(contrast[0])

    def add(self, position: int, contrast: Array, covered: Array | None) -> None:
        if covered is not None:
            contrast = np.where(covered, contrast, contrast.min())
        logs = np.log(np.clip(contrast, 1, 1e6))
        self.samples[position] = cv2.resize(logs, (_SAMPLES,) * 2, interpolation=cv2.INTER_NEAREST)
        self._logs[position] = logs * _STEPS_PER_LOG

    def __getitem__(self, position: int) -> Array:
        return np.asarray(self._logs[position] * np.float32(1 / _STEPS_PER_LOG))
