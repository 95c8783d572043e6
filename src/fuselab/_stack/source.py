"""A focus stack as a source of frames that can be read more than once."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from .._core.arrays import Array, block_means, size_text, white_level
from .._core.errors import FuselabError
from .._core.work import ordered_map
from .._io.frame import Frame

_MOST_ASPECT = 8


class FrameSource:
    """Two or more frames along Z, of one size and type. Only those in use are held in memory.

    Attributes:
        name: What messages call the stack.
        files: Every file that the frames come from.
        leader: Another channel, on which this one's motion is measured.
        guide: Another channel, whose focus decides for this one.
        z_step: Micrometres between the frames, if that is known.
    """

    def __init__(
        self,
        frames: Sequence[Frame],
        data_range: float | None = None,
        *,
        files: tuple[Path, ...] = (),
        leader: "FrameSource | None" = None,
        guide: "FrameSource | None" = None,
        z_step: float | None = None,
    ) -> None:
        _check_alike(frames)
        self.frames, self.files, self.data_range = list(frames), files, data_range
        self.leader, self.guide, self.z_step = leader, guide, z_step
        self.name = str(files[0]) if files else "the stack"
        self.dtype = frames[0].dtype
        # A mix of gray and RGB files is a gray stack in which some frames were saved as RGB.
        self.shape = min((frame.shape for frame in frames), key=len)

    def __len__(self) -> int:
        return len(self.frames)

    def __iter__(self) -> Iterator[Array]:
        return ordered_map(self.load, range(len(self)), ahead=1)

    def load(self, index: int) -> Array:
        frame = self.frames[index]
        pixels = frame.load()
        if (pixels.shape, pixels.dtype) != (frame.shape, frame.dtype):
            raise FuselabError(
                f"{frame.name}: its pixels are not of the size and type that its header states",
                "export the frames as TIFF",
            )
        return self._conform(pixels, frame.name)

    def preview_factor(self, longest: int) -> int:
        """The largest power of two that leaves the longer side at least ``longest``.

        A narrow strip is reduced less, so that it stays wide enough to measure.
        """
        most = min(max(self.shape[:2]), _MOST_ASPECT * min(self.shape[:2])) // longest
        return 1 << max(most.bit_length() - 1, 0)

    def preview(self, index: int, longest: int) -> Array:
        """The frame's means over whole blocks of ``preview_factor(longest)`` pixels a side."""
        frame, factor = self.frames[index], self.preview_factor(longest)
        if factor > 1 and (reduced := frame.reduced(factor)) is not None:
            return self._conform(reduced, frame.name)
        return block_means(self.load(index), factor)

    def _conform(self, pixels: Array, name: str) -> Array:
        white_level(pixels, name, self.data_range)
        if pixels.ndim > len(self.shape):
            if (pixels != pixels[..., :1]).any():
                raise FuselabError(f"{name}: is in colour, but other frames are gray")
            pixels = pixels[..., 0]
        return np.ascontiguousarray(pixels)

    @cached_property
    def white(self) -> float:
        """The value that stands for white.

        Cameras store 8 to 14 bits in 16-bit files, so there the pixels decide.
        """
        if self.data_range is None and self.dtype == np.uint16:
            if self.frames[0].full_range:
                return 65535.0
            samples = sorted({0, len(self) // 2, len(self) - 1})
            brightest = max(ordered_map(lambda index: int(self.load(index).max()), samples))
            return float(2 ** max(8, brightest.bit_length()) - 1)
        if self.data_range is None and self.dtype == np.uint8:
            return 255.0
        return white_level(self.load(0), self.frames[0].name, self.data_range)


def _check_alike(frames: Sequence[Frame]) -> None:
    if len(frames) < 2:
        found = f"{frames[0].name}: is the only frame" if frames else "there are no frames"
        raise FuselabError(f"{found}; a stack needs two or more")
    first = frames[0]
    for frame in frames[1:]:
        if frame.shape[:2] != first.shape[:2]:
            raise FuselabError(
                f"{frame.name}: is {size_text(frame.shape)}, but {first.name} is "
                f"{size_text(first.shape)}",
                "give frames of one size",
            )
        if frame.dtype != first.dtype:
            raise FuselabError(
                f"{frame.name}: holds {frame.dtype}, but {first.name} holds {first.dtype}",
                "give frames of one bit depth",
            )
