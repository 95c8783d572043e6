"""Using one frame's memory for the next, because the system takes long to wipe new memory."""

import math
import weakref
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
from numpy.typing import DTypeLike

from .arrays import Array

_LEAST = 2**20  # bytes; the allocator itself reuses anything smaller
_MOST = 300e6  # bytes; a larger block that lies idle costs more memory than it saves time
_MOST_SPARE = 1.5

_shelves: dict[object, defaultdict[int, list[Array]]] = {}


@contextmanager
def recycling() -> Iterator[None]:
    """Meanwhile, and on any thread, the memory of a dropped ``empty`` array goes to the next."""
    _shelves[token := object()] = defaultdict(list)
    try:
        yield
    finally:
        _shelves.pop(token).clear()


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if not _LEAST <= size <= _MOST or not (shelves := _shelves.copy()):
        return np.empty(shape, dtype)
    token, shelf = next(iter(shelves.items()))
    memory = _taken(shelf, size)
    # Through a memoryview, each view keeps this array alive, and not only the memory behind it.
    lent = np.frombuffer(memory[:size].data, dtype)
    weakref.finalize(lent, _give_back, token, memory)
    return lent.reshape(shape)


def _taken(shelf: defaultdict[int, list[Array]], size: int) -> Array:
    """A block that is a little too large will do, as a frame's does for its cropped planes."""
    for length in sorted(shelf.copy()):
        if size <= length <= _MOST_SPARE * size:
            with suppress(IndexError):
                return shelf[length].pop()
    return np.empty(size, np.uint8)


def _give_back(token: object, memory: Array) -> None:
    if (shelf := _shelves.get(token)) is not None:
        shelf[memory.size].append(memory)
