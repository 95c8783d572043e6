"""What a microscope says of its axes and channels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._core.arrays import Array

Colour = tuple[int, int, int]

# Control characters, lone surrogates, and the two other code points that XML forbids.
_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class Display:
    """How a channel is shown on screen. It never changes a value.

    Attributes:
        lut: 256 reds, then as many greens and blues.
        limits: The values that get the first and the last of those colours.
    """

    lut: bytes | None = None
    limits: tuple[float, float] | None = None

    @classmethod
    def of(cls, colours: Array | Sequence[int] | None, limits: Sequence[float] = ()) -> Self:
        """From a (3, 256) table, or from the one colour to which black rises."""
        table = None if colours is None else np.asarray(colours)
        if table is not None and table.shape == (3,):
            table = np.rint(np.outer(table, np.arange(256) / 255))
        lut = table.astype(np.uint8).tobytes() if table is not None and table.size == 768 else None
        usable = len(limits) == 2 and -np.inf < limits[0] < limits[1] < np.inf
        return cls(lut, (float(limits[0]), float(limits[1])) if usable else None)

    @property
    def table(self) -> Array:
        """The (3, 256) colours; gray if the file states none."""
        return np.frombuffer(self.lut or bytes(range(256)) * 3, np.uint8).reshape(3, 256)

    @property
    def colour(self) -> Colour | None:
        """The nearest that a format with one colour a channel can come to the table."""
        red, green, blue = self.table[:, -1].tolist()
        return (red, green, blue) if self.lut and red + green + blue else None


@dataclass(frozen=True)
class Calibration:
    """Each part is ``None`` or empty where the file does not state it.

    Attributes:
        pixel_size: A pixel's width and height in micrometres.
        interval: Seconds between time points.
        z_step: Micrometres between slices.
        displays: One for each channel.
        origin: The X and Y of the first pixel on the stage, in micrometres.
        stage_z: Where a file of one slice was focused, in micrometres.
    """

    pixel_size: tuple[float, float] | None = None
    interval: float | None = None
    channel_names: tuple[str, ...] = ()
    z_step: float | None = None
    displays: tuple[Display, ...] = ()
    origin: tuple[float, float] | None = None
    stage_z: float | None = None

    def __post_init__(self) -> None:
        """Names come from files and from paths, and every format must be able to hold them."""
        names = tuple(_NOT_TEXT.sub("\ufffd", name) for name in self.channel_names)
        object.__setattr__(self, "channel_names", names)

    def cropped(self, top: int, left: int) -> Self:
        """For the part of the picture that starts at that row and column."""
        if not (self.origin and self.pixel_size):
            return replace(self, origin=None) if top or left else self
        (x, y), (width, height) = self.origin, self.pixel_size
        return replace(self, origin=(x + left * width, y + top * height))

    def of_channels(self, chosen: range, count: int) -> Self:
        """For some of ``count`` channels. A list of another length describes something else."""
        part = slice(chosen.start, chosen.stop)
        return replace(
            self,
            channel_names=self.channel_names[part] if len(self.channel_names) == count else (),
            displays=self.displays[part] if len(self.displays) == count else (),
        )
