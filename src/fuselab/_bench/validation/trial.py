"""What a validation does with each scene, whatever its kind."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from ..._core.arrays import Array
from ..._score.score import score
from ..scenes import Scene

OwnMetric = Callable[..., float]
Row = dict[tuple[str, float], dict[str, float]]
"""The scores of each case at each of its strengths."""


@dataclass(frozen=True, kw_only=True)
class Trial(ABC):
    """Everything but the images that decides the scores.

    Attributes:
        titles: What each case is called, with ``ideal`` first.
        sweeps: The strengths at which each of the other cases can be tried.
    """

    titles: ClassVar[Mapping[str, str]]
    sweeps: ClassVar[Mapping[str, tuple[float, ...]]]

    metrics: list[str]
    own_metrics: Mapping[str, OwnMetric]
    convention: str
    seed: int
    sweep: bool
    data_range: float | None
    crop_border: bool

    @property
    def parameters(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in ("seed", "data_range", "crop_border")}

    def seed_for(self, scene: Scene) -> int:
        """The noise follows the scene's name, so it is the same in any part of a dataset."""
        return self.seed << 32 | zlib.crc32(scene.name.encode(errors="replace"))

    def scores(self, fused: Array, images: list[Array], **given: Any) -> dict[str, float]:
        """The user's metrics get the source ``images``, and fuselab's get what is ``given``."""
        fused.flags.writeable = False
        scores = {}
        if self.metrics:
            scores = score(fused, metrics=self.metrics, convention=self.convention, **given)
        return scores | {name: float(own(fused, *images)) for name, own in self.own_metrics.items()}

    @abstractmethod
    def strength(self, case: str) -> float:
        """At which the case is scored when there is no sweep."""

    @abstractmethod
    def panels(self, scene: Scene) -> dict[str, Array]:
        """The pictures that show the cases, by their titles."""

    @abstractmethod
    def run(self, scene: Scene) -> Row: ...
