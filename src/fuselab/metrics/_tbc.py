"""Target-background contrast (arXiv 2512.15211)."""

from .._core.arrays import Array
from ._gray import Image, undefined
from ._targets import PERCENTILE, RING, Percentile, locate, ring_around

EPSILON = 1e-6


def tbc(
    fused: Image,
    ir: Array | None = None,
    *,
    percentile: Percentile = PERCENTILE,
    ring: int = RING,
    cold: bool = False,
    mask: Array | None = None,
    crop_border: bool = False,
    data_range: float | None = None,
) -> float:
    """TBC: how far the warm targets stand out from their surroundings in the fused image.

    The target is where ``ir`` reaches its ``percentile``; the background is what dilating the
    target by a ``ring`` x ``ring`` square adds. With the fused image's means there, on 0..1,
    ``TBC = (target - background) / (background + 1e-6)`` (the paper's Eq. 4 to 7).

    From -1 upward; higher is better. A dark ring inflates it, so read it beside a fidelity metric.
    Where the target is empty or fills the image, the result is NaN, with a warning.

    Args:
        fused: The image to score.
        ir: The infrared image, of any range, such as counts or kelvin.
        percentile: Where the target begins, or ``"auto"`` for the level with the sharpest outline.
        ring: The side of the dilating square.
        cold: Targets are the coldest pixels and should be dark, so the sign is reversed.
        mask: The target itself, wherever this is not zero. ``ir`` is then not needed.
        crop_border: Leave out a uniform border, such as DroneVehicle's.
        data_range: The fused image's white.

    Examples:
        >>> import numpy as np
        >>> ir = np.zeros((5, 5)); ir[2, 2] = 37.0
        >>> round(tbc(np.where(ir > 0, 0.6, 0.2), ir), 3)
        2.0

    References:
        "TBC: a target-background contrast metric for low-altitude infrared and visible image
        fusion", arXiv 2512.15211.
    """
    plane, target = locate(
        fused,
        ir,
        mask=mask,
        percentile=percentile,
        cold=cold,
        crop_border=crop_border,
        data_range=data_range,
    )
    return tbc_of(plane.pixels, target, target, ring, cold)


def tbc_of(pixels: Array, target: Array, occupied: Array, ring: int, cold: bool) -> float:
    """For one target among others. Its ring leaves out what they all have ``occupied``."""
    background = ring_around(target, ring) & ~occupied
    if not background.any():
        return without_ring("tbc", target)
    step, around = step_and_level(pixels, target, background, cold)
    return step / (around + EPSILON)


def step_and_level(
    pixels: Array, target: Array, background: Array, cold: bool
) -> tuple[float, float]:
    inside, around = float(pixels[target].mean()) / 255, float(pixels[background].mean()) / 255
    return around - inside if cold else inside - around, around


def without_ring(metric: str, target: Array) -> float:
    if not target.any():
        return undefined(metric, "the image has no target")
    return undefined(metric, "the target leaves no ring, as when the infrared image is flat")
