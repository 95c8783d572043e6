"""Named options: declared once as a struct, then checked, parsed and listed from it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any, TypeVar

import msgspec
import numpy as np

from .errors import FuselabError

Row = TypeVar("Row")


class Options(msgspec.Struct, frozen=True, kw_only=True):
    """Base of each method's options. Annotate fields with ``msgspec.Meta`` bounds and help."""


OptionValue = bool | int | float | str | None
NAMES_A_FILE = {"format": "path"}
"""As a ``Meta``'s ``extra_json_schema``, marks an option whose value is a file that is read."""

Declared = TypeVar("Declared", bound=Options)


@dataclass(frozen=True)
class OptionHelp:
    name: str
    default: object
    description: str


def parse_options(declared: type[Declared], given: Mapping[str, Any], owner: str) -> Declared:
    """Check Python values, or the text of ``--set name=value``, against their declaration."""
    known = declared.__struct_fields__
    for name in given:
        if name not in known:
            listed = f"its options are {', '.join(known)}" if known else "it takes none"
            raise FuselabError(f"{owner} has no option {name!r}: {listed}")
    try:
        options = msgspec.convert(
            {name: as_builtin(value) for name, value in given.items()}, declared, strict=False
        )
    except msgspec.ValidationError as error:
        cause = str(error).replace("`", "").replace("- at $.", "for ")
        raise FuselabError(f"bad option for {owner}: {cause}") from error
    for name, value in msgspec.structs.asdict(options).items():
        if isinstance(value, float) and not math.isfinite(value):
            raise FuselabError(f"bad option for {owner}: {name} must be finite, not {value}")
    return options


def describe_options(declared: type[Options]) -> list[OptionHelp]:
    return [
        OptionHelp(field.name, field.default, field.type.__metadata__[0].description)
        for field in msgspec.structs.fields(declared)
    ]


def file_options(declared: type[Options]) -> list[str]:
    fields = msgspec.structs.fields(declared)
    return [f.name for f in fields if f.type.__metadata__[0].extra_json_schema == NAMES_A_FILE]


def look_up(table: Mapping[str, Row], name: str, kind: str) -> Row:
    """The table's row of that name, or an error that lists the names."""
    check_choice(name, table, kind)
    return table[name]


def check_choice(name: str, choices: Iterable[str], kind: str) -> None:
    if name not in choices:
        raise FuselabError(f"unknown {kind} {name!r}: choose from {', '.join(choices)}")


def as_builtin(value: object) -> object:
    """NumPy's numbers as Python's, and paths as text."""
    if isinstance(value, np.generic):
        return value.item()
    return fspath(value) if isinstance(value, PathLike) else value
