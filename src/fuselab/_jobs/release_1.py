"""Release 1's job records. Their fingerprints hashed Python's text for its settings classes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from .._stack.settings import ALL_FRAMES, StackSettings
from .._thermal.settings import ThermalSettings
from .job import Job, Outcome, Stamp, digest, stamp

_STACK_FIELDS = (
    *("method", "options", "align", "reference", "crop", "match_exposure", "select", "channel"),
    *("time", "guide_channel", "dtype", "data_range"),
)
_THERMAL_FIELDS = (
    *("method", "options", "polarity", "colour_from", "data_range", "align", "transform", "points"),
)


class Release1Record(msgspec.Struct, frozen=True, kw_only=True):
    """``outputs`` has each file's stamp by its bare name; ``None`` if it was being written."""

    version: Literal[1]
    name: str
    status: Literal["started", "done", "failed"]
    fingerprint: str
    outputs: dict[str, Stamp | None] = {}
    value: Any = None
    error: str | None = None
    warnings: tuple[str, ...] = ()

    def outcome_of(self, job: Job) -> Outcome | None:
        """The outcome, if this is the record of the job as it is now: same settings and files."""
        inputs = [(path.name, stamp(path)) for path in (*job.sources, *job.aids)]
        outcome = msgspec.convert(msgspec.structs.asdict(self) | {"outputs": {}}, Outcome)
        matches = outcome.seal(digest([job.release_1_settings, inputs])) == self.fingerprint
        return outcome if matches and self.status == "done" else None

    def unchanged(self, job: Job) -> list[Path]:
        """The job's files that are as release 1 left them."""
        return [
            path
            for path in job.outputs
            if path.is_file() and self.outputs.get(path.name) == stamp(path)
        ]


def stack_settings_text(settings: StackSettings, dtype: type | None = None) -> str:
    given = msgspec.structs.asdict(settings)
    if settings != StackSettings(**{name: given[name] for name in _STACK_FIELDS if name in given}):
        return ""
    given |= {
        "options": dict(sorted((settings.options | settings.files).items())),
        "select": None if settings.select == ALL_FRAMES else slice(*settings.select),
        "dtype": dtype,
    }
    return object_text("StackSettings", given, _STACK_FIELDS)


def thermal_settings_text(settings: ThermalSettings) -> str:
    given = {name: getattr(settings, name) for name in _THERMAL_FIELDS}
    if settings != ThermalSettings(**given):
        return ""
    given["options"] = dict(sorted(settings.options.items()))
    return object_text("ThermalSettings", given, _THERMAL_FIELDS)


def object_text(name: str, values: Mapping[str, object], fields: Sequence[str]) -> str:
    return f"{name}({', '.join(f'{field}={values[field]!r}' for field in fields)})"


def paths_text(paths: Sequence[Path]) -> str:
    return repr([str(path.resolve()) for path in paths])
