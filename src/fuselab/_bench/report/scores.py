"""Every score, as CSV and JSON."""

import csv
import io
import json
import math

from ..._core.text import for_json, for_spreadsheet
from ..._version import __version__
from ..results import Results
from ..significance import holm
from ..statistics import Column, mean_rank, median_seconds
from .verdicts import too_few_scenes, verdict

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
    exceptions = (f"{metric}={name}" for metric, name in results.scoring.exceptions.items())
    convention = ",".join([results.scoring.convention, *exceptions])
    for row in results.rows:
        names = (convention, row.method, row.scene.name, str(row.file or ""))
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
                "method_seconds": results.method_seconds.get(method),
                "mean_rank": ranks and ranks.cells[method].mean,
                "scores": {column.metric: _statistics(column, method) for column in columns},
            }
            for method in results.compared
        ],
        "metrics": {column.metric: _about(column, results) for column in columns},
        "too_few_scenes": too_few_scenes(columns),
        "problems": results.problems,
        "dataset_problems": [
            {"scene": scene, "problem": problem}
            for scene, problem in results.dataset_problems.items()
        ],
        "method_problems": [
            {"method": method, "scene": scene, "problem": f"its result {problem}"}
            for method, problems in results.method_problems.items()
            for scene, problem in problems.items()
        ],
        "notes": results.notes,
    }
    return json.dumps(document, indent=2, allow_nan=False) + "\n"


def _about(column: Column, results: Results) -> dict[str, object]:
    return {
        "convention": results.scoring.convention_of(column.metric) if column.built_in else None,
        "resolution": column.resolution,
        "fooled_by": column.fooled_by,
        "verdict": verdict(column),
    }


def _statistics(column: Column, method: str) -> dict[str, object]:
    cell = column.cells[method]
    behind = [name for name, its in column.cells.items() if its.rank > 1 and column.contests]
    contests = {name: column.contest(column.best, name) for name in behind}
    within_metric = dict(zip(behind, holm([one.alone for one in contests.values()]), strict=True))
    contest = contests.get(method)
    return {
        "mean": for_json(cell.mean),
        "low": for_json(cell.low),
        "high": for_json(cell.high),
        "p": within_metric.get(method),
        "p_overall": contest and contest.p,
        "test_favours": contest and contest.favoured,
        "beaten": contest and contest.winner is not None,
        "rank": cell.rank or None,
        "images": len(column.scenes),
    }
