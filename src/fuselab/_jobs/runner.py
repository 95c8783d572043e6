"""Running many jobs: each outcome is recorded, and a rerun does only what is left."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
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
from .._io.ownership import Inputs
from .._version import __version__
from .job import Job, Outcome
from .ledger import Ledger

_log = logging.getLogger(__name__)

Mapper = Callable[[Callable[[Job], Outcome], Iterable[Job]], Iterable[Outcome]]


@contextmanager
def sole_writer(records: Path) -> Iterator[None]:
    """Keep other runs out of the folder. The system lifts the lock when a process dies."""
    import filelock  # slow to import, and single files need no lock

    check_folder(records)
    records.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(records / "lock", timeout=0, thread_local=False).acquire()
    except filelock.Timeout:
        raise FuselabError(
            f"{records.parent}: another run of fuselab is writing there",
            "run this again when it has ended",
            "choose another folder",
        ) from None
    with held:
        yield


def run_jobs(
    jobs: Iterable[Job],
    records: Path,
    *,
    inputs: Iterable[Path] = (),
    overwrite: bool = False,
    mapper: Mapper = map,
    wording: Wording = python_wording,
) -> Iterator[Outcome]:
    """Yield each job's outcome: those already finished, then the rest as ``mapper`` ends them.

    A finished job is skipped until its settings or inputs change or an output goes missing. It then
    replaces its own outputs, unless someone has edited them. ``overwrite`` redoes every job.
    No job replaces what any of them reads, nor the ``inputs`` of the run's other stages.
    """
    check_folder(records)
    jobs, left, inherited = list(jobs), [], Counter[Path]()
    for job in jobs:
        ledger = None if overwrite else Ledger(job, records)
        if ledger and (outcome := ledger.finished()):
            if ledger.is_outdated:
                warn(
                    f"{job.name}: its result has changed since another release made it, so it is "
                    "kept",
                    f"move {job.outputs[0]} away to have it made again",
                )
            yield outcome
        else:
            if ledger and ledger.inherited:
                inherited[ledger.replaced] += len(ledger.inherited)
            left.append(job)
    for replaced, count in inherited.items():
        warn(
            f"{records.parent}: {count} of its files are from another release, and are made "
            f"again; {replaced} keeps the old ones"
        )
    read = Inputs()
    if any(job.outputs for job in left):
        read.add([*inputs, *(path for job in jobs for path in (*job.sources, *job.aids))])
    safe = []
    for job in left:
        try:
            for path in job.outputs:
                read.check(path)
        except FuselabError as error:
            yield Outcome(name=job.name, status="failed", error=worded(error, wording))
        else:
            safe.append(job)
    if safe:
        records.mkdir(parents=True, exist_ok=True)
        attempt = partial(
            _attempt,
            records=records.absolute(),
            # A job may find that it needs more files, such as one for each stage position.
            nearby=read.directly_in(path.parent for job in safe for path in job.outputs),
            overwrite=overwrite,
            version=__version__,
            wording=wording,
        )
        yield from mapper(attempt, safe)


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


def _attempt(
    job: Job, records: Path, nearby: Inputs, overwrite: bool, version: str, wording: Wording
) -> Outcome:
    if version != __version__:
        raise FuselabError(f"a worker has fuselab {__version__}", f"install {version} on every one")
    if not records.is_dir():
        raise FuselabError(
            f"{records}: a worker cannot see it", "use storage that all workers share"
        )
    ledger = Ledger(job, records)
    drafts = Drafts(overwrite=overwrite, other_jobs=nearby, ownership=ledger)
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
