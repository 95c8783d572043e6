"""Every score, as CSV and JSON."""

import csv
import io
import json
import math

from ..._core.text import for_json, for_spreadsheet
from ..._version import __version__
from ..results import Results
from ..statistics import Column, mean_rank, median_seconds

_VERSION = 1


def as_csv(results: Results, columns: list[Column]) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # without it, Excel misreads names that are not ASCII
    writer = csv.writer(text)
    metrics, shared = results.metrics, set(results.shared)
    headings = map(for_spreadsheet, metrics)
    writer.writerow(
        ["convention", "method", "scene", "file", *headings, "seconds", "compared", "error"]
    )
    for row in results.rows:
        names = (results.scoring.convention, row.method, row.scene.name, str(row.file or ""))
        scores = [row.scores.get(metric, math.nan) for metric in metrics]
        writer.writerow(
            [
                *map(for_spreadsheet, names),
                *("" if math.isnan(value) else value for value in scores),
                row.seconds,
                int(row.scene in shared and not row.error),
                for_spreadsheet(row.error or ""),
            ]
        )
    return text.getvalue()


def as_json(results: Results, columns: list[Column]) -> str:
    seconds, ranks = median_seconds(results), mean_rank(columns)
    document = {
        "version": _VERSION,
        "fuselab": __version__,
        "convention": results.scoring.convention,
        "parameters": results.parameters,
        "results": [
            {
                "file": row.file and str(row.file),
                "method": row.method,
                "scene": row.scene.name,
                "scores": {name: for_json(value) for name, value in row.scores.items()},
                "seconds": row.seconds,
                "error": row.error,
            }
            for row in results.rows
        ],
        "summary": [
            {
                "method": method,
                "seconds": seconds.get(method),
                "mean_rank": ranks and ranks.cells[method].mean,
                "scores": {column.metric: _statistics(column, method) for column in columns},
            }
            for method in results.compared
        ],
        "problems": results.problems,
        "notes": results.notes,
    }
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def _statistics(column: Column, method: str) -> dict[str, float | None]:
    cell = column.cells[method]
    return {
        "mean": for_json(cell.mean),
        "low": for_json(cell.low),
        "high": for_json(cell.high),
        "p": for_json(cell.p),
        "rank": cell.rank or None,
        "images": len(column.scenes),
    }
