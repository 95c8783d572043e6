"""Compiling hot loops. Import this only from modules that are themselves imported lazily."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.core.runtime.nrt import rtsys

from . import rehearsal

Function = TypeVar("Function", bound=Callable[..., Any])

# Inputs are checked to be finite, so min and max can be single vector instructions. Sums keep the
# order in which they are written.
_FAST_MATH = {"nnan", "nsz", "contract"}
_FunctionCache: Any = caching.FunctionCache  # which has no annotations
_njit: Any = numba.njit  # whose annotations lack no_cfunc_wrapper


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, and keep the machine code on disk."""
    return _compile(function, _FAST_MATH)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may run in vector lanes. Their order is still fixed on one machine."""
    return _compile(function, _FAST_MATH | {"reassoc"})


def inner_kernel(function: Function) -> Function:
    """One that only kernels call, and that makes no array. It compiles in half the time."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(Function, _njit(function, fastmath=_FAST_MATH, error_model="numpy", **options))


def _compile(function: Function, fast_math: set[str]) -> Function:
    dispatcher = _njit(
        function, nogil=True, fastmath=fast_math, error_model="numpy", no_cfunc_wrapper=True
    )
    with suppress(RuntimeError, OSError):  # no folder for the cache is writable
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)


class _ForgivingCache(_FunctionCache):  # type: ignore[misc]
    """A power cut leaves empty files in the cache, and a disk fills up. Neither stops a run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _LabelledEntries(self._cache_file)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own method first imports all that compiling needs, which takes half a second.
        # Finished code needs only the memory allocator.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:  # unpickling raises nearly any type
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, code)


class _LabelledEntries:
    """Numba writes its index, then a numbered file, with no lock.

    A second process, or a kill between the two, can so leave an index that points at the code of
    another signature or an older source. Each file therefore says what it holds.
    """

    def __init__(self, files: Any) -> None:
        self._files = files
        self.flush = files.flush

    def save(self, key: Any, code: Any) -> None:
        self._files.save(key, (self._label(key), code))

    def load(self, key: Any) -> Any:
        entry = self._files.load(key)
        return entry[1] if entry and entry[0] == self._label(key) else None

    def _label(self, key: Any) -> tuple[Any, ...]:
        return numba.__version__, self._files._source_stamp, key


@cache
def _explain_the_wait() -> None:
    logging.getLogger("fuselab").warning("compiling kernels for this computer; later runs skip it")


class _Compiling(event.Listener):
    """Numba tells of a compilation, but not of loading one from the disk."""

    def on_start(self, started: Any) -> None:
        dispatcher = started.data["dispatcher"]
        if dispatcher.py_func.__module__.startswith("fuselab."):
            _explain_the_wait()
        if isinstance(dispatcher._cache, _ForgivingCache):  # else there is no cache to share
            rehearsal.begin()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Compiling())
