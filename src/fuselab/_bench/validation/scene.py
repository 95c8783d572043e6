"""Making and scoring one pair's cases."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import msgspec
import numpy as np

from ..._align.infrared import infrared_like
from ..._core.arrays import Array, cast, size_text
from ..._core.errors import FuselabError, warn
from ..._core.false_colour import is_false_colour
from ..._filters.border import inside_border
from ..._io.read import read_image
from ..._score.score import score
from ..._thermal.heat import heat_levels
from ..._thermal.smoothing import TemporalSmoother
from ...metrics._gray import GrayImage
from ..cases import PARAMETERS, CaseOptions, make_cases
from ..scenes import Scene

OwnMetric = Callable[[Array, Array, Array], float]
SWEEPS = {
    "lost": (0.25, 0.5, 0.75, 1.0),
    "noisy": (0.01, 0.02, 0.05, 0.1, 0.2),
    "washed": (0.1, 0.25, 0.5, 0.75),
}


@dataclass(frozen=True, kw_only=True)
class Trial:
    """Everything but the images that decides the scores."""

    metrics: list[str]
    own_metrics: Mapping[str, OwnMetric]
    convention: str
    options: CaseOptions
    seed: int
    sweep: bool
    data_range: float | None
    crop_border: bool

    def strength(self, case: str) -> float:
        return float(getattr(self.options, PARAMETERS[case])) if case in PARAMETERS else 0.0

    def pair(self, scene: Scene) -> tuple[Array, Array]:
        """The infrared and the visible image, in 8-bit gray and read-only."""
        visible = read_image(scene.sources[1])
        ir = infrared_like(scene.sources[0], visible.shape)
        if ir.shape[:2] != visible.shape[:2]:
            raise FuselabError(
                f"{scene.sources[0]}: is {size_text(ir.shape)}, but {scene.sources[1]} is "
                f"{size_text(visible.shape)}",
                "give aligned pairs",
            )
        if is_false_colour(ir) and not scene.ir_colours:
            warn("the infrared image is in false colour, where brightness is not temperature")
        if self.crop_border and (inside := inside_border(ir)):
            ir, visible = ir[inside], visible[inside]
        heat = cast(heat_levels(ir, False, TemporalSmoother()), np.uint8)
        luma = GrayImage(visible, str(scene.sources[1]), self.data_range).levels.copy()
        heat.flags.writeable = luma.flags.writeable = False
        return heat, luma

    def cases(self, scene: Scene, pair: tuple[Array, Array], **changes: float) -> dict[str, Array]:
        """The noise follows the scene's name, so it is the same in any part of a dataset."""
        seed = self.seed << 32 | zlib.crc32(scene.name.encode(errors="replace"))
        return make_cases(*pair, msgspec.structs.replace(self.options, **changes), seed)

    def run(self, scene: Scene) -> dict[tuple[str, float], dict[str, float]]:
        """The scores of each case at each of its strengths."""
        pair = self.pair(scene)
        images = {(c, self.strength(c)): image for c, image in self.cases(scene, pair).items()}
        scores = {key: self._score(image, *pair) for key, image in images.items()}
        for case, strengths in SWEEPS.items() if self.sweep else ():
            for strength in set(strengths) - {self.strength(case)}:
                image = self.cases(scene, pair, **{PARAMETERS[case]: strength})[case]
                scores[case, strength] = self._score(image, *pair)
        return scores

    def _score(self, fused: Array, ir: Array, visible: Array) -> dict[str, float]:
        fused.flags.writeable = False
        scores = score(
            fused,
            ir=ir,
            visible=visible,
            metrics=self.metrics,
            convention=self.convention,
            percentile=self.options.percentile,
        )
        return scores | {
            name: float(own(fused, ir, visible)) for name, own in self.own_metrics.items()
        }
