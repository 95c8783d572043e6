"""Grids of numbers in text files, as thermal sensors and their makers' programs save them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError
from ..._core.temperature import unit_called
from ..tables import TOP_LINES, Line, read_lines

SUFFIXES = (".csv", ".tsv")

_MOST_CELLS = 6_000_000  # microscanning cameras reach 2560x2048
_SAMPLE = 100  # cells of a line, which are enough to tell what kind of line it is
_NUMBER = re.compile(r"[-+]?(\d+(\.\d*|,\d+)?|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_LIKE_A_NUMBER = re.compile(r"\W{0,2}\d|nan$", re.IGNORECASE)
_SPREADSHEET_ERROR = re.compile(r"#\S+[!?]|#N/?[ADV]|#{3,}|Err:\d+")
_THOUSANDS = re.compile(r"(?<!\S)-?[1-9]\d{0,2}[.,]\d{3}(?!\S)")
_HUNDREDS = re.compile(r"(?<!\S)\d{3}(?!\S)")
_NO_COUNT = re.compile(r"(?<!\S)(?!(-?([1-9]\d{0,2}[.,]\d{3}|\d{1,3})|nan|NaN)(?!\S))\S")
_UNIT = re.compile(r"\W*(deg ?)?[CFK]\W*")
_NAMED_UNIT = re.compile(r"(?i)(?:[°º]|\bdeg ?)[CF]\b|[(\[]K[)\]]|celsius|fahrenheit|kelvin")
_FRAME_LABEL = re.compile(r"Frame \d+")  # FLIR Tools puts it before the first row


@dataclass(frozen=True)
class _Row:
    line: int
    values: Array
    filled: Array


def read_grid(path: Path) -> Array:
    """One line for each row of pixels, without titles, labels and margins. Empty cells are NaN."""
    separator, lines = read_lines(path, _fit, _MOST_CELLS, spaces=True)
    body = _refusing_thousands(path, _under_the_titles(path, lines), separator)
    rows = [_row(path, line, cells) for line, cells in body if len(cells) > 1 or any(cells)]
    grid = _without_labels(_without_margins(path, rows)) if rows else np.empty((0, 0))
    if min(grid.shape) < 2:
        raise FuselabError(
            f"{path}: holds no grid of numbers", "give a line for each row of pixels"
        )
    with np.errstate(over="ignore"):
        return grid.astype(np.float32)


def stated_unit(path: Path) -> str | None:
    """That of a title such as "Temperature (°F)". One with a number is some setting's."""
    _, lines = read_lines(path, _fit, _MOST_CELLS, spaces=True)
    titles = (" ".join(_sample(cells)) for _, cells in islice(lines, TOP_LINES))
    words = (
        word
        for title in titles
        if not re.search(r"\d", title)
        for word in _NAMED_UNIT.findall(title)
    )
    units = set(map(unit_called, words))
    return units.pop() if len(units) == 1 else None


def _sample(cells: list[str]) -> list[str]:
    return list(islice(filter(None, cells), _SAMPLE))


def _fit(cells: list[str]) -> int:
    """Spoilt numbers only break a tie, so that an error can name the cell."""
    sample = [cell[:40] for cell in _sample(cells)]
    surplus = sum(1 if _NUMBER.fullmatch(cell) else -1 for cell in sample)
    spoilt = sum(1 for cell in sample if _LIKE_A_NUMBER.match(cell))
    return max(0, surplus) * _SAMPLE * TOP_LINES + spoilt


def _number(cell: str) -> float:
    return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan")


def _is_number(cell: str) -> bool:
    try:
        _number(cell)
    except ValueError:
        return False
    return True


def _under_the_titles(path: Path, lines: Iterator[Line]) -> Iterator[Line]:
    """Nothing, if no line near the top holds only numbers."""
    titles: list[Line] = []
    empty: list[Line] = []
    first = None
    for line, cells in lines:
        if cells and _FRAME_LABEL.fullmatch(cells[0]):
            cells[0] = ""
        if not any(cells):
            empty.append((line, cells))
        elif all(map(_is_number, _sample(cells))):
            first = line, cells
            break
        else:
            titles.append((line, cells))
            empty.clear()
            if len(titles) == TOP_LINES:
                break
    width = max((len(_sample(cells)) for _, cells in ([first] if first else titles)), default=0)
    for line, cells in titles:
        if _is_spoilt_row(cells, width):
            raise _naming_the_cell(path, line, cells)
    return chain(empty, [first], lines) if first else iter(())


def _refusing_thousands(path: Path, lines: Iterator[Line], separator: str) -> Iterator[Line]:
    """Passes the lines on, and fails at their end if 8,123 is likelier a count than a fraction.

    It is so if all values are written like that or whole, and either some of the whole ones are in
    the hundreds, or commas also separate the cells.
    """
    example, has_hundreds = None, False
    for index, (line, cells) in enumerate(lines):
        yield line, cells
        values = " ".join(cells[1:])  # the first column and the first row may be labels
        if _NO_COUNT.search(values):
            yield from lines
            return
        if not example and (found := _THOUSANDS.search(values)):
            example = line, values.count(" ", 0, found.start()) + 2, found[0]
        has_hundreds |= index > 0 and not has_hundreds and bool(_HUNDREDS.search(values))
    if example and (has_hundreds or separator in example[2]):
        line, column, cell = example
        raise FuselabError(
            f"{path}: line {line}, column {column} is {cell!r}, which may mean "
            f"{_number(cell):g} or {_number(cell) * 1000:.0f}",
            "save the grid with a decimal point and no thousands separator",
        )


def _is_spoilt_row(cells: list[str], width: int) -> bool:
    """Whether a line with text, above rows of ``width`` values, is one of them and no title."""
    sample = _sample(cells)
    if len(cells) >= width > 1 and any(map(_SPREADSHEET_ERROR.fullmatch, sample)):
        return True
    if all(map(_is_number, sample[1:])) and _counts_up(np.array(list(map(_number, sample[1:])))):
        return False  # the columns' numbers, after a word in the corner
    numbers = sum(1 for cell in sample if _LIKE_A_NUMBER.match(cell))
    if len(sample) == width > 1:  # names of columns differ from each other, unless they are units
        return numbers > 0 or (len(set(sample)) == 1 and not _UNIT.fullmatch(sample[0]))
    return numbers > max(1, width / 2)


def _row(path: Path, line: int, cells: list[str]) -> _Row:
    try:
        values = np.fromiter(map(_number, cells), np.float64, len(cells))
    except ValueError:
        raise _naming_the_cell(path, line, cells) from None
    return _Row(line, values, np.fromiter(map(bool, cells), bool, len(cells)))


def _naming_the_cell(path: Path, line: int, cells: list[str]) -> FuselabError:
    column, cell = next(found for found in enumerate(cells, start=1) if not _is_number(found[1]))
    return FuselabError(
        f"{path}: line {line}, column {column} is {cell[:40]!r}, which is not a number",
        "write a plain number or nan there",
        "delete the line if it is no row of pixels",
    )


def _without_margins(path: Path, rows: list[_Row]) -> Array:
    """Spreadsheets save empty rows and columns around a grid. Those of ``nan`` are pixels."""
    ends = [row.filled.tobytes().rfind(1) + 1 for row in rows]
    width = max(ends)
    for row, end in zip(rows, ends, strict=True):
        if end and len(row.values) < width:
            raise FuselabError(
                f"{path}: line {row.line} has {len(row.values)} values, but line "
                f"{rows[ends.index(width)].line} has {width}"
            )
    rows = [row for row in rows if len(row.values) >= width]
    width = min(len(row.values) for row in rows)
    filled = np.array([row.filled[:width] for row in rows])
    used_rows, used_columns = (np.asarray(filled.any(axis)) for axis in (1, 0))
    # The corner between the numbers of the rows and of the columns is no gap.
    has_gaps = not filled[used_rows][:, used_columns].ravel()[1:].all()
    if (doubt := _doubtful(used_rows, has_gaps, usual_margin=0)) is not None:
        raise _empty_or_unmeasured(path, f"line {rows[doubt].line}")
    # A line may start or end with its separator.
    if (doubt := _doubtful(used_columns, has_gaps, usual_margin=1)) is not None:
        raise _empty_or_unmeasured(path, f"column {doubt + 1}")
    columns = _span(used_columns)
    return np.array([row.values[columns] for row in rows[_span(used_rows)]])


def _span(used: Array) -> slice:
    places = np.flatnonzero(used)
    return slice(places[0], places[-1] + 1)


def _doubtful(used: Array, has_gaps: bool, usual_margin: int) -> int | None:
    """An empty row or column that could as well be pixels as spacing.

    Where other empty cells stand for pixels, so may a margin. Where none do, one inside may not.
    """
    span = _span(used)
    if not has_gaps:
        return None if used[span].all() else int(span.start + used[span].argmin())
    if span.start > usual_margin:
        return int(span.start - 1)
    return int(span.stop) if len(used) - span.stop > usual_margin else None


def _empty_or_unmeasured(path: Path, place: str) -> FuselabError:
    return FuselabError(
        f"{path}: {place} has only empty cells, which may or may not be pixels",
        "delete it",
        "write nan in its cells",
    )


def _without_labels(grid: Array) -> Array:
    """Tables may number their rows, their columns or both."""
    if min(grid.shape) < 2:
        return grid
    if np.isnan(grid[0, 0]) and _counts_up(grid[0, 1:], 2) and _counts_up(grid[1:, 0], 2):
        return grid[1:, 1:]
    if _starts_with_labels(grid):
        grid = grid[1:]
    return grid[:, 1:] if _starts_with_labels(grid.T) else grid


def _starts_with_labels(grid: Array) -> bool:
    """In a test pattern, the next row rises by ones too."""
    return _counts_up(grid[0]) and not np.array_equal(grid[1], grid[1, 0] + grid[0] - grid[0, 0])


def _counts_up(values: Array, least: int = 4) -> bool:
    count = len(values)
    return count >= least and any(np.array_equal(values, np.arange(count) + i) for i in (0, 1))
