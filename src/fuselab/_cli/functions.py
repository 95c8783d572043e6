"""The user's own functions, named on the command line."""

import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .._core.errors import FuselabError


def split_names(names: str) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()]


def split_functions(names: str) -> tuple[list[str], dict[str, Callable[..., Any]]]:
    """The plain names, and each ``[NAME=]package.module:function`` imported."""
    plain, functions = [], {}
    for entry in split_names(names):
        if ":" not in entry:
            plain.append(entry)
            continue
        name, _, place = (part.strip() for part in entry.rpartition("="))
        name = name or place.rpartition(":")[2]
        if name in functions:
            raise FuselabError(f"two functions are named {name}", f"write NAME={place}")
        functions[name] = _imported(place)
    return plain, functions


def _imported(place: str) -> Callable[..., Any]:
    # Last, so that no file here stands in for a library that fuselab has yet to import.
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        function: Callable[..., Any] = pkgutil.resolve_name(place)
    except (Exception, SystemExit) as error:  # importing runs the user's code
        raise FuselabError(
            f"{place}: cannot be imported ({type(error).__name__}: {error})",
            "name a function as package.module:function, installed or in this folder",
        ) from error
    return function
