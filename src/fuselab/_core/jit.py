"""Compiling hot loops. Import this only from modules that are themselves imported lazily."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

Function = TypeVar("Function", bound=Callable[..., Any])

# Inputs are checked to be finite, so min and max can be single vector instructions. Sums keep the
# order in which they are written.
_FAST_MATH = {"nnan", "nsz", "contract"}
_FunctionCache: Any = caching.FunctionCache  # which has no annotations


def kernel(function: Function) -> Function:
    """Compile a serial loop that releases the GIL, and keep the machine code on disk."""
    return _compile(function, _FAST_MATH)


def summing_kernel(function: Function) -> Function:
    """A kernel whose sums may run in vector lanes. Their order is still fixed on one machine."""
    return _compile(function, _FAST_MATH | {"reassoc"})


def _compile(function: Function, fast_math: set[str]) -> Function:
    dispatcher = numba.njit(function, nogil=True, fastmath=fast_math, error_model="numpy")
    with suppress(RuntimeError, OSError):  # no folder for the cache is writable
        dispatcher._cache = _ForgivingCache(function)
    return cast(Function, dispatcher)


class _ForgivingCache(_FunctionCache):  # type: ignore[misc]
    """A power cut leaves empty files in the cache, and a disk fills up. Neither stops a run."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling raises nearly any type
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, code)


@cache
def _explain_the_wait() -> None:
    logging.getLogger("fuselab").warning("compiling kernels for this computer; later runs skip it")


class _Compiling(event.Listener):
    """Numba tells of a compilation, but not of loading one from the disk."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("fuselab."):
            _explain_the_wait()

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Compiling())
