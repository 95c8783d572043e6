"""Arrays set aside in a temporary file, so that memory does not grow with their number."""

import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Array
from .errors import FuselabError

_claims: dict[int, int] = {}  # the bytes that each open temporary file holds when it is full


class TemporarySpace:
    """A temporary file of up to ``size`` bytes. It has no name, so not even a kill leaves it."""

    def __init__(self, size: int, in_memory: int = 1) -> None:
        self._file = tempfile.SpooledTemporaryFile(in_memory)  # noqa: SIM115
        self._lock = threading.Lock()
        _claims[id(self._file)] = size if size > in_memory else 0
        weakref.finalize(self, _release, self._file)

    @contextmanager
    def opened(self) -> Iterator["tempfile.SpooledTemporaryFile[bytes]"]:
        """The file, for one thread at a time. A failure names the folder and the space needed."""
        with self._lock:
            try:
                yield self._file
                self._file.flush()
            except OSError as error:
                raise FuselabError(
                    f"{_folder()}: cannot hold the temporary files ({error.strerror or error}), "
                    f"which need at least {_amount(sum(_claims.copy().values()))}",
                    "free that much space",
                    "name another folder in TMPDIR",
                ) from error


def _release(file: IO[bytes]) -> None:
    _claims.pop(id(file), None)
    with suppress(OSError):  # closing tries a failed write once more
        file.close()


def _folder() -> str:
    try:
        return tempfile.gettempdir()
    except OSError:  # its text, which the message quotes, lists the folders that were tried
        return "the temporary folder"


def _amount(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 0.1):.1f} MB"


class Spool:
    """Up to ``count`` arrays of one shape and type, by number. A few bytes stay in memory."""

    def __init__(
        self, count: int, shape: tuple[int, ...], dtype: DTypeLike, in_memory: int
    ) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._bytes = int(np.prod(shape)) * self._dtype.itemsize
        self._space = TemporarySpace(count * self._bytes, in_memory)
        self._places: dict[int, int] = {}

    def __len__(self) -> int:
        return len(self._places)

    def __contains__(self, number: int) -> bool:
        return number in self._places

    def __setitem__(self, number: int, values: Array) -> None:
        data = np.ascontiguousarray(values, self._dtype).data
        with self._space.opened() as file:
            file.seek(self._places.setdefault(number, len(self._places) * self._bytes))
            file.write(data)

    def __getitem__(self, number: int) -> Array:
        values = np.empty(self._shape, self._dtype)
        with self._space.opened() as file:
            file.seek(self._places[number])
            file.readinto(values.data)
        return values
