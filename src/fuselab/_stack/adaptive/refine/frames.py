"""The aligned frames at a size that can be rendered quickly, set aside in a temporary file."""

import numpy as np

from ...._core.arrays import Array
from ...._core.spool import Spool
from ...._core.work import Progress, reporting
from ...._filters.planes import from_planes
from ...._filters.pyramid import halved, reduce
from ...fusion import AlignedStack
from ..noise import estimate_noise, sample_blocks

_MOST_PIXELS = 1_600_000
_STEPS = 2**15  # from black to white; 16 bits leave room for frames that a gain has brightened


class SmallFrames:
    """Frames as float32 planes, with black at 0 and white at 1.

    Attributes:
        sizes: The frames' own size, and each halving of it down to the one that is kept.
        span: White less black, in the frames' own values.
    """

    def __init__(self, frames: AlignedStack, progress: Progress) -> None:
        self._frames = frames
        self.span = frames.levels.white - frames.levels.black
        self.sizes = [frames.shape[:2]]
        while np.prod(self.sizes[-1]) > _MOST_PIXELS:
            self.sizes.append(halved(self.sizes[-1]))
        shape = (*(frames.shape[2:] or (1,)), *self.sizes[-1])
        self._stored = Spool(len(frames), shape, np.uint16, in_memory=1)
        images = reporting(frames.planes(range(len(self))), "Reading", len(self), progress)
        for position, planes in enumerate(images):
            stored = np.rint(self.shrunk(planes) * _STEPS).clip(0, 2**16 - 1).astype(np.uint16)
            self._stored[position] = stored
        ends = (sample_blocks(from_planes(self[end])) for end in (0, len(self) - 1))
        self.noise = estimate_noise(next(ends), next(ends))

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, position: int) -> Array:
        return np.asarray(self._stored[position] * np.float32(1 / _STEPS))

    def shrunk(self, planes: Array) -> Array:
        """Full-size planes, at this size and on this scale."""
        for _ in self.sizes[1:]:
            planes = reduce(planes)
        above = np.subtract(planes, self._frames.levels.black, dtype=np.float32)
        return np.asarray(above / np.float32(self.span))

    def coverage(self, position: int, shape: tuple[int, ...], level: int) -> Array | None:
        """Which points of a level of its pyramid a frame shows; ``None`` for all."""
        return self._frames.coverage(position, shape, 2 ** (level + len(self.sizes) - 1))
