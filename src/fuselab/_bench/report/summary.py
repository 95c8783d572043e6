"""The table of means, for the terminal and Markdown."""

from collections.abc import Mapping

from ..._core.text import for_markdown, one_line
from ..results import Results
from ..statistics import Column, mean_rank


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
    for column in with_rank(columns):
        means = [marked(column, method, {1: "{}*"}, "{} ") for method in results.compared]
        rows.append([one_line(column.metric), *means])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]
    key = " * marks the best." if len(results.compared) > 1 else ""
    return "\n".join([one_line(caption(results, columns)) + key, *lines])


def as_markdown(results: Results, columns: list[Column]) -> str:
    marks = {1: "**{}**", 2: "*{}*"}
    shown = with_rank(columns)
    rows = [
        ["Method", *(f"{for_markdown(c.metric)} {arrow(c)}" for c in shown)],
        [":--", *["--:"] * len(shown)],
        *(
            [for_markdown(method), *(marked(column, method, marks) for column in shown)]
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


def marked(column: Column, method: str, marks: Mapping[int, str], plain: str = "{}") -> str:
    cell = column.cells[method]
    return marks.get(cell.rank, plain).format(column.text(cell.mean))


def with_rank(columns: list[Column]) -> list[Column]:
    return [*columns, ranks] if (ranks := mean_rank(columns)) else columns


def arrow(column: Column) -> str:
    return "↑" if column.higher_is_better else "↓"
