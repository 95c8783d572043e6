"""``fuselab bench``."""

from pathlib import Path
from typing import Annotated

import typer

from .._align.models import ALIGNMENTS
from .._bench.report import PAGE
from .._bench.report.summary import as_text
from .._bench.run import Request, bench
from .._core.errors import FuselabError
from .shared import (
    Convention,
    CropBorder,
    DataRange,
    Metrics,
    OutputFolder,
    Scheduler,
    option,
    split_assignments,
)
from .terminal import as_flag, progress_bars, say

# So that one --fused takes several folders, as a shell's wildcard gives them.
CONTEXT = {"allow_extra_args": True}


def command(
    context: typer.Context,
    dataset: Annotated[
        Path,
        typer.Argument(
            help="A folder of ir/ and vi/, of name-A and name-B, or of scenes; or a CSV."
        ),
    ],
    output: OutputFolder,
    methods: Annotated[
        str,
        option(
            "NAMES",
            "Methods to run, with commas between. "
            "[default: adaptive,bs-qebif; salient for infrared pairs; none with --fused]",
        ),
    ] = "",
    fused: Annotated[
        list[str] | None,
        option("[NAME=]DIR", "A folder of results, or a folder of those. Repeatable."),
    ] = None,
    metrics: Metrics = None,
    convention: Convention = "paper",
    settings: Annotated[
        list[str] | None,
        option("[METHOD.]NAME=VALUE", "An option of the methods. Repeatable.", "--set"),
    ] = None,
    align: Annotated[
        str, option("NAME", f"For the methods that are run; one of: {', '.join(ALIGNMENTS)}.")
    ] = "none",
    margin: Annotated[int, option("N", "Score without N pixels at each edge.")] = 0,
    crop_border: CropBorder = False,
    no_truth: Annotated[bool, typer.Option("--no-truth", help="Ignore any truth images.")] = False,
    data_range: DataRange = None,
    scheduler: Scheduler = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Compute everything again, and replace any file.")
    ] = False,
) -> None:
    """Compare methods over a dataset, in tables and a report. A rerun resumes.

    Example: fuselab bench pairs -o results --methods adaptive --fused theirs=their-results
    """
    if context.args and not fused:
        raise FuselabError(f"{context.args[0]}: give one dataset, and put --fused before results")
    request = Request(
        methods=[name.strip().lower() for name in methods.split(",") if name.strip()],
        options=split_assignments(settings, "--set"),
        fused=[*(fused or ()), *context.args],
        metrics=metrics,
        convention=convention,
        data_range=data_range,
        align=align,
        margin=margin,
        crop_border=crop_border,
        use_truth=not no_truth,
    )
    with progress_bars() as progress:
        done = bench(
            dataset,
            output,
            request,
            scheduler=scheduler,
            overwrite=overwrite,
            progress=progress,
            wording=as_flag,
        )
    results = done.results
    say(f"{dataset}: read as {results.layout}")
    for note in results.notes:
        say(f"warning: {note}")
    for problem in results.problems:
        say(f"error: {problem}")
    typer.echo(as_text(results, done.columns))
    scored = sum(not row.error for row in results.rows)
    summary = f"{scored - done.reused} scored, {done.reused} already finished"
    if results.problems:
        raise FuselabError(f"{summary}, {len(results.problems)} not scored; see {output / PAGE}")
    say(f"{summary}; open {output / PAGE}")
