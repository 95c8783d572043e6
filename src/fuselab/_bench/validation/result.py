"""What a validation found."""

from dataclasses import dataclass, field

import numpy as np

from ..._core.arrays import Array

Scores = dict[str, Array]
"""Each metric's score on every scene."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ValidationResult:
    """What ``validate`` measured. One case is ``ideal``.

    For infrared pairs the others are ``lost``, ``noisy`` and ``washed``. For stacks they are
    ``sharpened``, ``noisy``, ``stretched``, ``haloed``, ``ghosted``, ``tinted`` and ``copied``.

    Attributes:
        scenes: The names of the scenes that were scored.
        scores: ``scores[case][metric]`` has a value for each scene.
        rates: ``rates[case][metric]`` is the share of scenes where that degraded case scores
            strictly worse than the ideal one. A scene with an undefined score counts against it.
        sweeps: ``sweeps[case][strength][metric]`` has a value for each scene.
        problems: A line for each scene that could not be scored.
    """

    scenes: tuple[str, ...] = field(repr=False)
    scores: dict[str, Scores] = field(repr=False)
    rates: dict[str, dict[str, float]]
    sweeps: dict[str, dict[float, Scores]] = field(repr=False)
    problems: tuple[str, ...]


def share_worse(degraded: Scores, ideal: Scores, lower_is_better: set[str]) -> dict[str, float]:
    return {
        name: float(
            np.mean(values > ideal[name] if name in lower_is_better else values < ideal[name])
        )
        for name, values in degraded.items()
    }


def defined_mean(values: Array) -> float:
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else np.nan
