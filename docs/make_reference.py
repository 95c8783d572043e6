"""Writes the reference pages from the code, before the manual is built."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path

import fuselab
from fuselab._cli import COMMANDS, main


def write_pages(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name, parts in {"commands": _commands, "methods": _methods, "python": _python}.items():
        (folder / f"{name}.md").write_text("\n\n".join(parts()) + "\n", encoding="utf-8")


def _commands() -> Iterator[str]:
    yield "# Commands"
    for name in COMMANDS:
        yield f"## {name}"
        yield _printed(name, "--help")


def _methods() -> Iterator[str]:
    yield "# Methods and metrics"
    yield "`fuselab list` prints this. In Python, a method's options are keyword arguments."
    yield _printed("list")


def _python() -> Iterator[str]:
    yield "# Python"
    for name in sorted(fuselab.__all__, key=lambda name: name[0].isupper()):
        if name not in ("__version__", "metrics"):
            yield f"::: fuselab.{name}"
    yield "::: fuselab.metrics"
    yield "::: fuselab.losses\n    options:\n      inherited_members: [forward]"


def _printed(*arguments: str) -> str:
    with contextlib.redirect_stdout(text := io.StringIO()), contextlib.suppress(SystemExit):
        main(list(arguments))
    return f"```text\n{text.getvalue()}```"


if __name__ == "__main__":
    write_pages(Path(__file__).with_name("reference"))
