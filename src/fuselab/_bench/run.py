"""A whole benchmark: plan it, fuse, score, and write the reports."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from .._align.models import ALIGNMENTS
from .._core.errors import Advice, FuselabError, Wording, python_wording
from .._core.options import check_choice
from .._core.work import Progress, no_progress, reporting
from .._io.output import check_output
from .._io.pairs import name_key
from .._jobs.cluster import on_cluster
from .._jobs.groups import RECORDS
from .._jobs.job import Job, Outcome
from .._jobs.processes import in_processes
from .._jobs.runner import Mapper, check_replaceable, run_jobs
from .._score.score import choose_metrics
from .._stack.methods import DEFAULT_STACK_METHOD
from .._stack.settings import StackSettings
from .._thermal.methods import DEFAULT_THERMAL_METHOD
from .._thermal.settings import ThermalSettings
from .dataset import open_dataset
from .folders import find_results, named_folders
from .report import FILES, write_reports
from .results import Results, Row
from .scenes import Dataset, Scene
from .statistics import Column, summarise
from .work import Scoring, Settings, fusing_job, scoring_job

_REPORTS = "reports"


@dataclass(frozen=True, kw_only=True)
class Request:
    """What to compare, and how; ``fuselab bench --help`` describes each."""

    methods: Sequence[str] = ()
    options: Mapping[str, str] = field(default_factory=dict)
    fused: Sequence[str] = ()
    metrics: str | None = None
    convention: str = "paper"
    data_range: float | None = None
    align: str = "none"
    margin: int = 0
    crop_border: bool = False
    use_truth: bool = True


@dataclass(frozen=True)
class Benchmark:
    """The results and their summary, with how many rows an earlier run had already scored."""

    results: Results
    columns: list[Column]
    reused: int


@dataclass(frozen=True)
class _Runner:
    records: Path
    overwrite: bool
    mapper: Mapper
    progress: Progress
    wording: Wording

    def __call__(self, stage: str, jobs: list[Job]) -> list[Outcome]:
        """The outcomes in the order of the jobs, whatever order they ended in."""
        if not jobs:
            return []
        ending = run_jobs(
            jobs, self.records, overwrite=self.overwrite, mapper=self.mapper, wording=self.wording
        )
        ended = {one.name: one for one in reporting(ending, stage, len(jobs), self.progress)}
        return [ended[job.name] for job in jobs]


def bench(
    path: Path,
    output: Path,
    request: Request,
    *,
    scheduler: str | None = None,
    overwrite: bool = False,
    progress: Progress = no_progress,
    wording: Wording = python_wording,
) -> Benchmark:
    """Whatever is wrong with the request is refused before any work starts."""
    folders = named_folders(request.fused)
    skip = [output, *(place for _, folder in folders for place in (folder, folder.parent))]
    if (output / RECORDS).is_dir():  # the output folder may be the dataset's own
        skip.append(output / "fused")
    dataset = open_dataset(path, skip=skip, use_truth=request.use_truth, wording=wording)
    scoring = _scoring(request, dataset.scenes)
    methods = _own_methods(request, dataset.scenes[0].thermal)
    _check_names([*(settings.method for settings in methods), *(name for name, _ in folders)])
    given = [row for name, folder in folders for row in _given_rows(name, folder, dataset)]
    reports = tuple(output / name for name in FILES)
    for report in reports:
        check_output(report, overwrite=True, inputs=[path])
    # As a job, the reports replace only their own earlier selves, for this same dataset.
    sources = tuple(file for scene in dataset.scenes for file in scene.sources)
    reporting_job = Job(name=_REPORTS, work=lambda _: None, sources=sources, outputs=reports)
    if not overwrite:
        check_replaceable(reporting_job, output / RECORDS)
    if request.align != "none":
        dataset.notes.append(
            "alignment moves the frames for fusing only; results are scored against the sources "
            "as they are, so trust the metrics that compare with a truth or with nothing"
        )

    mapper = on_cluster(scheduler) if scheduler else in_processes
    run = _Runner(output / RECORDS, overwrite, mapper, progress, wording)
    rows, outcomes = _scored([*_fused(methods, dataset.scenes, output, run), *given], scoring, run)
    results = Results(
        dataset=path,
        layout=dataset.layout,
        scoring=scoring,
        parameters={
            "data_range": request.data_range,
            "align": request.align,
            "margin": request.margin,
            "crop_border": request.crop_border,
            "truth": dataset.scenes[0].truth is not None,
            "options": {settings.method: dict(settings.options) for settings in methods},
        },
        rows=rows,
        problems=[*dataset.problems, *_lines([(row, row.error) for row in rows if row.error])],
        notes=[*dataset.notes, *_lines([(row, note) for row in rows for note in row.warnings])],
    )
    columns = summarise(results)
    job = replace(
        reporting_job,
        work=partial(write_reports, results, columns, output),
        settings=(results, [outcome.fingerprint for outcome in outcomes]),
    )
    (written,) = replace(run, mapper=map)("Writing the reports", [job])
    if written.error:
        raise FuselabError(written.error)
    return Benchmark(results, columns, sum(outcome.status == "skipped" for outcome in outcomes))


def _scoring(request: Request, scenes: list[Scene]) -> Scoring:
    if request.margin < 0:
        raise FuselabError(
            f"the margin is {request.margin}",
            Advice("give {margin} the pixels to cut from each edge, from 0"),
        )
    if request.data_range is not None and not 0 < request.data_range < float("inf"):
        raise FuselabError(f"the data range must be a positive number, not {request.data_range}")
    metrics = choose_metrics(
        request.metrics,
        request.convention,
        sources=max(len(scene.sources) for scene in scenes),
        targets=scenes[0].thermal,
        truth=scenes[0].truth is not None,
    )
    return Scoring(
        metrics=tuple(dict.fromkeys(metrics)),
        convention=request.convention,
        data_range=request.data_range,
        margin=request.margin,
        crop_border=request.crop_border,
    )


def _own_methods(request: Request, thermal: bool) -> list[Settings]:
    names = list(request.methods)
    if not names and not request.fused:
        names = [DEFAULT_THERMAL_METHOD] if thermal else [DEFAULT_STACK_METHOD, "bs-qebif"]
    check_choice(request.align, ALIGNMENTS, "alignment")
    if not names and (request.options or request.align != "none"):
        raise FuselabError(
            "options and alignment are for fuselab's own methods", Advice("name some in {methods}")
        )
    options: dict[str, dict[str, str]] = {name: {} for name in names}
    # An option for one method comes last, so that it overrides the same option for all.
    for key in sorted(request.options, key=lambda key: ("." in key, key)):
        owner, _, option = key.rpartition(".")
        if owner and owner not in options:
            raise FuselabError(
                f"option {key}: {owner} is not being run", Advice("add it to {methods}")
            )
        for name in [owner] if owner else names:
            options[name][option] = request.options[key]
    methods = [_settings(name, options[name], request, thermal) for name in names]
    for settings in methods:
        settings.check()
    return methods


def _settings(method: str, options: dict[str, Any], request: Request, thermal: bool) -> Settings:
    shared: dict[str, Any] = {"align": request.align, "data_range": request.data_range}
    if thermal:
        return ThermalSettings(method=method, options=options, **shared)
    return StackSettings(method=method, options=options, crop=False, **shared)


def _check_names(names: list[str]) -> None:
    counts = Counter(map(name_key, names))
    for name in names:
        if counts[name_key(name)] > 1:
            raise FuselabError(
                f"two methods are named {name}", Advice("rename one with {fused}", fused="NAME=DIR")
            )


def _given_rows(method: str, folder: Path, dataset: Dataset) -> Iterator[Row]:
    found = find_results(method, folder, dataset.scenes)
    dataset.notes += [f"{file}: matches no scene, so it is not scored" for file in found.unmatched]
    for scene in dataset.scenes:
        file, error = found.files.get(scene.name), found.missing.get(scene.name)
        yield Row(method=method, scene=scene, file=file, error=error)


def _fused(
    methods: list[Settings], scenes: list[Scene], output: Path, run: _Runner
) -> Iterator[Row]:
    plan = [
        (scene, settings, output / "fused" / settings.method / _file_name(scene))
        for settings in methods
        for scene in scenes
    ]
    outcomes = run("Fusing", [fusing_job(*step) for step in plan])
    for (scene, settings, file), outcome in zip(plan, outcomes, strict=True):
        yield Row(
            method=settings.method,
            scene=scene,
            file=None if outcome.error else file,
            seconds=outcome.value,
            error=outcome.error,
            warnings=outcome.warnings,
        )


def _file_name(scene: Scene) -> str:
    """A table may give any name, but the file stays in its folder. TIFF holds every type."""
    unsafe = r'^\.|[\\/:*?"<>|%\x00-\x1f]'
    return re.sub(unsafe, lambda found: f"%{ord(found[0]):02X}", scene.name) + ".tif"


def _scored(rows: list[Row], scoring: Scoring, run: _Runner) -> tuple[list[Row], list[Outcome]]:
    jobs = {
        index: scoring_job(row.method, row.scene, row.file, scoring)
        for index, row in enumerate(rows)
        if row.file
    }
    outcomes = run("Scoring", list(jobs.values()))
    scored = list(rows)
    for index, outcome in zip(jobs, outcomes, strict=True):
        scored[index] = replace(
            rows[index],
            scores=outcome.value or {},
            error=outcome.error,
            warnings=rows[index].warnings + outcome.warnings,
        )
    return scored, outcomes


def _lines(messages: list[tuple[Row, str]]) -> list[str]:
    """One line for a message that several methods share, as they do for a bad source."""
    methods: dict[tuple[str, str], list[str]] = {}
    for row, message in messages:
        methods.setdefault((row.scene.name, message), []).append(row.method)
    return [
        f"{scene} ({', '.join(dict.fromkeys(names))}): {message}"
        for (scene, message), names in methods.items()
    ]
