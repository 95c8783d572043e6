"""The error and the warning that users see, and how each front end words their remedies."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from string import Formatter
from types import FrameType, ModuleType

Wording = Callable[[str, object], str | None]
"""How a front end names a setting with its value, or ``None`` if it does not offer the setting.

A value of ``None`` stands for any value.
"""

_ONLY_FOR_FILE_JOBS = frozenset({"batch", "save_transform"})


def python_wording(name: str, value: object) -> str | None:
    """A setting as a keyword argument."""
    if name in _ONLY_FOR_FILE_JOBS:
        return None
    return name if value is None else f"{name}={value!r}"


class Advice:
    """A remedy that names settings, such as ``Advice("use {crop}", crop=False)``.

    That reads ``use crop=False`` in Python, and ``use --no-crop`` on the command line.
    """

    def __init__(self, template: str, **values: object) -> None:
        self._template, self._values = template, values

    def worded(self, wording: Wording) -> str | None:
        names = [name for _, name, _, _ in Formatter().parse(self._template) if name]
        words = {name: wording(name, self._values.get(name)) for name in names}
        return None if None in words.values() else self._template.format(**words)


Remedy = str | Advice


class Message(Exception):
    """Its arguments are a cause, which names the input, and alternative remedies for that."""

    @property
    def cause(self) -> str:
        return str(self.args[0]) if self.args else ""

    @property
    def remedies(self) -> tuple[Remedy, ...]:
        return self.args[1:]

    def __str__(self) -> str:
        return worded(self, python_wording)


class FuselabError(ValueError, Message):
    """Input that fuselab cannot use. The message names the input, the cause and the remedy."""


class FuselabWarning(UserWarning, Message):
    """A result was produced, but something about it needs the user's attention."""


def worded(problem: object, wording: Wording) -> str:
    """An error or a warning as text, with the remedies that a front end can offer."""
    if not isinstance(problem, Message):
        return str(problem)
    remedies = [r.worded(wording) if isinstance(r, Advice) else r for r in problem.remedies]
    offered = ", or ".join(filter(None, remedies))
    return f"{problem.cause}; {offered}" if offered else problem.cause


Listener = Callable[[FuselabWarning], object]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def warnings_to(listener: Listener) -> Iterator[None]:
    """Hand this thread's warnings to ``listener``. Other threads and Python's filters see none."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def warn(cause: str, *remedies: Remedy) -> None:
    """Warn the listener if there is one, and else the line that called into fuselab."""
    warning = FuselabWarning(cause, *remedies)
    if listener := _listener.get():
        listener(warning)
    else:
        warnings.warn(warning, stacklevel=_levels_to_the_caller())


def _levels_to_the_caller() -> int:
    """Counts from ``warn`` to the first frame that is neither fuselab's nor run by it as a tool."""
    frame: FrameType | None = sys._getframe(1)
    level = 1
    while frame and _package_of(frame) in ("fuselab", "contextlib", "functools", "statistics"):
        frame, level = frame.f_back, level + 1
    return level


def _package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def require(module: str, *, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise FuselabError(f"{purpose} needs the '{extra}' extra", _how_to_add(extra)) from error


def _how_to_add(extra: str) -> str:
    """Double quotes, because Windows' Command Prompt knows no others."""
    if Path(sys.prefix, "uv-receipt.toml").exists():
        # A uv tool has no pip, and keeps only the extras that its last install named.
        return f'repeat your uv tool install command with it added, as in ".[photo,{extra}]"'
    return f'in fuselab\'s folder, run pip install ".[{extra}]"'
