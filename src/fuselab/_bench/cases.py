"""The four synthetic fusions of the TBC paper (section 3.1), which states no parameters."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from .._core.arrays import Array, cast
from .._core.options import Options
from .._filters.threshold import sharpest_threshold

TITLES = {"ideal": "Ideal", "lost": "Target lost", "noisy": "Noisy", "washed": "Low contrast"}
PARAMETERS = {"lost": "loss", "noisy": "noise", "washed": "wash"}
"""The option that sets each degraded case's strength."""


class CaseOptions(Options, frozen=True, kw_only=True):
    percentile: Annotated[float, Meta(gt=0, lt=100)] | Literal["auto"] = 98.0
    loss: Annotated[float, Meta(ge=0, le=1, description="How much of the target is lost")] = 0.9
    noise: Annotated[float, Meta(ge=0, le=1, description="The noise's sigma, on 0..1")] = 0.1
    wash: Annotated[float, Meta(ge=0, le=1, description="The share of white mixed in")] = 0.5


def make_cases(ir: Array, visible: Array, options: CaseOptions, seed: int) -> dict[str, Array]:
    """From 8-bit images of one size. The infrared is gray, and the cases are like the visible."""
    percentile = options.percentile
    target = ir >= (
        sharpest_threshold(ir) if percentile == "auto" else np.percentile(ir, percentile)
    )
    if visible.ndim == 3:
        ir, target = ir[..., None], target[..., None]
    ideal = np.where(target, ir, visible).astype(np.float32)
    grain = np.random.default_rng(seed).standard_normal(ideal.shape, np.float32)
    cases = {
        "ideal": ideal,
        "lost": ideal + options.loss * (visible - ideal),
        "noisy": ideal + 255 * options.noise * grain,
        "washed": ideal + options.wash * (255 - ideal),
    }
    return {name: cast(values, np.uint8) for name, values in cases.items()}
