"""What the readers of microscopes' own formats share: positions, and planes by T, C and Z."""

import threading
import weakref
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..._core.arrays import Array, image_shape
from ..._core.errors import FuselabError
from ..calibration import Calibration
from ..frame import (
    Frame,
    NoStackError,
    Recording,
    check_counts,
    displayed,
    displayed_shape,
    naming_failures,
    warn_of_extra_samples,
)
from ..metadata import Metadata

_MOST_DESCRIPTION_BYTES, _MOST_CHUNK_BYTES = 250_000_000, 2**30


@dataclass(frozen=True)
class Position:
    """One of a file's stage positions, scenes, series or tiles."""

    path: Path
    index: int
    count: int

    def __str__(self) -> str:
        return f"{self.path}, position {self.index}" if self.count > 1 else str(self.path)


def check_limit(name: object, count: int, most: int, what: str) -> None:
    if count > most:
        raise FuselabError(
            f"{name}: states {count:,}, over the limit of {most:,} {what}",
            "export it as OME-TIFF",
            "if other programs cannot open it, copy it again",
        )


def check_description(name: object, length: int) -> None:
    check_limit(name, length, _MOST_DESCRIPTION_BYTES, "bytes of metadata")


def check_chunk(name: object, length: int) -> None:
    """For pixels that can only be unpacked together."""
    check_limit(name, length, _MOST_CHUNK_BYTES, "bytes a chunk")


def check_sizes(name: Path, sizes: Mapping[str, int]) -> None:
    """For readers that must meet the limits before they look any further."""
    times, channels, slices, height, width = (sizes.get(axis, 1) for axis in "TCZYX")
    check_counts(name, slices=slices, channels=channels, times=times)
    displayed_shape(name, height, width, colour=False)


class PlaneReader:
    """Lets any thread read from one open file, which is closed once no frame needs it."""

    def __init__(self, file: Any) -> None:
        self.file, self.lock = file, threading.Lock()
        weakref.finalize(self, file.close)


def volume_recording(
    position: Position,
    sizes: Mapping[str, int],
    dtype: DTypeLike,
    read: Callable[[int, int, int], Array],
    calibration: Calibration,
    title: str,
    standard: str,
) -> Recording:
    """``sizes`` has any of T, C, Z, Y, X and S for RGB. ``read`` takes T, C and Z.

    ``standard`` names the file's kind of metadata.
    """
    if others := [axis for axis, size in sizes.items() if size > 1 and axis not in set("TCZYXS")]:
        raise NoStackError(
            f"{position}: has an axis {others[0]} besides time, channels and Z",
            "export one step of that axis as OME-TIFF",
        ).among(position.count)
    times, channels, slices, height, width, samples = (sizes.get(axis, 1) for axis in "TCZYXS")
    check_counts(position, slices=slices, channels=channels, times=times)
    if not 1 <= samples <= 4:
        raise ValueError(f"it claims {samples} samples a pixel")
    shape = displayed_shape(position.path, height, width, colour=samples > 2)
    stored = np.dtype(dtype).newbyteorder("=")
    image_shape(shape, stored, str(position))
    kind = np.dtype(np.float32) if stored == np.float16 else stored
    metadata = partial(Metadata, pixel_size=calibration.pixel_size)

    def load(name: str, *place: int) -> Array:
        with naming_failures(name):
            plane = read(*place).reshape(height, width, samples)
            if samples in (2, 4):
                warn_of_extra_samples(plane[..., -1], name)
            return displayed(plane.astype(kind, copy=False), name)

    def frame(time: int, channel: int, z: int) -> Frame:
        steps = {"time point": (time, times), "channel": (channel, channels), "slice": (z, slices)}
        name = str(position) + "".join(f", {a} {i}" for a, (i, n) in steps.items() if n > 1)
        return Frame(name, shape, kind, partial(load, name, time, channel, z), metadata)

    stacks = [
        [[frame(t, c, z) for z in range(slices)] for c in range(channels)] for t in range(times)
    ]
    instrument, is_volume = f"its {standard} metadata", times * channels * slices > 1
    return Recording(
        stacks, (position.path,), calibration, position.count, title, instrument, is_volume
    )
