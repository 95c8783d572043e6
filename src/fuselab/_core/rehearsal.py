"""Compiling on two cores, which Numba's lock forbids within one process.

A command names a tiny job that uses the kernels which it will need last. If it then has to
compile, a second process runs that job, and so leaves those kernels in the cache. Nothing waits
for that process or depends on it: what it has not finished is compiled as usual.
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

from .work import thread_count

_planned: list[Callable[[], None]] = []


@contextmanager
def rehearsing(module: str, *arguments: str) -> Iterator[None]:
    """Run ``module`` beside this block from its first compilation, and no longer than it."""
    with ExitStack() as cleanup:

        def start() -> None:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],  # -P: no imports from the cwd
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"FUSELAB_THREADS": "1"},
            )
            cleanup.callback(process.wait)
            cleanup.callback(process.kill)

        if thread_count() > 1:
            _planned.append(start)
        try:
            yield
        finally:
            _planned.clear()


def begin() -> None:
    """Start the planned rehearsal, if there is one that has not started."""
    with suppress(IndexError, OSError):
        _planned.pop()()
