"""Frames that are slow to make, kept on the disk, since a stack reads each several times."""

import math
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from .._core.arrays import Array
from .._core.spool import Spool
from .._io.frame import Frame

_MOST_OF_THE_DISK = 0.5  # of its free space


def made_once(frames: Sequence[Frame]) -> list[Frame]:
    """Those for which there is no room are made again each time."""
    first, room = frames[0], 0
    with suppress(OSError):
        free = shutil.disk_usage(tempfile.gettempdir()).free
        room = int(_MOST_OF_THE_DISK * free / (math.prod(first.shape) * first.dtype.itemsize))
    spool = Spool(min(room, len(frames)), first.shape, first.dtype, in_memory=1 << 24)

    def load(index: int) -> Array:
        """With no lock, since making a frame may need the threads that would wait for it."""
        if index in spool:
            return spool[index]
        pixels = frames[index].load()
        if (pixels.shape, pixels.dtype) == (first.shape, first.dtype):
            spool[index] = pixels
        return pixels

    return [
        replace(frame, load=partial(load, index)) if index < room else frame
        for index, frame in enumerate(frames)
    ]
