"""Grids and tables, saved as spreadsheets and Windows save them."""

import re

import numpy as np
import pytest

from fuselab import FuselabError
from fuselab._io.formats.grid import read_grid
from fuselab._io.tables import read_table

GRID = np.random.default_rng(0).integers(-40, 400, (5, 6)) / 4 + 0.125
GRID[0, 1] = 20.25
ROWS = [[str(value) for value in row] for row in GRID]


@pytest.fixture
def saved(tmp_path):
    def save(content, separator=",", ending="\n", encoding="utf-8"):
        if not isinstance(content, str):
            content = "".join(separator.join(cells) + ending for cells in content)
        (tmp_path / "a.csv").write_bytes(content.encode(encoding))
        return tmp_path / "a.csv"

    return save


def changed(cell, rows, columns):
    cells = np.array(ROWS, object)
    cells[rows, columns] = cell
    return cells.tolist()


def read_xy(path):
    rows = read_table(path, lambda names: {"x", "y"} <= set(names), "x and y")
    return [[row.number("x"), row.number("y")] for row in rows]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize("marks", [",.", ";,", "\t,", "|."])
def test_every_way_of_saving_gives_the_same_values(saved, encoding, ending, marks):
    rows = [[cell.replace(".", marks[1]) for cell in row] for row in ROWS]
    title, way = ["Café; in °C, by day"], (marks[0], ending, encoding)
    assert np.array_equal(read_grid(saved([title, *rows], *way)), GRID)
    assert read_xy(saved([title, ["X", "Y", *"abcd"], *rows], *way)) == GRID[:, :2].tolist()


@pytest.mark.parametrize(
    "rows",
    [
        [*ROWS, *[[""] * 6] * 3],
        [[""] * 6, *ROWS, ["", ""]],
        [["", "", *row, "", "", ""] for row in ROWS],
        [[f'"{cell}"'.replace(".", ",") for cell in row] for row in ROWS],
        [["Emissivity", "0.95", *[""] * 4], ["", "Distance:", "1 m"], *ROWS],
        [list("abcdef"), ["°C"] * 6, *ROWS],
        [["y/x", *"123456"], *([str(y + 1), *row] for y, row in enumerate(ROWS))],
        [list("012345"), *ROWS],
        [["  ".join(["", *row, ""]).replace(".", ",")] for row in ROWS],
    ],
)
def test_margins_titles_and_labels_are_no_pixels(saved, rows):
    assert np.array_equal(read_grid(saved(rows)), GRID)


@pytest.mark.parametrize("place", [np.s_[:, 0], np.s_[:, -1], np.s_[0, :], np.s_[-1, :]])
def test_an_edge_of_nan_is_part_of_the_grid(saved, place):
    expected = GRID.copy()
    expected[place] = np.nan
    np.testing.assert_array_equal(read_grid(saved(changed("nan", *place))), expected)


def test_a_ramp_is_not_taken_for_labels(saved):
    ramp = np.add.outer(range(5), range(6))
    assert np.array_equal(read_grid(saved(ramp.astype(str))), ramp)


@pytest.mark.parametrize("cell", ["#VALUE!", "#N/A", "#WERT!", "n/a", "---", ">150"])
@pytest.mark.parametrize(
    ("place", "words"),
    [
        (np.s_[0, 0], "line 1, column 1"),
        (np.s_[0, 3], "line 1, column 4"),
        (np.s_[0, :], "line 1, column 1"),
        (np.s_[0, 1:], "line 1, column 2"),
        (np.s_[:, 2], "line 1, column 3"),
        (np.s_[4, 5], "line 5, column 6"),
    ],
)
def test_a_cell_that_is_no_number_is_named(saved, cell, place, words):
    with pytest.raises(FuselabError, match=re.escape(f"{words} is '{cell}'")):
        read_grid(saved(changed(cell, *place)))


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (changed("", 2, np.s_[:]), "line 3 has only empty cells"),
        (changed("", np.s_[:], 2), "column 3 has only empty cells"),
        ([*changed("", 2, 2), [""] * 6], "line 6 has only empty cells"),
        ([['"8,123"', '"8,456"']] * 2, "line 1, column 2 is '8,456', which may mean 8.456 or 8456"),
        ([["990;995"], ["998;1.002"], ["997;999"]], "line 2, column 2 is '1.002'"),
        ([*ROWS, ROWS[0][:4]], "line 6 has 4 values"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(saved, rows, words):
    with pytest.raises(FuselabError, match=words):
        read_grid(saved(rows))


def test_a_unit_in_every_cell_is_named(saved):
    with pytest.raises(FuselabError, match=r"line 1, column 1 is '20\.5°C'"):
        read_grid(saved([["20.5°C"] * 4] * 3))


def test_three_decimals_are_no_thousands(saved):
    assert read_grid(saved("20,125;21,375\n20;36,625")).tolist() == [[20.125, 21.375], [20, 36.625]]


def test_an_open_quote_does_not_swallow_the_rows_below(saved):
    with pytest.raises(FuselabError, match="line 2: a quote is never closed"):
        read_xy(saved('x,y,note\n1,2,"door\n3,4,roof\n'))


@pytest.mark.parametrize("read", [read_grid, read_xy])
@pytest.mark.parametrize(
    ("piece", "count", "limit"),
    [
        ("20.5," * 199 + "20.5\n", 72_000, "64 MB"),
        ("1,", 600_000, "1,000,000 characters"),
        (",,\n", 3_000_000, "250,000 lines"),
        ("1," * 999 + "1\n", 6001, "[26],000,000 cells"),
    ],
    ids=["bytes", "line", "lines", "cells"],
)
def test_a_file_over_a_limit_is_refused(saved, read, piece, count, limit):
    path = saved("x,y\n" + piece * count)
    with pytest.raises(FuselabError, match=f"over the limit of {limit}"):
        read(path)
    path.unlink()


def test_a_large_sensors_grid_is_read(saved):
    assert read_grid(saved([["20,125"] * 1280] * 1024, ";")).shape == (1024, 1280)
