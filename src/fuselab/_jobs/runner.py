"""Running many jobs: each outcome is recorded, and a rerun does only what is left."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from .._core.errors import (
    FuselabError,
    FuselabWarning,
    Wording,
    python_wording,
    warn,
    warnings_to,
    worded,
)
from .._io.output import Drafts, check_folder
from .._version import __version__
from .job import Job, Outcome
from .ledger import Ledger

_log = logging.getLogger(__name__)

Mapper = Callable[[Callable[[Job], Outcome], Iterable[Job]], Iterable[Outcome]]


def run_jobs(
    jobs: Iterable[Job],
    records: Path,
    *,
    overwrite: bool = False,
    mapper: Mapper = map,
    wording: Wording = python_wording,
) -> Iterator[Outcome]:
    """Yield each job's outcome: those already finished, then the rest as ``mapper`` ends them.

    A finished job is skipped until its settings or inputs change or an output goes missing. It then
    replaces its own outputs, unless someone has edited them. ``overwrite`` redoes every job.
    """
    check_folder(records)
    left, outdated = [], 0
    for job in jobs:
        if not overwrite and (outcome := Ledger(job, records).finished()):
            outdated += outcome.version == 1 and bool(job.outputs)
            yield outcome
        else:
            left.append(job)
    if outdated:
        warn(
            f"{records.parent}: {outdated} of its results were made by release 1, and are kept",
            "delete any that this release should make again",
        )
    if left:
        records.mkdir(parents=True, exist_ok=True)
        attempt = partial(
            _attempt,
            records=records.absolute(),
            overwrite=overwrite,
            version=__version__,
            wording=wording,
        )
        yield from mapper(attempt, left)


def lost(job: Job) -> Outcome:
    """The outcome of a job that took its process down with it."""
    error = "its process died; check its files for damage, and that there is enough memory"
    return Outcome(name=job.name, status="failed", error=error)


def check_replaceable(job: Job, records: Path) -> None:
    """Refuse now, before any slow work, the outputs that the job would refuse."""
    _check_outputs(job, Drafts(overwrite=False, ownership=Ledger(job, records)))


def _check_outputs(job: Job, drafts: Drafts) -> None:
    for path in filter(Path.is_file, job.outputs):
        drafts.check(path)


def _attempt(job: Job, records: Path, overwrite: bool, version: str, wording: Wording) -> Outcome:
    if version != __version__:
        raise FuselabError(f"a worker has fuselab {__version__}", f"install {version} on every one")
    if not records.is_dir():
        raise FuselabError(
            f"{records}: a worker cannot see it", "use storage that all workers share"
        )
    ledger = Ledger(job, records)
    drafts = Drafts(overwrite=overwrite, ownership=ledger)
    value = error = None
    caught: list[FuselabWarning] = []
    try:
        with warnings_to(caught.append), drafts:
            _check_outputs(job, drafts)
            value = job.work(drafts)
    except (FuselabError, OSError) as failure:
        error = worded(failure, wording) or repr(failure)
    except Exception as failure:  # whatever stops one job must not stop the rest
        _log.debug("%s failed", job.name, exc_info=True)
        error = repr(failure)
    outcome = Outcome(
        name=job.name,
        status="failed" if error else "done",
        value=None if error else value,
        error=error,
        warnings=tuple(dict.fromkeys(worded(note, wording) for note in caught)),
    )
    return ledger.close(outcome, drafts.written)
