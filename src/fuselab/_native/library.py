"""Loading the library, and choosing its variant for this processor."""

import ctypes
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from .._core.errors import FuselabError
from .._version import __version__
from .stamp import library_name, source_digest

_HERE = Path(__file__).parent
_SOURCES = _HERE.parents[2] / "native"  # only a checkout has them


def kernel(name: str, signature: int) -> Callable[[bytes], float]:
    """A function of the packed arguments, which releases the GIL while it runs."""
    symbol = f"{variant()}_{name}"
    try:
        function, described = _library()[symbol], _library()[f"{symbol}_signature"]
    except AttributeError:
        raise _unusable(f"lacks the kernel {name}") from None
    described.restype = ctypes.c_uint32
    if described() != signature:
        raise _unusable(f"has another form of the kernel {name}")
    function.argtypes, function.restype = [ctypes.c_char_p], ctypes.c_double
    return function


def variants() -> list[str]:
    """Those that this processor can run, with the fastest last."""
    return ["baseline", "avx2"] if _library().fuselab_can_run_avx2() else ["baseline"]


def variant() -> str:
    chosen = os.environ.get("FUSELAB_KERNELS") or variants()[-1]
    if chosen not in variants():
        raise FuselabError(f"FUSELAB_KERNELS is {chosen!r}", f"use {' or '.join(variants())}")
    return chosen


def _path() -> Path:
    return Path(os.environ.get("FUSELAB_LIBRARY") or _HERE / library_name(sys.platform))


@cache
def _library() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(_path()))
        library.fuselab_stamp.restype = ctypes.c_char_p
    except (OSError, AttributeError) as error:
        raise _unusable(
            f"cannot be loaded ({error})" if _path().exists() else "is missing"
        ) from None
    version, digest = library.fuselab_stamp().decode().split()
    if version != __version__:
        raise _unusable(f"was built for version {version}, not {__version__}")
    if _is_checkout() and digest != source_digest(_SOURCES):
        raise _unusable("was built from other sources than those in native/")
    return library


def _is_checkout() -> bool:
    return (_SOURCES / "export.h").is_file()


def _unusable(reason: str) -> FuselabError:
    return FuselabError(
        f"{_path()}: fuselab's compiled library {reason}",
        "rebuild it with 'make native' in fuselab's folder"
        if _is_checkout()
        else "install fuselab again, which rebuilds it",
    )
