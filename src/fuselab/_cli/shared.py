"""Options that mean the same in several commands."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer

from .._core.errors import FuselabError


def option(value: str, description: str, *names: str) -> Any:
    """``value`` is what the help shows after the flag: N, X, NAME, FILE, DIR or the like."""
    return typer.Option(*names, metavar=value, help=description)


def output_option(value: str, description: str) -> Any:
    return option(value, description, "--output", "-o")


def names_option(default: str, *, own: bool = False) -> Any:
    """A list of methods or metrics. With ``own``, it may name the user's functions."""
    yours = " Yours as [NAME=]package.module:function." if own else ""
    return option("NAMES", f"With commas between; see 'fuselab list'.{yours} [default: {default}]")


def align_option(choices: Iterable[str], more: str = "") -> Any:
    return option("NAME", f"How to align; one of: {', '.join(choices)}. {more}".strip())


OutputFolder = Annotated[Path, output_option("DIR", "The folder to write to.")]
Method = Annotated[str, option("NAME", "See 'fuselab list'.")]
Seed = Annotated[int, option("N", "Fixes every random choice.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing output files.")]
DataRange = Annotated[
    float | None,
    option("X", "The value of white, for 12-bit data or floats outside 0..1."),
]
CropBorder = Annotated[
    bool, typer.Option("--crop-border", help="Cut away a uniform border, such as DroneVehicle's.")
]
Settings = Annotated[
    list[str] | None,
    option("NAME=VALUE", "An option of the method; see 'fuselab list'. Repeatable.", "--set"),
]


def split_assignments(assignments: list[str] | None) -> dict[str, str]:
    pairs = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise FuselabError(f"--set {assignment}: write it as name=value")
        pairs[name.strip()] = value.strip()
    return pairs
