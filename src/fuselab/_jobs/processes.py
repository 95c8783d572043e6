"""Spreading jobs over this machine's cores, a process for each."""

import multiprocessing.connection
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any

import cv2
from threadpoolctl import threadpool_limits

from .._core.work import thread_count
from .._io.output import discard_unfinished
from .._io.quiet import quiet_decoders
from .job import Job, Outcome
from .runner import lost

_Attempt = Callable[[Job], Outcome]
_MOST_WORKERS = 61 if sys.platform == "win32" else sys.maxsize  # a limit of ProcessPoolExecutor


def in_processes(attempt: _Attempt, jobs: Iterable[Job]) -> Iterator[Outcome]:
    """Yield outcomes as they come. A job that kills its process costs only itself."""
    waiting = deque(jobs)
    if thread_count() == 1:
        yield from map(attempt, waiting)
        return
    while waiting:
        suspects = yield from _until_one_dies(attempt, waiting)
        # One death ends every job under way, so each is tried alone to find the cause.
        for job in suspects:
            if (yield from _until_one_dies(attempt, deque([job]))):
                yield lost(job)


def _until_one_dies(attempt: _Attempt, waiting: deque[Job]) -> Generator[Outcome, None, list[Job]]:
    """Take jobs from ``waiting``, and return those that were under way if a process died."""
    workers = min(thread_count(), len(waiting), _MOST_WORKERS)
    running: dict[Future[Outcome], Job] = {}
    # Windows has no fork, and on macOS or beside threads it is unsafe.
    context = multiprocessing.get_context("spawn")
    # The workers end when this line closes, whether through an error here or a kill.
    listening, line = context.Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, context, _prepare, (thread_count() // workers, listening))

    def start_one() -> None:
        future = pool.submit(attempt, waiting[0])
        running[future] = waiting.popleft()

    with listening, line, pool:
        try:
            with _ignoring_ctrl_c():  # which the workers inherit, while they are still importing
                for _ in range(workers):
                    start_one()
            while running:
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield future.result()
                    del running[future]
                    if waiting:
                        start_one()
        except BrokenProcessPool:
            pass
        except BaseException:
            line.close()
            raise
    return list(running.values())


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _prepare(threads: int, parent: Any) -> None:
    os.environ["FUSELAB_THREADS"] = str(threads)
    quiet_decoders()
    cv2.setNumThreads(threads)
    threadpool_limits(threads)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(getattr(signal, "SIGBREAK", signal.SIGTERM), _end)  # Windows' polite ending
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: Any) -> None:
    multiprocessing.connection.wait([parent])
    _end()


def _end(*_: object) -> None:
    discard_unfinished()
    os._exit(1)
