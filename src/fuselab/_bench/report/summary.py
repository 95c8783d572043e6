"""The table of means, for the terminal and Markdown."""

from collections.abc import Callable, Mapping
from operator import attrgetter

from ..._core.text import for_markdown, one_line
from ..results import Results
from ..statistics import Column, mean_rank, time_column
from .style import TableStyle
from .verdicts import listed, too_few_scenes

DAGGER = "†"


def caption(results: Results, columns: list[Column]) -> str:
    """What the means are over, and under which convention."""
    count, scoring = len(results.shared), results.scoring
    total = "" if count == len(results.scenes) else f" of {len(results.scenes)}"
    scenes = "scene" if len(results.scenes) == 1 else "scenes"
    used = list(scoring.by_convention) or [scoring.convention]
    conventions = f"{listed(used)} convention{'s' * (len(used) > 1)}"
    parts = [f"Means over {count}{total} {scenes}, in the {conventions}."]
    if fewer := [f"{c.metric} ({len(c.scenes)})" for c in columns if len(c.scenes) < count]:
        parts.append(f"Over fewer, as some scores are undefined or infinite: {', '.join(fewer)}.")
    if failed := sorted({row.method for row in results.rows} - results.compared.keys()):
        parts.append(f"Left out, having no scores: {', '.join(failed)}.")
    if scoring.margin:
        parts.append(f"Without {scoring.margin} pixels at each edge.")
    if scoring.crop_border:
        parts.append("Without any uniform border around the sources.")
    return " ".join(parts)


def footnotes(
    results: Results,
    columns: list[Column],
    symbol: Callable[[Column], str] = attrgetter("metric"),
    escape: Callable[[str], str] = str,
) -> list[str]:
    """What a reader of the table must know, whatever its caption says.

    ``symbol`` names a metric as its heading does, and ``escape`` is for every other name.
    """
    notes, symbols = [], {column.metric: symbol(column) for column in columns}
    if len(groups := results.scoring.by_convention) > 1:
        each = (f"{name} for {listed([symbols[m] for m in own])}" for name, own in groups.items())
        notes.append(f"Conventions: {'; '.join(each)}.")
    fooled: dict[tuple[str, ...], list[str]] = {}
    for column in columns:
        if column.fooled_by:
            fooled.setdefault(column.fooled_by, []).append(symbol(column))
    if fooled:
        each = (f"{' or '.join(decoys)} in {listed(names)}" for decoys, names in fooled.items())
        scene = escape(results.shared[0].name)
        notes.append(f"{DAGGER} On scene {scene}, no method beats {'; '.join(each)}.")
    notes += [
        f"{symbol(column)} resolves no difference under {column.resolution:g}, "
        "so closer means share their mark."
        for column in columns
        if column.resolution
    ]
    if results.method_problems:
        notes.append(
            f"Some results of {escape(listed(list(results.method_problems)))} look broken."
        )
    if count := len(results.dataset_problems):
        notes.append(f"In {count} of the scenes, two sources are the same picture.")
    return notes


def as_text(results: Results, columns: list[Column]) -> str:
    """One metric a line, since there are usually more of them than methods."""
    rows = [["", *(f"{one_line(method)} " for method in results.compared)]]
    for column in with_rank(columns):
        means = [marked(column, method, {1: "{}*"}, "{} ") for method in results.compared]
        rows.append([one_line(_title(column)), *means])
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in rows
    ]
    key = " * marks the best." if len(results.compared) > 1 else ""
    return "\n".join(
        [
            one_line(caption(results, columns)) + key,
            *lines,
            *map(one_line, footnotes(results, columns)),
        ]
    )


def as_markdown(results: Results, columns: list[Column], style: TableStyle) -> str:
    marks = {1: "**{}**", 2: "*{}*"}
    shown = with_rank(columns) + [time_column(results)] * style.time_column
    rows = [
        ["Method", *(f"{for_markdown(_title(c))} {arrow(c)}" for c in shown)],
        *(
            [for_markdown(method), *(marked(column, method, marks) for column in shown)]
            for method in results.compared
        ),
    ]
    if style.methods_as == "columns":
        rows = [list(cells) for cells in zip(*rows, strict=True)]
        rows[0][0] = "Metric"
    rows.insert(1, [":--", *["--:"] * (len(rows[0]) - 1)])
    lines = [
        f"{for_markdown(caption(results, columns))} **Best**, *second best*.",
        "",
        *(f"| {' | '.join(cells)} |" for cells in rows),
    ]
    for note in filter(
        None, [*footnotes(results, columns), too_few_scenes(columns, intervals=False)]
    ):
        lines += ["", for_markdown(note)]
    for title, problems in {"Not scored:": results.problems, "Problems:": results.doubts}.items():
        if problems:
            lines += ["", title, "", *(f"- {for_markdown(problem)}" for problem in problems)]
    return "\n".join(lines) + "\n"


def marked(column: Column, method: str, marks: Mapping[int, str], plain: str = "{}") -> str:
    if (cell := column.cells.get(method)) is None:
        return "n/a"
    return marks.get(cell.mark, plain).format(column.text(cell.mean))


def with_rank(columns: list[Column]) -> list[Column]:
    return [*columns, ranks] if (ranks := mean_rank(columns)) else columns


def _title(column: Column) -> str:
    return column.metric + DAGGER * bool(column.fooled_by)


def arrow(column: Column) -> str:
    return "↑" if column.higher_is_better else "↓"
