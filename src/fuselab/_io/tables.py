"""Reading CSV files as spreadsheets save them."""

import csv
import io
import math
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import FuselabError

_SEPARATORS = ",;\t|"
_LONGEST_CELL = 1000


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

    That line decides the separator. Titles above it, empty rows and repeats of it are skipped.
    ``needs`` describes the wanted columns for the error when no line has them.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
        found = [
            table
            for separator in _SEPARATORS
            if (table := _split_at_header(text, separator, is_header))
        ]
    except UnicodeDecodeError as error:
        raise FuselabError(f"{path}: is not UTF-8 text", "save it as 'CSV UTF-8'") from error
    except OSError as error:
        raise FuselabError(f"{path}: {error.strerror}", "check the path") from error
    except csv.Error as error:
        raise FuselabError(f"{path}: is not a CSV table ({error})") from error
    if not found:
        raise FuselabError(f"{path}: has no header row with {needs}", "add one")
    header, body = found[0]
    named = [name for name in header if name]
    if repeated := sorted({name for name in named if named.count(name) > 1}):
        raise FuselabError(f"{path}: has two columns named {repeated[0]!r}", "rename one")
    rows = []
    for line, cells in body:
        if any(cells[len(header) :]):
            raise FuselabError(
                f"{path}, line {line}: has more cells than the header",
                "put quotes around values that hold the separator",
            )
        if any(cells) and _column_names(cells) != header:
            filled = cells + [""] * len(header)
            rows.append(Row(path, line, dict(zip(header, filled, strict=False))))
    if not rows:
        raise FuselabError(f"{path}: has a header but no rows")
    return rows


def _column_names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.lower()) for cell in cells]


def _split_at_header(
    text: str, separator: str, is_header: Callable[[Collection[str]], bool]
) -> tuple[list[str], list[tuple[int, list[str]]]] | None:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    lines = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    for _, cells in lines:
        if is_header(header := _column_names(cells)):
            return header, list(lines)
    return None
