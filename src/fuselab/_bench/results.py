"""What a benchmark found, before any statistics."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from .scenes import Scene
from .work import Scoring

_MOST_NAMED = 5


@dataclass(frozen=True, kw_only=True)
class Row:
    """One method on one scene. It has scores or an error, and a time if fuselab ran the method."""

    method: str
    scene: Scene
    file: Path | None
    scores: Mapping[str, float] = field(default_factory=dict)
    seconds: float | None = None
    error: str | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Results:
    """A row for every method and scene.

    Attributes:
        own_metrics: Whether higher is better, for each of the user's metrics.
        parameters: The options that the numbers depend on, as they go into JSON.
        problems: A line for each scene or row that has no scores.
        notes: A line for each warning, and for each file that is not used.
        dataset_problems: What is wrong with each scene that was scored all the same.
        method_problems: What is wrong with each result that looks broken, by method and scene.
        decoys: The scores of noise and of blank images, on the first of the ``shared`` scenes.
        method_seconds: Each method's time without reading and writing, after a warm-up.
    """

    dataset: Path
    layout: str
    scoring: Scoring
    parameters: Mapping[str, Any]
    rows: list[Row]
    problems: list[str]
    notes: list[str]
    own_metrics: Mapping[str, bool] = field(default_factory=dict)
    dataset_problems: Mapping[str, str] = field(default_factory=dict)
    method_problems: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    decoys: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    method_seconds: Mapping[str, float] = field(default_factory=dict)

    @property
    def doubts(self) -> list[str]:
        """The problems of the dataset and of the methods, as a line for each kind."""
        lines = [f"the scene {name}: {fault}" for name, fault in self.dataset_problems.items()]
        for method, faults in self.method_problems.items():
            for fault in dict.fromkeys(faults.values()):
                scenes = [scene for scene, its in faults.items() if its == fault]
                more = f" and {len(scenes) - _MOST_NAMED} more" if scenes[_MOST_NAMED:] else ""
                named = ", ".join(scenes[:_MOST_NAMED]) + more
                lines.append(f"the method {method}: its result {fault} ({named})")
        return lines

    @property
    def metrics(self) -> tuple[str, ...]:
        return (*self.scoring.metrics, *self.own_metrics)

    @cached_property
    def scenes(self) -> list[Scene]:
        return list(dict.fromkeys(row.scene for row in self.rows))

    @cached_property
    def compared(self) -> dict[str, list[Row]]:
        """Each method's rows, for the scenes on which all were scored.

        A method with no scores at all is left out, since it would leave no scene.
        """
        methods = dict.fromkeys(row.method for row in self.rows if not row.error)
        spoiled = {row.scene for row in self.rows if row.error and row.method in methods}
        kept = [row for row in self.rows if row.scene not in spoiled]
        return {method: [row for row in kept if row.method == method] for method in methods}

    @cached_property
    def shared(self) -> list[Scene]:
        """The scenes of ``compared``."""
        return [row.scene for row in next(iter(self.compared.values()), [])]
