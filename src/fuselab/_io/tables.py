"""Reading CSV files as spreadsheets save them: as lines of cells, or as rows under a header."""

import csv
import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import webencodings

from .._core.errors import FuselabError

Line = tuple[int, list[str]]
"""A line's number in its file, and its cells."""

TOP_LINES = 300  # a header, or the first row of a grid, is among this many that hold anything

_MOST_MEGABYTES = 64
_MOST_LINES = 250_000
_LONGEST_LINE = 1_000_000
_LONGEST_CELL = 1000
_MOST_TABLE_CELLS = 2_000_000
_MOST_COLUMNS = 1000
_SAVE_AS_UTF8 = "save it as 'CSV UTF-8'"


def read_lines(
    path: Path, fit: Callable[[list[str]], int], most_cells: int, *, spaces: bool = False
) -> tuple[str, Iterator[Line]]:
    """The separator under which a file's top lines ``fit`` best, and all its lines split there.

    ``fit`` rates one line's cells, and gives 0 to a title. With ``spaces``, they may separate too.
    """
    texts = _text_lines(path)

    def rating(separator: str) -> int:
        total = 0
        with suppress(FuselabError):  # under a wrong separator, quotes need not pair up
            for _, cells in _top(_split(path, texts, separator)):
                total += fit(cells)
        return total

    # The comma is last, to lose a tie: it may be a decimal comma.
    separator = max("\t;| ," if spaces else "\t;|,", key=rating)
    counts = (len(t.split()) if separator == " " else t.count(separator) + 1 for t in texts if t)
    _check_limit(path, sum(counts), most_cells, "cells")
    return separator, _split(path, texts, separator)


def _text_lines(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            data = file.read(_MOST_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise FuselabError(f"{path}: {error.strerror}", "check the path") from error
    _check_limit(path, len(data) / 10**6, _MOST_MEGABYTES, "MB")
    text: str = webencodings.decode(data, "utf-8", errors="replace")[0]
    if "\0" in text:
        raise FuselabError(f"{path}: is not CSV text, as it holds zero bytes", _SAVE_AS_UTF8)
    text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
    _check_limit(path, text.count("\n") + 1, _MOST_LINES, "lines")
    texts = text.split("\n")
    _check_limit(path, max(map(len, texts)), _LONGEST_LINE, "characters in a line")
    return texts


def _check_limit(path: Path, amount: float, limit: int, unit: str) -> None:
    if amount > limit:
        raise FuselabError(
            f"{path}: is over the limit of {limit:,} {unit} for such a CSV file",
            "check that it is the right file, and delete empty rows and columns",
        )


def _split(path: Path, texts: list[str], separator: str) -> Iterator[Line]:
    # Only a cell whose quote is never closed takes in the empty line that is added here.
    ended = (f"{text}\n" for text in (*texts, ""))
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True)
    number = 1
    try:
        for cells in reader:
            if cells and reader.line_num > len(texts):
                raise FuselabError(f"{path}, line {number}: a quote is never closed", "remove it")
            yield number, list(map(str.strip, cells))
            number = reader.line_num + 1
    except csv.Error as error:
        raise FuselabError(f"{path}, line {number}: is not CSV text ({error})") from error


def _top(lines: Iterable[Line]) -> Iterator[Line]:
    return islice((line for line in lines if any(line[1])), TOP_LINES)


@dataclass(frozen=True)
class Row:
    """One data row, with cells under their lower-case column names."""

    file: Path
    line: int
    cells: dict[str, str]

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}"

    def text(self, column: str) -> str:
        if not self.cells.get(column):
            raise FuselabError(f"{self.place}: {column} is empty", "fill it in or remove the row")
        if len(self.cells[column]) > _LONGEST_CELL:
            raise FuselabError(f"{self.place}: {column} is over {_LONGEST_CELL} characters long")
        if "\N{REPLACEMENT CHARACTER}" in self.cells[column]:
            raise FuselabError(f"{self.place}: {column} is not UTF-8 text", _SAVE_AS_UTF8)
        return self.cells[column]

    def number(self, column: str) -> float:
        """A finite number. A comma is a decimal comma: no column here reaches a thousand."""
        text = self.text(column)
        try:
            value = float(text.replace(",", "."))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise FuselabError(f"{self.place}: {column} is {text[:40]!r}", "write a plain number")
        return value

    def path(self, column: str, folder: str = "") -> Path:
        """A path, relative to the table's own folder, written with either kind of slash."""
        return self.file.parent / folder / self.text(column).replace("\\", "/")


def read_table(path: Path, is_header: Callable[[Collection[str]], bool], needs: str) -> list[Row]:
    """The rows under the first line whose column names satisfy ``is_header``.

    Titles above it, empty rows and repeats of it are skipped. ``needs`` describes the wanted
    columns for the error when no line has them.
    """

    def heads(cells: list[str]) -> bool:
        filled = list(filter(None, cells))
        return len(filled) <= _MOST_COLUMNS and is_header(list(map(_column_name, filled)))

    _, lines = read_lines(path, heads, _MOST_TABLE_CELLS)
    header = next((cells for _, cells in _top(lines) if heads(cells)), None)
    if header is None:
        raise FuselabError(f"{path}: has no header row with {needs}", "add one")
    columns = {place: _column_name(cell) for place, cell in enumerate(header) if cell}
    name, count = Counter(columns.values()).most_common(1)[0]
    if count > 1:
        raise FuselabError(f"{path}: has two columns named {name!r}", "rename one")
    body = [(line, cells) for line, cells in lines if any(cells)]
    _check_limit(path, len(body) * len(columns), _MOST_TABLE_CELLS, "cells")
    rows = []
    for line, cells in body:
        if any(cells[len(header) :]):
            raise FuselabError(
                f"{path}, line {line}: has more cells than the header",
                "put quotes around values that hold the separator",
            )
        named = {name: cells[i] if i < len(cells) else "" for i, name in columns.items()}
        if any(_column_name(cell) != name for name, cell in named.items()):
            rows.append(Row(path, line, named))
    if not rows:
        raise FuselabError(f"{path}: has a header but no rows")
    return rows


def _column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.lower())
