"""The table of means, for the terminal, Markdown and LaTeX."""

from collections.abc import Mapping

from ..._core.text import for_latex, for_markdown, one_line
from ..._core.work import spans
from ..results import Results
from ..statistics import Column

_LATEX_COLUMNS = 7  # as many as fit across a page


def caption(results: Results, columns: list[Column]) -> str:
    """What the means are over, and under which convention."""
    count, scoring = len(results.shared), results.scoring
    total = "" if count == len(results.scenes) else f" of {len(results.scenes)}"
    scenes = "scene" if len(results.scenes) == 1 else "scenes"
    parts = [f"Means over {count}{total} {scenes}, in the {scoring.convention} convention."]
    if fewer := [f"{c.metric} ({len(c.scenes)})" for c in columns if len(c.scenes) < count]:
        parts.append(f"Over fewer, as some scores are undefined or infinite: {', '.join(fewer)}.")
    if failed := sorted({row.method for row in results.rows} - results.compared.keys()):
        parts.append(f"Left out, having no scores: {', '.join(failed)}.")
    if scoring.margin:
        parts.append(f"Without {scoring.margin} pixels at each edge.")
    if scoring.crop_border:
        parts.append("Without any uniform border around the sources.")
    return " ".join(parts)


def as_text(results: Results, columns: list[Column]) -> str:
    """One metric a line, since there are usually more of them than methods."""
    rows = [["", *(f"{one_line(method)} " for method in results.compared)]]
    for column in columns:
        means = [_marked(column, method, {1: "{}*"}, "{} ") for method in results.compared]
        rows.append([column.metric, *means])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]
    key = " * marks the best." if len(results.compared) > 1 else ""
    return "\n".join([one_line(caption(results, columns)) + key, *lines])


def as_markdown(results: Results, columns: list[Column]) -> str:
    marks = {1: "**{}**", 2: "*{}*"}
    rows = [
        ["Method", *(f"{c.metric} {'↑' if c.higher_is_better else '↓'}" for c in columns)],
        [":--", *["--:"] * len(columns)],
        *(
            [for_markdown(method), *(_marked(column, method, marks) for column in columns)]
            for method in results.compared
        ),
    ]
    lines = [
        f"{for_markdown(caption(results, columns))} **Best**, *second best*.",
        "",
        *(f"| {' | '.join(cells)} |" for cells in rows),
    ]
    if results.problems:
        lines += ["", "Not scored:", "", *(f"- {for_markdown(p)}" for p in results.problems)]
    return "\n".join(lines) + "\n"


def as_latex(results: Results, columns: list[Column]) -> str:
    """A table that needs no package."""
    marks = {1: r"\textbf{{{}}}", 2: r"\underline{{{}}}"}
    arrows = {True: r"$\uparrow$", False: r"$\downarrow$"}
    key = "The best is in bold, and the second best is underlined."
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{for_latex(caption(results, columns))} {key}}}",
    ]
    for span in spans(len(columns), _LATEX_COLUMNS):
        part = columns[span]
        rows = [
            ["Method", *(f"{for_latex(c.metric)} {arrows[c.higher_is_better]}" for c in part)],
            *(
                [for_latex(method), *(_marked(column, method, marks) for column in part)]
                for method in results.compared
            ),
        ]
        header, *body = (" & ".join(cells) + r" \\" for cells in rows)
        lines += [rf"\begin{{tabular}}{{l{'r' * len(part)}}}", r"\hline", header, r"\hline"]
        lines += [*body, r"\hline", r"\end{tabular}\par\medskip"]
    return "\n".join([*lines, r"\end{table}"]) + "\n"


def _marked(column: Column, method: str, marks: Mapping[int, str], plain: str = "{}") -> str:
    cell = column.cells[method]
    return marks.get(cell.rank, plain).format(column.text(cell.mean))
