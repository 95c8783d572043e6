"""The files that a benchmark writes."""

from pathlib import Path

from ..._io.output import Drafts
from ..statistics import Summary
from .figure import FIGURE_FILES, Inset, draw_figure
from .latex import as_latex
from .page import as_html
from .scores import as_csv, as_json
from .style import TableStyle
from .summary import as_markdown

PAGE = "report.html"
LATEX = "summary.tex"
_MARKDOWN = "summary.md"
_WRITERS = {"scores.csv": as_csv, "scores.json": as_json, PAGE: as_html}
FILES = (*_WRITERS, _MARKDOWN, LATEX)


def write_reports(
    summary: Summary, style: TableStyle, insets: list[Inset], folder: Path, drafts: Drafts
) -> None:
    for name, render in _WRITERS.items():
        _write(drafts, folder / name, render(summary.results, summary.columns))
    _write(drafts, folder / _MARKDOWN, as_markdown(summary.results, summary.columns, style))
    write_latex({"": summary}, style, folder, drafts)
    if insets:
        for name, content in zip(FIGURE_FILES, draw_figure(summary.results, insets), strict=True):
            drafts.write_bytes(folder / name, content)


def write_latex(
    summaries: dict[str, Summary], style: TableStyle, folder: Path, drafts: Drafts
) -> None:
    _write(drafts, folder / LATEX, as_latex(summaries, style))


def _write(drafts: Drafts, path: Path, text: str) -> None:
    drafts.write_bytes(path, text.encode(errors="backslashreplace"))
