"""A MkDocs hook that makes the reference pages from the code."""

import contextlib
import io
from collections.abc import Iterator

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import fuselab
from fuselab._cli import COMMANDS, main


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for name, parts in {"commands": _commands, "methods": _methods, "python": _python}.items():
        files.append(File.generated(config, f"reference/{name}.md", content="\n\n".join(parts())))
    return files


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
