"""The ``fuselab`` command: parse, call the library, present."""

import gc
import io
import os
import signal
import sys
import threading
import warnings
from collections.abc import Container, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Annotated

import typer

from .._core.errors import FuselabError, FuselabWarning, worded
from .._io.quiet import quiet_decoders
from .._version import __version__
from .terminal import as_flag, say, warning_printer

# Each command's module, and its line in the help.
COMMANDS = {
    "stack": ("stack", "Fuse frames taken at different focus into one sharp image."),
    "view": ("view", "Inspect and retouch a stack in the browser."),
    "thermal": ("thermal", "Fuse infrared with visible images or video."),
    "score": ("score", "Measure how good a fused image is."),
    "bench": ("bench", "Compare methods over a dataset."),
    "validate": ("validate", "Check that metrics rank flawed fusions correctly."),
    "train": ("train", "Train the quality network."),
    "demo": ("demo", "Try the main jobs on simulated input."),
    "list": ("listing", "Show the methods, metrics and conventions."),
}
# Windows sends SIGBREAK for Ctrl-Break, and when the terminal is closed.
_ENDINGS = [ending for ending in signal.Signals if ending.name in ("SIGTERM", "SIGBREAK")]


def make_app(needed: Container[str] = COMMANDS) -> typer.Typer:
    """Commands that are not needed only appear in the help, which spares importing them."""
    app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_root)
    for name, (module_name, summary) in COMMANDS.items():
        module = import_module(f".{module_name}", __name__) if name in needed else None
        add = app.command(name, short_help=summary, context_settings=getattr(module, "CONTEXT", {}))
        add(module.command if module else lambda: None)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"fuselab {__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Fuse images, and measure how good the fusion is."""


@contextmanager
def _unwinding_when_ended() -> Iterator[None]:
    """By default these signals end the process at once, and leave temporary files behind."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = {ending: signal.signal(ending, _exit_for) for ending in _ENDINGS}
    try:
        yield
    finally:
        for ending, handler in previous.items():
            signal.signal(ending, handler)


def _exit_for(number: int, _: object) -> None:
    sys.exit(128 + number)


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    completing = "_FUSELAB_COMPLETE" in os.environ  # the shell's words are then not the arguments
    with _unwinding_when_ended(), warnings.catch_warnings():
        quiet_decoders()
        warnings.simplefilter("default", FuselabWarning)
        warnings.showwarning = warning_printer()
        try:
            make_app(COMMANDS if completing else arguments)(arguments, prog_name="fuselab")
        except (FuselabError, OSError) as error:
            say(f"error: {worded(error, as_flag)}")
            sys.exit(1)
        except MemoryError:
            say("error: out of memory; close other programs, or use smaller images")
            sys.exit(1)
        except (KeyboardInterrupt, SystemExit) as stop:  # Typer turns most of the first into 130
            code = getattr(stop, "code", 128 + signal.SIGINT)
            if code in [128 + ending for ending in (signal.SIGINT, *_ENDINGS)]:
                say("stopped; no unfinished file was kept")
            sys.exit(code)


def run() -> None:
    """``main`` as a whole process, which spares it searching all its imports for cycles."""
    # Left closed, a stream's number would go to the next file, and decoders would print into it.
    for name, mode in {"stdin": "r", "stdout": "w", "stderr": "w"}.items():
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, os.O_RDWR), mode, errors="replace"))
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot hold every name
        sys.stdout.reconfigure(errors="backslashreplace")
    # Idle OpenBLAS threads spin for 2**28 cycles by default, on cores that have work to do.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "12")
    gc.freeze()
    gc.set_threshold(100_000)
    try:
        main()
    finally:
        gc.freeze()
