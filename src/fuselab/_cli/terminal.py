"""Messages and progress bars. All go to stderr, so that stdout holds only results."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from .._core.errors import worded
from .._core.text import one_line
from .._core.work import Progress, no_progress

# The settings whose flags have other names.
_FLAGS = {"select": "--first, --last and --step", "options": "--set"}


def say(message: str) -> None:
    """One line, whatever control characters a file name or a decoder's message holds."""
    try:
        sys.stderr.write(one_line(message) + "\n")
    except OSError:  # nobody is listening, which is no reason to stop the work
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def as_flag(name: str, value: object) -> str:
    """The command line's wording of a setting."""
    if name in _FLAGS:
        return _FLAGS[name]
    flag = name.replace("_", "-")
    if value is False:
        return f"--no-{flag}"
    return f"--{flag}" if value is None or value is True else f"--{flag} {value}"


def warning_printer() -> Callable[..., None]:
    """Says each text once. Python's own filter would repeat it for each place that gives it."""
    say_once = cache(say)
    return lambda message, *_, **__: say_once(f"warning: {worded(message, as_flag)}")


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A callback that draws one bar a stage, with the time left, if stderr is a terminal."""
    if not sys.stderr.isatty():
        yield no_progress
        return
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    tasks: dict[str, rich.progress.TaskID] = {}
    with rich.progress.Progress(console=console, transient=True, redirect_stdout=False) as bars:

        def update(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            elif done == 0:  # the next stack or channel: its time left starts afresh
                bars.reset(tasks[stage])
            bars.update(tasks[stage], completed=done, total=total)

        yield update
