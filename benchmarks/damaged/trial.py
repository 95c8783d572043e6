"""Running one command in a process of its own, under caps, and judging what it did."""

import faulthandler
import os
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
from dataclasses import dataclass
from pathlib import Path

import psutil

from fuselab._cli import main
from fuselab._io.read import open_file

CPU_SECONDS, WALL_SECONDS, GIGABYTES = 10, 30, 2
_TRACEBACK = 70
_NAMES_ITS_SUBJECT = re.compile(r"\b(in|out)/|^warning: \w+ is undefined")  # a file, or a score
# LibRaw prints this before the error, and rawpy has no way to stop it.
_LIBRAW = re.compile(r"in/\S+: (Unexpected end of file|data corrupted at \d+)")
_PICTURES = (".tif", ".jpg", ".png", ".mp4")


@dataclass(frozen=True)
class Run:
    """``code`` is the exit status, or minus the signal that ended the process."""

    code: int
    lines: list[str]
    seconds: float


def in_this_process(command: str) -> int:
    try:
        main(command.split())
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def capped(command: str) -> Run:
    """Forked, so that imports are paid for only once."""
    sys.stdout.flush()
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        if not (child := os.fork()):
            code = _TRACEBACK
            try:
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
                os.dup2(errors.fileno(), 2)
                _set_caps()
                code = in_this_process(command)
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stderr.flush()
                os._exit(code)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        seconds = time.perf_counter() - start
        errors.seek(0)
        return Run(code, errors.read().decode(errors="replace").splitlines(), seconds)


def _set_caps() -> None:
    memory = psutil.Process().memory_info().vms + GIGABYTES * 2**30
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS + 1))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in signal.SIGXCPU, signal.SIGALRM:  # to see where it hung
        faulthandler.register(number, all_threads=False, chain=True)
    signal.alarm(WALL_SECONDS)


def files_here() -> dict[Path, bytes]:
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def fault(command: str, run: Run, before: dict[Path, bytes]) -> str | None:
    """What was wrong with a run that began with the files ``before``, if anything."""
    if run.code in (-signal.SIGXCPU, -signal.SIGALRM):
        return "hang"
    if run.code not in (0, 1):
        return "traceback" if run.code == _TRACEBACK else "crash"
    # Commands of many jobs also report on each, and end with a count.
    many = command.startswith(("bench", "stack --batch"))
    return _fault_in_messages(run, many) or _fault_in_files(run, many, before)


def _fault_in_messages(run: Run, many: bool) -> str | None:
    lines = [line for line in run.lines if not (run.code and _LIBRAW.fullmatch(line))]
    if not run.code:  # what was done unasked, and each result of a file of several positions
        report = re.compile(r"(out/\S+: )?(photo|specimen): |wrote out/")
        lines = [line for line in lines if not report.match(line)]
    if many:
        lines = [line for line in lines if not re.search("read as |already finished|: wrote", line)]
    if any(not line.startswith(("error: ", "warning: ")) for line in lines):
        return "stray message"
    errors = sum(line.startswith("error: ") for line in lines)
    if bool(errors) != bool(run.code) or (errors > 1 and not many):
        return "not one error line"
    if any(not _NAMES_ITS_SUBJECT.search(line) or len(line) > 1000 for line in lines):
        return "unclear message"
    return None


def _fault_in_files(run: Run, many: bool, before: dict[Path, bytes]) -> str | None:
    after = files_here()
    changed = [path for path in before | after if before.get(path) != after.get(path)]
    if any(path.parts[0] != "out" for path in changed):
        return "changed input"
    if any(path.suffix == ".tmp" for path in changed) or (run.code and changed and not many):
        return "partial output"
    try:
        for path in changed:
            if path.suffix in _PICTURES:
                open_file(path).stacks[-1][-1][-1].load()
    except ValueError:
        return "partial output"
    return None
