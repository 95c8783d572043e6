"""Keeping images on the disk rather than in memory."""

import tempfile
import threading
import weakref
from collections.abc import Callable, Sequence

import numpy as np

from .._core.arrays import Array
from .._core.errors import FuselabError

_MOST_FILES = 150  # macOS lets a process open 256


class OnDisk:
    """Arrays in one file that has no name, so that not even a kill leaves it behind."""

    def __init__(self, arrays: Sequence[Array]) -> None:
        self._places = []
        try:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
            weakref.finalize(self, self._file.raw.close)
            for array in arrays:
                self._places.append((self._file.tell(), array.shape, array.dtype))
                self._file.write(np.ascontiguousarray(array).data)
            self._file.flush()
        except OSError as error:
            raise FuselabError(
                f"{tempfile.gettempdir()}: cannot hold the cache ({error.strerror})",
                "free some space, or name another folder in TMPDIR",
            ) from error
        self.size = self._file.tell()

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, index: int) -> Array:
        """A writable view. What is read through it takes memory only while the view lives."""
        offset, shape, dtype = self._places[index]
        return np.asarray(np.memmap(self._file, dtype, "r+", offset, shape))


class FrameCache:
    """The frames that were used last, within a size; the others are made again when asked for."""

    def __init__(self, make: Callable[[int], OnDisk], most_bytes: float) -> None:
        self._make, self._most_bytes = make, most_bytes
        self._kept: dict[int, OnDisk] = {}
        self._lock = threading.Lock()

    @property
    def size(self) -> int:
        return sum(frame.size for frame in self._kept.values())

    def clear(self) -> None:
        with self._lock:
            self._kept = {}

    def has_room(self) -> bool:
        count = len(self._kept)
        return count == 0 or (
            count < _MOST_FILES and self.size / count * (count + 1) <= self._most_bytes
        )

    def get(self, index: int, make: Callable[[], OnDisk] | None = None) -> OnDisk:
        with self._lock:  # one at a time, which also bounds the memory that making them takes
            if index not in self._kept and not self.has_room():
                del self._kept[next(iter(self._kept))]
            frame = self._kept.pop(index, None) or (make() if make else self._make(index))
            self._kept[index] = frame
            return frame
