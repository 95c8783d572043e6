"""A piece of work, what identifies it, and what became of it."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from .._io.formats.ome_zarr import chunk_files
from .._io.output import Drafts

RESULT_VERSION = 4
"""Raise it when the same settings and inputs give other results, so that reruns redo them."""

RECORD_VERSION = 2
_SAMPLED_BYTES = 2**14

Stamp = tuple[int, int]
"""A file's size and its modification time in nanoseconds."""
PASSED_OVER = "nothing"
"""The value of a job that found nothing to work on."""


@dataclass(frozen=True, kw_only=True)
class Job:
    """One piece of work. It is picklable if ``work`` is.

    Attributes:
        name: Unique in its run, and the same on a rerun.
        work: Does the job, writing through the drafts. What it returns is kept, and must suit JSON.
        settings: Values that change when the job's options do. Class names do not count.
        sources: The files, or Zarr folders, whose pictures it works on.
        aids: Other files that it reads, such as weights, which unrelated jobs may share.
        outputs: The files that it writes and the folders that it fills.
        sums_up: Its outputs only report on other jobs, so they are no use once those change.
    """

    name: str
    work: Callable[[Drafts], Any]
    settings: object = None
    sources: tuple[Path, ...] = ()
    aids: tuple[Path, ...] = ()
    outputs: tuple[Path, ...] = ()
    sums_up: bool = False

    def identify(self) -> tuple[str, list[str]]:
        """A key that changes whenever the job must be redone, and marks of its sources.

        Two runs have the same sources if they share a mark. They do if one file is still in its
        place with its contents, as when a frame was added or mended, or if all are exactly alike,
        as when their folder was moved.
        """
        settings = msgspec.to_builtins(self.settings, enc_hook=_as_builtin, order="sorted")
        sources, aids = ([_identity(path) for path in files] for files in (self.sources, self.aids))
        in_place = [
            (str(path.resolve()), sample)
            for path, (_, _, sample) in zip(self.sources, sources, strict=True)
            if sample
        ]
        key = digest([RESULT_VERSION, json.dumps(settings), sources, aids])
        return key, [digest(mark)[:16] for mark in (sources, *in_place)]


class Outcome(msgspec.Struct, frozen=True, kw_only=True):
    """What became of a job. This is also its stored record.

    Attributes:
        result_version: That of the code which did the job. Release 2's records do not state it.
        status: ``started`` is only ever stored, and ``skipped`` never.
        sources: The job's source marks.
        outputs: Each file that the job may replace, with the digests of what it wrote there.
        current: The files and folders that the last finished run made.
    """

    version: int = RECORD_VERSION
    result_version: int = 2
    name: str
    status: Literal["started", "done", "skipped", "failed"]
    fingerprint: str = ""
    sources: list[str] = []
    outputs: dict[str, list[str]] = {}
    current: list[str] = []
    value: Any = None
    error: str | None = None
    warnings: tuple[str, ...] = ()

    def seal(self, key: str) -> str:
        """The fingerprint covers what the job found too, so a damaged score is never reused."""
        return digest([key, json.dumps([self.name, self.value, self.error, self.warnings])])


def stamp(path: Path) -> Stamp | None:
    if not path.exists():
        return None
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()


def _identity(path: Path) -> tuple[str, object, str | None]:
    """Files from two archives can share a name, a size and a date, so contents are sampled too."""
    try:
        if path.is_dir():
            return path.name, *_zarr_identity(path)
        return path.name, stamp(path), _sample(path)
    except OSError:  # a fault that the job itself will name
        return path.name, stamp(path), None


def _zarr_identity(folder: Path) -> tuple[str, str | None]:
    """A folder's own date does not follow its files, so each chunk's counts."""
    stamps = {file: found for file in chunk_files(folder) if (found := stamp(file))}
    listing = [(file.relative_to(folder).as_posix(), found) for file, found in stamps.items()]
    # An early chunk stays as more arrive. A small one may be blank, and so alike in any image.
    most = max((size for size, _ in stamps.values()), default=0)
    telling = next((file for file, (size, _) in stamps.items() if 2 * size >= most), None)
    return digest(listing), _sample(telling) if telling else None


def _sample(path: Path) -> str:
    size = path.stat().st_size
    sample = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for quarter in range(5):
            file.seek(max(size - _SAMPLED_BYTES, 0) * quarter // 4)
            sample.update(file.read(_SAMPLED_BYTES))
    return sample.hexdigest()


def _as_builtin(value: object) -> object:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else str(value)
