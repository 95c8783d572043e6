"""A job's record on disk: whether it is finished, and which files are its own to replace."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import mkdtemp
from urllib.parse import quote

import msgspec
from msgspec.structs import asdict, replace

from .._core.errors import warn
from .._io.output import Drafts
from .._io.ownership import Ownership, content_digest, place_of
from .job import RECORD_VERSION, Job, Outcome, digest
from .release_1 import Release1Record


class Ledger(Ownership):
    """The claims that earlier runs of a job made, if they had the same sources."""

    def __init__(self, job: Job, records: Path) -> None:
        super().__init__()
        self._job, self._records, self._root = job, records, records.resolve().parent
        safe_name = quote(job.name, safe="", errors="replace")[:80]
        self._file = records / f"{safe_name}-{digest(job.name)[:8]}.json"
        self._key, self._marks = job.identify()
        self._earlier = earlier = _recall(self._file)
        if isinstance(earlier, Outcome) and not set(earlier.sources).isdisjoint(self._marks):
            self.claims = {self._root / name: list(own) for name, own in earlier.outputs.items()}

    def finished(self) -> Outcome | None:
        """The earlier outcome, if nothing has changed and none of its files is missing."""
        job, earlier = self._job, self._earlier
        if isinstance(earlier, Release1Record):
            whole = all(path.name in earlier.outputs and path.exists() for path in job.outputs)
            outcome = earlier.outcome_of(job) if whole else None
        elif (
            earlier and earlier.status == "done" and earlier.fingerprint == earlier.seal(self._key)
        ):
            made = {self._root / name for name in earlier.current}
            wanted = set(map(place_of, job.outputs))
            files = list(made & self.claims.keys())
            if all(map(Path.exists, wanted)):  # or else each stage position has a numbered file
                files = [path for path in files if wanted & {path, path.parent}]
            outcome = earlier if wanted <= made and all(map(Path.exists, files)) else None
        else:
            outcome = None
        return outcome and replace(outcome, status="skipped")

    def owns(self, path: Path) -> bool:
        return super().owns(path) or path in self._left_by_release_1()

    def claim(self, drafts: Mapping[Path, Path]) -> None:
        for path in self._left_by_release_1():
            if path in drafts.values():
                self._keep_a_copy(path)
            self.claims[place_of(path)] = [content_digest(path)]
        super().claim(drafts)
        if drafts:
            self._store(self._with_claims(Outcome(name=self._job.name, status="started")))

    def close(self, outcome: Outcome, written: Iterable[Path]) -> Outcome:
        """Record the end of a run. One that failed and changed nothing leaves the record alone."""
        current = sorted({self._name(place_of(path)) for path in (*self._job.outputs, *written)})
        outcome = replace(outcome, fingerprint=outcome.seal(self._key), current=current)
        if outcome.status == "done" or not self._earlier or self._earlier.status == "failed":
            self._store(self._with_claims(outcome))
        return outcome

    def _left_by_release_1(self) -> list[Path]:
        earlier = self._earlier
        return earlier.unchanged(self._job) if isinstance(earlier, Release1Record) else []

    def _keep_a_copy(self, path: Path) -> None:
        """Release 1 did not record whose result a file was, so it may be another shoot's."""
        copy = shutil.copy2(path, mkdtemp(prefix="replaced-", dir=self._records))
        warn(f"{path}: was made by release 1, from sources that it did not record; {copy} keeps it")

    def _with_claims(self, outcome: Outcome) -> Outcome:
        outputs = {self._name(path): digests for path, digests in self.claims.items()}
        return replace(outcome, sources=self._marks, outputs=outputs)

    def _name(self, place: Path) -> str:
        """Relative where it can be, so that the folder of results can be moved."""
        inside = place.is_relative_to(self._root)
        return (place.relative_to(self._root) if inside else place).as_posix()

    def _store(self, record: Outcome) -> None:
        # json, unlike msgspec, keeps NaN and file names in a foreign encoding.
        with Drafts(overwrite=True) as drafts:
            drafts.write_bytes(self._file, json.dumps(asdict(record), indent=2).encode())
        self._earlier = record


def _recall(file: Path) -> Outcome | Release1Record | None:
    try:
        fields = json.loads(file.read_bytes())
        if isinstance(fields, dict) and fields.get("version") == RECORD_VERSION:
            return msgspec.convert(fields, Outcome)
        return msgspec.convert(fields, Release1Record)
    except (FileNotFoundError, ValueError, RecursionError, msgspec.ValidationError):
        return None
