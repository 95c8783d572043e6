"""Arrays set aside in a temporary file, so that memory does not grow with their number."""

import tempfile
import threading
import weakref

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Array


class Spool:
    """Arrays of one shape and type, by number. The first few bytes stay in memory."""

    def __init__(self, shape: tuple[int, ...], dtype: DTypeLike, in_memory: int) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._bytes = int(np.prod(shape)) * self._dtype.itemsize
        self._file = tempfile.SpooledTemporaryFile(in_memory)  # noqa: SIM115
        self._places: dict[int, int] = {}
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, number: int) -> bool:
        return number in self._places

    def __setitem__(self, number: int, values: Array) -> None:
        data = np.ascontiguousarray(values, self._dtype).data
        with self._lock:
            self._file.seek(self._places.setdefault(number, len(self._places) * self._bytes))
            self._file.write(data)

    def __getitem__(self, number: int) -> Array:
        values = np.empty(self._shape, self._dtype)
        with self._lock:
            self._file.seek(self._places[number])
            self._file.readinto(values.data)
        return values
