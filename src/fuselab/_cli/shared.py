"""Options that mean the same in several commands."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .._core.errors import FuselabError
from ..metrics._conventions import CONVENTIONS


def option(value: str, description: str, *names: str) -> Any:
    """``value`` is what the help shows after the flag: N, X, NAME, FILE, DIR or the like."""
    return typer.Option(*names, metavar=value, help=description)


def output_option(value: str, description: str) -> Any:
    return option(value, description, "--output", "-o")


OutputFolder = Annotated[Path, output_option("DIR", "The folder to write to.")]
Method = Annotated[str, option("NAME", "See 'fuselab list'.")]
Metrics = Annotated[
    str | None,
    option("NAMES", "With commas between; see 'fuselab list'. [default: all that apply]"),
]
Convention = Annotated[
    str, option("NAME", f"Whose definitions to follow: {', '.join(CONVENTIONS)}.")
]
Seed = Annotated[int, option("N", "Fixes every random choice.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing output files.")]
DataRange = Annotated[
    float | None,
    option("N", "The value of white, for 12-bit data or floats outside 0..1."),
]
CropBorder = Annotated[
    bool, typer.Option("--crop-border", help="Cut away a uniform border, such as DroneVehicle's.")
]
Scheduler = Annotated[
    str | None,
    option("ADDRESS", "Run on this Dask cluster, which must see the same files."),
]
Settings = Annotated[
    list[str] | None,
    option("NAME=VALUE", "An option of the method; see 'fuselab list'. Repeatable.", "--set"),
]


def split_assignments(assignments: list[str] | None, flag: str) -> dict[str, str]:
    pairs = {}
    for assignment in assignments or ():
        name, equals, value = assignment.partition("=")
        if not equals:
            raise FuselabError(f"{flag} {assignment}: write it as name=value")
        pairs[name.strip()] = value.strip()
    return pairs
