"""File names that follow no known export, and differ in more than the slice's number."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from .._core.errors import Advice, FuselabError
from .plate_names import Naming, naming_from

_PARTS = re.compile(r"\d+|[^\W\d_]+|.", re.DOTALL)
_LABELS = {
    "z": r"z|slice|plane|step",
    "channel": r"c|ch|chan|channel|w|wv|wave",
    "time": r"t|tp|time|timepoint",
}
_FULL = 0.75  # of the combinations of the parts that differ; a clock's digits fill far fewer


def naming_of(files: Sequence[Path]) -> Naming | None:
    """What the names say of themselves, such as ``z1c2``; ``None`` if they only count slices.

    Raises:
        FuselabError: They differ in several ways, and do not say which is Z.
    """
    names = [_PARTS.findall(file.stem) for file in files]
    if len(files) < 4 or len(set(map(len, names))) > 1:
        return None
    columns = list(zip(*names, strict=True))
    axes = _independent(columns)
    counts = [len(set(columns[places[0]])) for places in axes]
    if len(axes) < 2 or max(counts) == len(set(map(tuple, names))):
        return None
    roles = [_role(columns, places) for places in axes]
    if roles.count("z") != 1 and len(files) < _FULL * math.prod(counts):
        return None
    if roles.count("z") == 1:
        return naming_from(_pattern(names[0], axes, roles) + files[0].suffix)
    numbered = [n for n, places in enumerate(axes) if names[0][places[0]].isdecimal()]
    guess = max(numbered or [0], key=lambda n: (roles[n] is None, counts[n], n))
    roles = ["z" if n == guess else None if role == "z" else role for n, role in enumerate(roles)]
    raise FuselabError(
        f"{files[0]}: the files' names differ in {len(axes)} ways, and do not say which is Z",
        Advice(
            "say what each part means with {batch} and {pattern}",
            pattern=f'"{_pattern(names[0], axes, roles)}{files[0].suffix}"',
        ),
        "give the files of one stack",
    )


def strangers(files: Sequence[Path]) -> list[Path]:
    """The few files that are not named like the run of slices, such as a mask or an overview."""
    kinds: dict[str, list[Path]] = defaultdict(list)
    for file in files:
        kinds[re.sub(r"\d+", "0", file.stem.casefold())].append(file)
    usual = max(kinds, key=lambda kind: len(kinds[kind]), default="")
    if len(set(kinds[usual])) < 3:
        return []
    # Some programs number every file but the first.
    lone = [same[0] for kind, same in kinds.items() if not same[1:] and not usual.startswith(kind)]
    return lone if len(lone) < len(kinds[usual]) else []


def _independent(columns: list[tuple[str, ...]]) -> list[list[int]]:
    """The places of the parts that differ, with those that always change together in one list."""
    axes: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for place, values in enumerate(columns):
        if len(numbers := {value: n for n, value in enumerate(dict.fromkeys(values))}) > 1:
            axes[tuple(numbers[value] for value in values)].append(place)
    return list(axes.values())


def _role(columns: list[tuple[str, ...]], places: list[int]) -> str | None:
    """The axis that the word before a number names. A lone z may also end a longer word."""
    for place in (place for place in places if all(map(str.isdecimal, columns[place]))):
        before = [values[0] for values in columns[:place] if values[0].isalnum()]
        word = before[-1].casefold() if before else ""
        for role, label in _LABELS.items():
            if re.fullmatch(label, word) or (role == "z" and word.endswith("z")):
                places.insert(0, places.pop(places.index(place)))
                return role
    return None


def _pattern(parts: list[str], axes: list[list[int]], roles: list[str | None]) -> str:
    """A part whose meaning is unknown gets results of its own, so that it is never blended."""
    parts, used = list(parts), set()
    for number, ((first, *others), role) in enumerate(zip(axes, roles, strict=True), start=1):
        parts[first] = f"{{{role if role and role not in used else f'field{number}'}}}"
        used.add(role)
        for place in others:
            parts[place] = "*"
    return "".join(parts)
