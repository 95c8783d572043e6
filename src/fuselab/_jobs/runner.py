"""Running many jobs: each outcome is recorded, and a rerun does only what is left."""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import msgspec

from .._core.errors import (
    FuselabError,
    FuselabWarning,
    Wording,
    python_wording,
    warnings_to,
    worded,
)
from .._io.output import OVERWRITE, Drafts, check_folder
from .._version import __version__

_VERSION = 1
_log = logging.getLogger(__name__)

Stamp = tuple[int, int]
"""A file's size and its modification time in nanoseconds."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """One piece of work. It is picklable if ``work`` is.

    Attributes:
        name: Unique in its run, and the same on a rerun.
        work: Does the job, writing through the drafts. What it returns is kept, and must suit JSON.
        settings: Any text that changes when the job's options do.
        inputs: The files that it reads.
        outputs: The files that it writes and the folders that it fills, each of its own name.
    """

    name: str
    work: Callable[[Drafts], Any]
    settings: str = ""
    inputs: tuple[Path, ...] = ()
    outputs: tuple[Path, ...] = ()


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """What became of a job. This is also its stored record.

    Attributes:
        status: ``started`` is only ever stored, and ``skipped`` never.
        outputs: The outputs that the job may replace: stamped as it left them, or ``None`` for one
            that it was about to write.
    """

    version: int
    name: str
    status: Literal["started", "done", "skipped", "failed"]
    fingerprint: str
    outputs: dict[str, Stamp | None] = {}
    value: Any = None
    error: str | None = None
    warnings: tuple[str, ...] = ()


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
    records = records.absolute()
    left = []
    for job in jobs:
        if not overwrite and (outcome := _finished(job, records)):
            yield outcome
        else:
            left.append(job)
    if left:
        records.mkdir(parents=True, exist_ok=True)
        attempt = partial(
            _attempt, records=records, overwrite=overwrite, version=__version__, wording=wording
        )
        yield from mapper(attempt, left)


def lost(job: Job) -> Outcome:
    """The outcome of a job that took its process down with it."""
    error = "its process died; check its files for damage, and that there is enough memory"
    return Outcome(version=_VERSION, name=job.name, status="failed", fingerprint="", error=error)


def check_replaceable(name: str, outputs: Iterable[Path], records: Path) -> None:
    """Refuse now, before any slow work, the outputs that the job of this name would refuse."""
    if foreign := _foreign(outputs, _recall(_record_file(name, records))):
        raise _refusal(foreign[0])


def _record_file(name: str, records: Path) -> Path:
    return records / f"{quote(name, safe='', errors='replace')[:80]}-{_digest(name)[:8]}.json"


def _fingerprint(job: Job) -> str:
    return _digest([job.settings, [(path.name, _stamp(path)) for path in job.inputs]])


def _sealed(outcome: Outcome, fingerprint: str) -> Outcome:
    """The fingerprint also covers what the job found, so that a damaged score is never reused."""
    found = json.dumps([outcome.name, outcome.value, outcome.error, outcome.warnings])
    return msgspec.structs.replace(outcome, fingerprint=_digest([fingerprint, found]))


def _finished(job: Job, records: Path) -> Outcome | None:
    earlier = _recall(_record_file(job.name, records))
    if (
        earlier
        and earlier.status == "done"
        and earlier.fingerprint == _sealed(earlier, _fingerprint(job)).fingerprint
        and all(path.name in earlier.outputs and path.exists() for path in job.outputs)
    ):
        return msgspec.structs.replace(earlier, status="skipped")
    return None


def _foreign(outputs: Iterable[Path], earlier: Outcome | None) -> list[Path]:
    claims = earlier.outputs if earlier else {}
    return [
        path
        for path in outputs
        if path.exists() and claims.get(path.name, False) not in (None, _stamp(path))
    ]


def _refusal(path: Path) -> FuselabError:
    return FuselabError(
        f"{path}: exists, and is not as this job left it", "move it away", OVERWRITE
    )


def _attempt(job: Job, records: Path, overwrite: bool, version: str, wording: Wording) -> Outcome:
    if version != __version__:
        raise FuselabError(f"a worker has fuselab {__version__}", f"install {version} on every one")
    if not records.is_dir():
        raise FuselabError(
            f"{records}: a worker cannot see it", "use storage that all workers share"
        )
    file = _record_file(job.name, records)
    earlier, fingerprint = _recall(file), _fingerprint(job)
    claims = earlier.outputs if earlier else {}
    foreign = [] if overwrite else _foreign(job.outputs, earlier)
    ours = [path for path in job.outputs if path not in foreign]
    outcome = partial(Outcome, version=_VERSION, name=job.name, fingerprint=fingerprint)
    _store(file, outcome(status="started", outputs=claims | {path.name: None for path in ours}))
    value, error, notes = _run(job, foreign, wording)
    result = outcome(
        status="failed" if error else "done",
        outputs=claims | {path.name: _stamp(path) or (0, 0) for path in ours},
        value=value,
        error=error,
        warnings=notes,
    )
    _store(file, result := _sealed(result, fingerprint))
    return result


def _run(
    job: Job, foreign: list[Path], wording: Wording
) -> tuple[Any, str | None, tuple[str, ...]]:
    """The job's value, its error, and its warnings."""
    value = error = None
    caught: list[FuselabWarning] = []
    try:
        if foreign:
            raise _refusal(foreign[0])
        with warnings_to(caught.append), Drafts(overwrite=True) as drafts:
            value = job.work(drafts)
    except (FuselabError, OSError) as failure:
        error = worded(failure, wording) or repr(failure)
    except Exception as failure:  # whatever stops one job must not stop the rest
        _log.debug("%s failed", job.name, exc_info=True)
        error = repr(failure)
    return value, error, tuple(dict.fromkeys(worded(note, wording) for note in caught))


def _stamp(path: Path) -> Stamp | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _recall(file: Path) -> Outcome | None:
    try:
        record = msgspec.convert(json.loads(file.read_bytes()), Outcome)
    except (FileNotFoundError, ValueError, RecursionError, msgspec.ValidationError):
        return None
    return record if record.version == _VERSION else None


def _store(file: Path, record: Outcome) -> None:
    # json, unlike msgspec, keeps NaN and file names in a foreign encoding.
    with Drafts(overwrite=True) as drafts:
        drafts.write_bytes(file, json.dumps(msgspec.structs.asdict(record), indent=2).encode())
