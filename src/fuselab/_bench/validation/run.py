"""Checking metrics against known flaws, over a dataset."""

from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np

from ..._core.arrays import FilePath
from ..._core.errors import FuselabError, FuselabWarning, warn, warnings_to
from ..._core.options import parse_options
from ..._core.work import Progress, no_progress, reporting
from ..._io.output import Drafts, check_output
from ..._io.pairs import name_key
from ..._score.score import choose_metrics
from ...metrics._table import metric_named
from ..cases import CaseOptions
from ..dataset import open_dataset
from ..scenes import Scene
from .report import file_names, write_report
from .result import Scores, ValidationResult, share_worse
from .stack_trial import StackTrial
from .thermal_trial import ThermalTrial
from .trial import OwnMetric, Row, Trial

DEFAULT_METRICS = "tbc,tbc_n,ag,en"
DEFAULT_STACK_METRICS = "refocus,qg,qnmi"
_DEFAULTS = CaseOptions()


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
    """Make an ideal fusion and flawed ones of each scene, and see how metrics rank them.

    An infrared pair gets the TBC paper's three flaws. A focus stack is oversharpened, made noisy,
    stretched, given halos, ghosts or a colour shift, and replaced by one of its frames.

    Args:
        dataset: Infrared and visible pairs or aligned focus stacks, as ``fuselab bench`` reads.
        output: A folder for the scores and the figures.
        metrics: Names from ``fuselab list``. By default, ``tbc``, ``tbc_n``, ``ag`` and ``en``, or
            for stacks ``refocus``, ``qg`` and ``qnmi``; or all of another convention's.
        own_metrics: Named functions of ``(fused, ir, visible)``, which are gray ``uint8`` arrays;
            or for stacks, of ``(fused, *frames)`` in ``uint8``. Higher must be better.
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
    options = parse_options(
        CaseOptions,
        {"percentile": percentile, "loss": loss, "noise": noise, "wash": wash},
        "validate",
    )
    if seed < 0:
        raise FuselabError(f"the seed must not be negative, as {seed} is")
    found = open_dataset(Path(dataset), skip=[Path(output)] if output else (), use_truth=False)
    if not (thermal := found.scenes[0].thermal):
        if options != _DEFAULTS or crop_border:
            raise FuselabError(
                f"{dataset}: holds focus stacks, but percentile, loss, noise, wash and cropping "
                "are for infrared pairs"
            )
        found = open_dataset(Path(dataset), skip=[Path(output)] if output else ())
    if metrics is None and convention == "paper":
        metrics = DEFAULT_METRICS if thermal else DEFAULT_STACK_METRICS
    most = max(len(scene.sources) for scene in found.scenes)
    trial = (partial(ThermalTrial, options=options) if thermal else partial(StackTrial))(
        metrics=choose_metrics(metrics, convention, sources=most, targets=thermal, truth=False),
        own_metrics=own_metrics or {},
        convention=convention,
        seed=int(seed),
        sweep=sweep,
        data_range=data_range,
        crop_border=crop_border,
    )
    if twice := set(trial.metrics) & set(trial.own_metrics):
        raise FuselabError(f"your metric {twice.pop()!r} has a built-in one's name", "rename it")
    if sample is not None:
        trial.panels(found.scenes[sample_index([scene.name for scene in found.scenes], sample)])
    for name in file_names(trial) if output else ():
        check_output(Path(output or "") / name, overwrite=overwrite)
    for note in found.notes:
        warn(note)
    rows = _score_all(trial, found.scenes, found.problems, progress or no_progress)
    if not rows:
        raise FuselabError(f"{dataset}: no pair could be scored ({found.problems[0]})")
    lower = {n for n in trial.metrics if not metric_named(n).higher_is_better}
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
) -> dict[Scene, Row]:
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
    trial: Trial, rows: dict[Scene, Row], lower: set[str], problems: list[str]
) -> ValidationResult:
    def scores_at(case: str, strength: float) -> Scores:
        names = [*trial.metrics, *trial.own_metrics]
        return {n: np.array([row[case, strength][n] for row in rows.values()]) for n in names}

    scores = {case: scores_at(case, trial.strength(case)) for case in trial.titles}
    return ValidationResult(
        scenes=tuple(scene.name for scene in rows),
        scores=scores,
        rates={case: share_worse(scores[case], scores["ideal"], lower) for case in trial.sweeps},
        sweeps={
            case: {strength: scores_at(case, strength) for strength in strengths}
            for case, strengths in trial.sweeps.items()
            if trial.sweep
        },
        problems=tuple(problems),
    )
