"""Grids of numbers in text files, as thermal sensors and their makers' programs save them."""

import codecs
import re
from pathlib import Path

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError

SUFFIXES = (".csv", ".tsv")


def read_grid(path: Path) -> Array:
    """One line for each row of pixels. Lines of text above them are skipped; blanks are NaN."""
    data = path.read_bytes()
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    lines = data.decode("utf-16" if wide else "utf-8-sig", "replace").rstrip("\r\n ").splitlines()
    separator = next((mark for mark in ";\t," if lines and mark in lines[-1]), None)
    rows: list[list[float]] = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        cells = [cell.strip(' "').replace(",", ".") for cell in line.split(separator)]
        if not rows and re.fullmatch(r"Frame \d+", cells[0]):  # FLIR Tools' label
            cells[0] = ""
        try:
            row = [float(cell or "nan") for cell in cells]
        except ValueError:
            if not rows:
                continue
            raise FuselabError(f"{path}: line {number} holds more than numbers") from None
        if rows and len(row) != len(rows[0]):
            raise FuselabError(
                f"{path}: line {number} has {len(row)} values, but others have {len(rows[0])}"
            )
        if rows or not np.isnan(row).all():
            rows.append(row)
    grid = _without_labels(np.array(rows, ndmin=2))
    if min(grid.shape) < 2:
        raise FuselabError(
            f"{path}: holds no grid of numbers", "give a line for each row of pixels"
        )
    with np.errstate(over="ignore"):
        return grid.astype(np.float32)


def _without_labels(grid: Array) -> Array:
    """Tables may number their rows and columns, or start or end each line with a separator."""
    if grid.size and np.isnan(grid[:, -1]).all():
        grid = grid[:, :-1]
    if grid.size and (_counts_up(grid[0]) or (np.isnan(grid[0, 0]) and _counts_up(grid[0, 1:]))):
        grid = grid[1:]
    if grid.size and (np.isnan(grid[:, 0]).all() or _counts_up(grid[:, 0])):
        grid = grid[:, 1:]
    return grid


def _counts_up(values: Array) -> bool:
    return len(values) > 3 and values[0] in (0, 1) and bool((np.diff(values) == 1).all())
