"""The TBC paper's validation, over a dataset."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from ..._core.arrays import FilePath
from ..._core.errors import FuselabError, FuselabWarning, warn, warnings_to
from ..._core.options import parse_options
from ..._core.work import Progress, no_progress, reporting
from ..._io.output import Drafts, check_output
from ..._io.pairs import name_key
from ..._score.score import choose_metrics
from ...metrics._table import ALIASES, METRICS
from ..cases import PARAMETERS, TITLES, CaseOptions
from ..dataset import open_dataset
from ..scenes import Scene
from .report import file_names, write_report
from .result import Scores, ValidationResult, share_worse
from .scene import SWEEPS, OwnMetric, Trial

DEFAULT_METRICS = "tbc,tbc_n,ag,en"
_DEFAULTS = CaseOptions()
_Row = dict[tuple[str, float], dict[str, float]]


def validate(
    dataset: FilePath,
    output: FilePath | None = None,
    *,
    metrics: Iterable[str] | str | None = None,
    own_metrics: Mapping[str, OwnMetric] | None = None,
    convention: str = "paper",
    percentile: float = _DEFAULTS.percentile,
    loss: float = _DEFAULTS.loss,
    noise: float = _DEFAULTS.noise,
    wash: float = _DEFAULTS.wash,
    seed: int = 0,
    sweep: bool = True,
    sample: str | None = None,
    data_range: float | None = None,
    crop_border: bool = False,
    overwrite: bool = False,
    progress: Progress | None = None,
) -> ValidationResult:
    """Make an ideal fusion and three degraded ones of each pair, and see how metrics rank them.

    Args:
        dataset: Infrared and visible pairs, in any layout that ``fuselab bench`` reads.
        output: A folder for the scores and the figures.
        metrics: Names from ``fuselab list``. By default, ``tbc``, ``tbc_n``, ``ag`` and ``en``; or
            all of another convention's.
        own_metrics: Named functions of ``(fused, ir, visible)``, which are gray ``uint8`` arrays.
            Higher must be better.
        convention: Whose definitions ``metrics`` follow.
        percentile: The infrared percentile at which the target begins.
        loss: How far the target fades into the visible image in the ``lost`` case, up to 1.
        noise: The sigma of the ``noisy`` case, on 0..1.
        wash: The share of white that is mixed into the ``washed`` case.
        seed: For the noise.
        sweep: Also score each degradation at several strengths.
        sample: The pair whose cases are drawn in ``output``; by default, the first.
        data_range: The visible images' white, for 12-bit data or floats outside 0..1.
        crop_border: Cut away a uniform border, such as DroneVehicle's.
        overwrite: Replace files in ``output``.
        progress: Called as ``progress(stage, done, total)``.

    Returns:
        Every score, and how often each metric put the ideal fusion first.

    Examples:
        TBC prefers the ideal fusion of this pair to one that has lost its warm target.

        >>> import numpy as np, fuselab
        >>> visible = np.random.default_rng(0).integers(40, 80, (64, 64), np.uint8)
        >>> ir = np.full((64, 64), 30, np.uint8)
        >>> ir[20:30, 20:30] = 220
        >>> fuselab.write("pairs/ir/1.png", ir)
        >>> fuselab.write("pairs/vi/1.png", visible)
        >>> fuselab.validate("pairs", metrics="tbc", sweep=False).rates["lost"]
        {'tbc': 1.0}
    """
    if metrics is None and convention == "paper":
        metrics = DEFAULT_METRICS
    given = {"percentile": percentile, "loss": loss, "noise": noise, "wash": wash}
    trial = Trial(
        metrics=choose_metrics(metrics, convention, sources=2, targets=True, truth=False),
        own_metrics=own_metrics or {},
        convention=convention,
        options=parse_options(CaseOptions, given, "validate"),
        seed=int(seed),
        sweep=sweep,
        data_range=data_range,
        crop_border=crop_border,
    )
    if seed < 0:
        raise FuselabError(f"the seed must not be negative, as {seed} is")
    if twice := set(trial.metrics) & set(trial.own_metrics):
        raise FuselabError(f"your metric {twice.pop()!r} has a built-in one's name", "rename it")
    found = open_dataset(Path(dataset), skip=[Path(output)] if output else (), use_truth=False)
    if not found.scenes[0].thermal:
        raise FuselabError(f"{dataset}: holds no infrared and visible pairs", "give ir/ and vi/")
    if sample is not None:
        trial.pair(found.scenes[sample_index([scene.name for scene in found.scenes], sample)])
    for name in file_names(trial) if output else ():
        check_output(Path(output or "") / name, overwrite=overwrite)
    for note in found.notes:
        warn(note)
    rows = _score_all(trial, found.scenes, found.problems, progress or no_progress)
    if not rows:
        raise FuselabError(f"{dataset}: no pair could be scored ({found.problems[0]})")
    lower = {n for n in trial.metrics if not METRICS[ALIASES.get(n, n)].higher_is_better}
    result = _gather(trial, rows, lower, found.problems)
    if output:
        scenes = list(rows)
        shown = scenes[sample_index(result.scenes, sample)]
        with Drafts(overwrite=overwrite) as drafts:
            write_report(drafts, Path(output), result, trial, scenes, shown, lower)
    return result


def sample_index(names: Iterable[str], sample: str | None) -> int:
    """The first, unless one is named, with or without an extension."""
    listed = list(names)
    keys = [name_key(name) for name in listed]
    for wanted in (sample, Path(sample).stem) if sample is not None else (listed[0],):
        if name_key(wanted) in keys:
            return keys.index(name_key(wanted))
    raise FuselabError(f"no pair is named {sample!r}: choose one such as {listed[0]!r}")


def _score_all(
    trial: Trial, scenes: list[Scene], problems: list[str], progress: Progress
) -> dict[Scene, _Row]:
    """One after another, so a user's metric need not be safe in threads."""
    rows = {}
    for scene in reporting(scenes, "Scoring", len(scenes), progress):
        caught: list[FuselabWarning] = []
        with warnings_to(caught.append):
            try:
                rows[scene] = trial.run(scene)
            except FuselabError as error:
                problems.append(str(error))
        for cause, remedies in {note.cause: note.remedies for note in caught}.items():
            warn(f"{scene.name}: {cause}", *remedies)
    return rows


def _gather(
    trial: Trial, rows: dict[Scene, _Row], lower: set[str], problems: list[str]
) -> ValidationResult:
    def scores_at(case: str, strength: float) -> Scores:
        names = [*trial.metrics, *trial.own_metrics]
        return {n: np.array([row[case, strength][n] for row in rows.values()]) for n in names}

    scores = {case: scores_at(case, trial.strength(case)) for case in TITLES}
    return ValidationResult(
        scenes=tuple(scene.name for scene in rows),
        scores=scores,
        rates={case: share_worse(scores[case], scores["ideal"], lower) for case in PARAMETERS},
        sweeps={
            case: {strength: scores_at(case, strength) for strength in strengths}
            for case, strengths in SWEEPS.items()
            if trial.sweep
        },
        problems=tuple(problems),
    )
