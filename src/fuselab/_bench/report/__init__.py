"""The files that a benchmark writes."""

from pathlib import Path

from ..._io.output import Drafts
from ..results import Results
from ..statistics import Column
from .page import as_html
from .scores import as_csv, as_json
from .summary import as_latex, as_markdown

PAGE = "report.html"
FILES = {
    "scores.csv": as_csv,
    "scores.json": as_json,
    "summary.md": as_markdown,
    "summary.tex": as_latex,
    PAGE: as_html,
}


def write_reports(results: Results, columns: list[Column], folder: Path, drafts: Drafts) -> None:
    for name, render in FILES.items():
        text = render(results, columns)
        drafts.write_bytes(folder / name, text.encode(errors="backslashreplace"))
