"""Target-background contrast (arXiv 2512.15211), and its variant that noise lowers."""

import math

import numpy as np

from .._core.arrays import Array
from .._filters.noise import noise_floor
from ._gray import Image, undefined
from ._targets import PERCENTILE, RING, Percentile, dilate, locate, ring_around

_EPSILON = 1e-6
_SIGMAS = 3
_SURROUND = 8  # pixels beyond the ring in which noise is measured too
_ROUNDING_VARIANCE = 1 / 12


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
    pixels, target = locate(fused, ir, mask, percentile, cold, crop_border, data_range)
    return tbc_of(pixels, target, target, ring, cold)


def tbc_n(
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
    """TBC, lowered by the noise around the target. The arguments are those of ``tbc``.

    With ``s`` the sigma of that noise, the contrast ``c`` is TBC less three of its standard errors,
    and ``tbc_n = c - abs(c) * (1 - background / hypot(background, 3 s))``. So it equals TBC without
    noise, and is lower with noise whatever the sign. Only noise that is independent from pixel to
    pixel counts; texture, and the rounding of an 8-bit image, do not. It has TBC's range, and
    higher is better.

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
        >>> ir = np.zeros((99, 99)); ir[40:55, 40:55] = 37.0
        >>> fused = np.where(ir > 0, 0.75, 0.25)
        >>> round(tbc_n(fused, ir), 3)
        2.0
        >>> round(tbc_n(fused + np.random.default_rng(0).normal(0, 0.05, ir.shape), ir), 1)
        1.6
    """
    pixels, target = locate(fused, ir, mask, percentile, cold, crop_border, data_range)
    return tbc_n_of(pixels, target, target, ring, cold)


def tbc_of(pixels: Array, target: Array, occupied: Array, ring: int, cold: bool) -> float:
    """For one target among others. Its ring leaves out what they all have ``occupied``."""
    background = ring_around(target, ring) & ~occupied
    if not background.any():
        return _without_ring("tbc", target)
    step, around = _step_and_level(pixels, target, background, cold)
    return step / (around + _EPSILON)


def tbc_n_of(pixels: Array, target: Array, occupied: Array, ring: int, cold: bool) -> float:
    """For one target among others. Its ring leaves out what they all have ``occupied``."""
    background = ring_around(target, ring) & ~occupied
    if not background.any():
        return _without_ring("tbc_n", target)
    step, around = _step_and_level(pixels, target, background, cold)
    variance = noise_floor(pixels, dilate(target, 2 * reach(ring) + 1) & ~occupied) ** 2
    if pixels.dtype == np.uint8:
        variance = max(variance - _ROUNDING_VARIANCE, 0)
    noise = _SIGMAS * math.sqrt(variance) / 255
    error = noise * math.sqrt(1 / np.count_nonzero(target) + 1 / np.count_nonzero(background))
    contrast = (step - error) / (around + _EPSILON)
    clarity = (around + _EPSILON) / math.hypot(around + _EPSILON, noise)
    return contrast - abs(contrast) * (1 - clarity)


def reach(ring: int) -> int:
    """How far from a target its scores look."""
    return ring // 2 + _SURROUND


def _step_and_level(
    pixels: Array, target: Array, background: Array, cold: bool
) -> tuple[float, float]:
    inside, around = float(pixels[target].mean()) / 255, float(pixels[background].mean()) / 255
    return around - inside if cold else inside - around, around


def _without_ring(metric: str, target: Array) -> float:
    if not target.any():
        return undefined(metric, "the image has no target")
    return undefined(metric, "the target leaves no ring, as when the infrared image is flat")
