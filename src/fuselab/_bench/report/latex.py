"""The table of means for a paper."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..._core.text import for_latex
from ...metrics._table import ALIASES
from ..statistics import Column, Summary
from .grid import Grid, side_by_side
from .style import TableStyle
from .summary import DAGGER, marked

# Papers write every other metric in capitals.
_SYMBOLS = {
    "qabf": r"$Q^{AB/F}$",
    "nabf": r"$N^{AB/F}$",
    "ncie": r"$Q_\mathrm{NCIE}$",
    "tbc_n": r"TBC$_\mathrm{n}$",
    "refocus": "Refocus",
    **{
        f"q{index}": rf"$Q_\mathrm{{{index.upper()}}}$"
        for index in ("g", "nmi", "p", "w", "e", "y", "cb", "cv")
    },
}
_MARKS = {1: r"\textbf{{{}}}", 2: r"\underline{{{}}}"}
_KEY = "The best is in bold, and the second best is underlined."
_DAGGER = r"$^\dagger$"
_MOST_IN_A_COLUMN = 5  # of a page with two
_MOST_ACROSS = 13
_SHRINK = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
)


@dataclass(frozen=True)
class _Layout:
    """``spans`` are the datasets' names, each with the number of columns under it."""

    spans: dict[str, int]
    header: list[str]
    body: list[list[str]]


def as_latex(summaries: Mapping[str, Summary], style: TableStyle) -> str:
    """One table. By default, a metric is a row only if the usual way is too wide, and wider."""
    grid = side_by_side(summaries, timed=style.time_column, symbol=_symbol, escape=for_latex)
    too_wide = len(grid.columns) > max(_MOST_ACROSS, len(grid.methods) * len(grid.groups))
    turned = too_wide if style.methods_as == "auto" else style.methods_as == "columns"
    layout = _by_metric(grid) if turned else _by_method(grid)
    environment = "table*" if len(layout.header) > 1 + _MOST_IN_A_COLUMN else "table"
    lines = [
        rf"\begin{{{environment}}}",
        r"\centering",
        rf"\caption{{{for_latex(style.caption or f'{grid.caption} {_KEY}')}}}",
        *([rf"\label{{{style.label}}}"] if style.label else []),
        r"\smallskip",
        r"\sbox0{%",
        *_tabular(layout, style.booktabs),
        "}",
        "% With the graphicx package, a table that is too wide shrinks to fit.",
        _SHRINK,
        r"\usebox0",
        *_footnote(summaries, grid, style),
        rf"\end{{{environment}}}",
    ]
    return "\n".join(lines) + "\n"


def _footnote(summaries: Mapping[str, Summary], grid: Grid, style: TableStyle) -> list[str]:
    notes = grid.footnotes
    used = {name for one in summaries.values() for name in one.results.scoring.by_convention}
    if style.caption and len(used) == 1:  # the usual caption would have named it
        notes = [f"Convention: {used.pop()}.", *notes]
    text = " ".join(notes).replace(DAGGER, _DAGGER)
    return [
        r"\par\smallskip",
        rf"\parbox{{\linewidth}}{{\footnotesize\raggedright {text}}}",
    ] * bool(notes)


def _by_method(grid: Grid) -> _Layout:
    return _Layout(
        {name: len(columns) for name, columns in grid.groups.items()},
        ["Method", *(_heading(column, grid) for column in grid.columns)],
        [[for_latex(m), *(_cell(column, m) for column in grid.columns)] for m in grid.methods],
    )


def _by_metric(grid: Grid) -> _Layout:
    groups = [{c.metric: c for c in columns} for columns in grid.groups.values()]
    body = []
    for metric in dict.fromkeys(metric for group in groups for metric in group):
        columns = [group.get(metric) for group in groups]
        warned = max(filter(None, columns), key=lambda column: bool(column.fooled_by))
        cells = [_cell(column, method) for column in columns for method in grid.methods]
        body.append([_heading(warned, grid), *cells])
    if grid.ranks:  # it is over every dataset, so it is the same under each
        ranks = [_cell(grid.ranks, method) for method in grid.methods]
        body.append([_heading(grid.ranks, grid), *ranks * len(groups)])
    header = ["Metric", *[for_latex(method) for method in grid.methods] * len(groups)]
    return _Layout(dict.fromkeys(grid.groups, len(grid.methods)), header, body)


def _tabular(layout: _Layout, booktabs: bool) -> list[str]:
    top, middle, bottom = (
        (r"\toprule", r"\midrule", r"\bottomrule") if booktabs else (r"\hline",) * 3
    )
    lines = [rf"\begin{{tabular}}{{l{'r' * (len(layout.header) - 1)}}}", top]
    if len(layout.spans) > 1:
        titles, rules, start = [""], "", 2
        for name, count in layout.spans.items():
            titles.append(rf"\multicolumn{{{count}}}{{c}}{{{for_latex(name)}}}")
            rules += (
                r"\cmidrule(lr)" if booktabs else r"\cline"
            ) + f"{{{start}-{start + count - 1}}}"
            start += count
        lines += [_line(titles), rules]
    lines += [_line(layout.header), middle, *map(_line, layout.body), bottom]
    return [*lines, r"\end{tabular}%"]


def _line(cells: list[str]) -> str:
    # booktabs would read a bracket after a rule as that rule's argument.
    return ("{}" if cells[0].startswith("(") else "") + " & ".join(cells) + r" \\"


def _symbol(column: Column) -> str:
    name = column.metric
    if not column.built_in:
        return for_latex(name)
    key = name if name in _SYMBOLS else ALIASES.get(name, name)
    return _SYMBOLS.get(key, for_latex(key.upper().replace("_", "-")))


def _heading(column: Column, grid: Grid) -> str:
    if column is grid.ranks:
        symbol = "Mean rank" if len(grid.groups) == 1 else "Overall rank"
    else:
        symbol = _symbol(column)
    symbol += _DAGGER * bool(column.fooled_by)
    return symbol + (r" $\uparrow$" if column.higher_is_better else r" $\downarrow$")


def _cell(column: Column | None, method: str) -> str:
    if column is None or method not in column.cells:
        return "--"
    return marked(column, method, _MARKS).replace("-", "$-$")
