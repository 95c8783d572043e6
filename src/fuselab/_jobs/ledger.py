"""A job's record on disk: whether it is finished, and which files are its own to replace."""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote

import msgspec
from msgspec.structs import asdict, replace

from .._io.output import Drafts
from .._io.ownership import Ownership, content_digest, place_of
from .job import RECORD_VERSION, RESULT_VERSION, Job, Outcome, Stamp, digest, stamp


class _Version1(msgspec.Struct, frozen=True, kw_only=True):
    """It tells which files a job wrote, but not from which sources or with which settings.

    ``outputs`` has each file's stamp by its bare name; ``None`` if it was being written.
    """

    version: Literal[1]
    result_version: Literal[1] = 1
    name: str
    status: Literal["started", "done", "failed"]
    outputs: dict[str, Stamp | None] = {}
    value: Any = None

    def replaceable(self, job: Job) -> set[Path]:
        """The job's files that were not changed since. Of a folder's, nothing was recorded."""
        files: set[Path] = set()
        for path in job.outputs:
            if path.name not in self.outputs:
                continue
            if path.is_dir():
                files.update(path.iterdir())
            elif job.sums_up or self.outputs[path.name] in (None, stamp(path)):
                files.add(path)
        return set(filter(Path.is_file, files))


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
        made_by = earlier.result_version if earlier else RESULT_VERSION
        self.is_outdated = made_by != RESULT_VERSION
        self.inherited = self._replaceable() if self.is_outdated else set()
        """Another release's files that the job may replace, if it keeps them in ``replaced``."""
        self.replaced = records / f"replaced-version-{made_by}"

    def finished(self) -> Outcome | None:
        """The earlier outcome, if nothing has changed and none of its files is missing.

        Another release's job is made again, unless that would undo someone's work on its result.
        """
        earlier, files = self._earlier, self._results()
        if not earlier or earlier.status != "done" or files is None:
            return None
        if isinstance(earlier, Outcome) and not self.is_outdated:
            is_same = earlier.fingerprint == earlier.seal(self._key)
            return replace(earlier, status="skipped") if is_same else None
        if self.inherited.issuperset(files):
            return None
        return Outcome(name=self._job.name, status="skipped", value=earlier.value)

    def _results(self) -> list[Path] | None:
        """The earlier run's files that are wanted now, or ``None`` if one is missing."""
        earlier, outputs = self._earlier, self._job.outputs
        if not isinstance(earlier, Outcome):
            whole = earlier and all(p.name in earlier.outputs and p.exists() for p in outputs)
            return list(filter(Path.is_file, outputs)) if whole else None
        made, wanted = {self._root / name for name in earlier.current}, set(map(place_of, outputs))
        files = list(made & self.claims.keys())
        if all(map(Path.exists, wanted)):  # or else each stage position has a numbered file
            files = [path for path in files if wanted & {path, path.parent}]
        return files if wanted <= made and all(map(Path.exists, files)) else None

    def _replaceable(self) -> set[Path]:
        if isinstance(self._earlier, _Version1):
            return self._earlier.replaceable(self._job)
        owns = super().owns
        return {path for path in self.claims if path.exists() and (self._job.sums_up or owns(path))}

    @property
    def done_before(self) -> Outcome | None:
        """The last finished run on the same sources, whatever its settings were."""
        earlier = self._earlier
        if isinstance(earlier, Outcome) and earlier.status == "done" and self.claims:
            return earlier
        return None

    def owns(self, path: Path) -> bool:
        return super().owns(path) or not self.inherited.isdisjoint([path, place_of(path)])

    def claim(self, drafts: Mapping[Path, Path]) -> None:
        for path in self.inherited:
            self._keep_a_copy(path)
            self.claims[place_of(path)] = [content_digest(path)]
        self.inherited.clear()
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

    def _keep_a_copy(self, path: Path) -> None:
        """It could not be made again, and a version 1 record may even name another shoot's."""
        name = Path(self._name(place_of(path)))
        copy = self.replaced / name.relative_to(name.anchor)
        if path.is_dir():
            shutil.copytree(path, copy, dirs_exist_ok=True)
            return
        with Drafts(overwrite=True) as drafts, drafts.create(copy) as temporary:
            shutil.copy2(path, temporary)

    def _with_claims(self, outcome: Outcome) -> Outcome:
        outputs = {self._name(path): digests for path, digests in self.claims.items()}
        return replace(outcome, result_version=RESULT_VERSION, sources=self._marks, outputs=outputs)

    def _name(self, place: Path) -> str:
        """Relative where it can be, so that the folder of results can be moved."""
        inside = place.is_relative_to(self._root)
        return (place.relative_to(self._root) if inside else place).as_posix()

    def _store(self, record: Outcome) -> None:
        # json, unlike msgspec, keeps NaN and file names in a foreign encoding.
        with Drafts(overwrite=True) as drafts:
            drafts.write_bytes(self._file, json.dumps(asdict(record), indent=2).encode())
        self._earlier = record


def _recall(file: Path) -> Outcome | _Version1 | None:
    try:
        fields = json.loads(file.read_bytes())
        if isinstance(fields, dict) and fields.get("version") == RECORD_VERSION:
            return msgspec.convert(fields, Outcome)
        return msgspec.convert(fields, _Version1)
    except (FileNotFoundError, ValueError, RecursionError, msgspec.ValidationError):
        return None
