"""A dataset given as a CSV of paths."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

from .._core.errors import FuselabError
from .._io.pairs import name_key
from .._io.tables import Row, read_table
from .layouts import untagged
from .scenes import Dataset, Scene, is_series, position, role

_NAMES = ("name", "scene", "pair", "id")
_LONGEST_NAME = 200
_NEEDS = "'ir' and 'visible' columns, or 'a' and 'b'"


def listed_dataset(table: Path) -> Dataset:
    rows = read_table(table, lambda columns: bool(_source_columns(columns)), _NEEDS)
    columns = list(rows[0].cells)
    sources = _source_columns(columns)
    for kind in ("ir", "visible", "truth"):
        if len(alike := [column for column in columns if role(column) == kind]) > 1:
            raise FuselabError(f"{table}: {alike[0]} and {alike[1]} mean the same", "rename one")
    truth = next((column for column in columns if role(column) == "truth"), None)
    naming = next((name for name in _NAMES if any(row.cells.get(name) for row in rows)), None)
    dataset = Dataset(f"a table with the columns {', '.join(sources)}")
    if unused := [column for column in columns if column not in (*sources, truth, naming)]:
        dataset.notes.append(f"{table}: these columns are not used: {', '.join(unused):.200}")
    usable: list[tuple[Row, tuple[Path, ...], Path | None]] = []
    for row in rows:
        try:
            if naming and len(row.text(naming).encode()) > _LONGEST_NAME:
                raise FuselabError(f"{row.place}: {naming} is too long to name a file; shorten it")
            filled = [*sources[:2], *(column for column in sources[2:] if row.cells[column])]
            files = tuple(_file(row, column) for column in filled)
            usable.append((row, files, _file(row, truth) if truth and row.cells[truth] else None))
        except FuselabError as error:
            dataset.problems.append(str(error))
    if naming:
        names = [row.text(naming) for row, _, _ in usable]
    else:
        names = _names_from([files for _, files, _ in usable])
    seen: dict[str, int] = {}
    for name, (row, files, its_truth) in zip(names, usable, strict=True):
        if (line := seen.setdefault(name_key(name), row.line)) != row.line:
            raise FuselabError(
                f"{row.place}: is named {name}, as line {line} is",
                "remove one, or tell them apart in a 'name' column",
            )
        dataset.scenes.append(Scene(name, files, its_truth, role(sources[0]) == "ir"))
    return dataset


def _source_columns(columns: Collection[str]) -> list[str]:
    roles = {role(column): column for column in columns}
    if "ir" in roles and "visible" in roles:
        return [roles["ir"], roles["visible"]]
    places = {column: place for column in columns if (place := position(column)) is not None}
    ordered = sorted(places, key=places.__getitem__)
    while ordered and not is_series(places[column] for column in ordered):
        ordered.pop()  # such as x and y, after a and b
    return ordered


def _file(row: Row, column: str) -> Path:
    # Path.is_file raises an error for a name that is too long.
    if not os.path.isfile(path := row.path(column)):  # noqa: PTH113
        raise FuselabError(
            f"{row.place}: there is no file {path}", "give paths from the table's own folder"
        )
    return path


def _names_from(scenes: list[tuple[Path, ...]]) -> list[str]:
    """The first way of naming that tells all the scenes apart."""

    def readings() -> Iterator[list[str]]:
        if all(_share_a_name(files) for files in scenes):
            yield [untagged(files[0]) for files in scenes]
        yield [files[0].stem for files in scenes]
        yield [files[0].parent.name for files in scenes]

    distinct = (names for names in readings() if len(set(map(name_key, names))) == len(names))
    return next(distinct, next(readings()))


def _share_a_name(files: tuple[Path, ...]) -> bool:
    """As clock-A and clock-B do. In ir/car_1 and vi/car_1, the 1 belongs to the name."""
    stems = {name_key(file.stem) for file in files}
    return len(stems) > 1 and len({name_key(untagged(file)) for file in files}) == 1
