"""Where the infrared image lies in the visible one: given, saved, clicked or estimated."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import numpy as np

from .._align.rig import Rig, estimate_rig, read_rig, rig_from_points
from .._align.rig.geometry import Size, flaw
from .._core.arrays import Array
from .._core.errors import Advice, FuselabError, warn
from .settings import ThermalSettings

SAMPLED_PAIRS = 8
"""How many pairs of a folder or a video one rig is estimated from."""


def find_rig(
    settings: ThermalSettings,
    ir_shape: tuple[int, ...],
    visible_shape: tuple[int, ...],
    pairs: Iterable[tuple[Array, Array]],
    name: str,
) -> Rig:
    """The rig for images of these shapes. ``pairs`` is read only if it must be estimated."""
    sizes = (ir_shape[0], ir_shape[1]), (visible_shape[0], visible_shape[1])
    if isinstance(settings.transform, Rig):  # whoever found it has voiced its doubt
        settings.transform.for_sizes(*sizes, name)
        return settings.transform
    if isinstance(settings.transform, str | PathLike):
        rig = read_rig(Path(settings.transform))
        rig.for_sizes(*sizes, name)
        return warn_if_unsure(rig, str(settings.transform))
    if settings.transform is not None:
        return _given(settings.transform, *sizes)
    if settings.points is not None:
        rig = rig_from_points(Path(settings.points), *sizes, settings.align or "auto")
        return warn_if_unsure(rig, str(settings.points))
    if settings.align == "none" or (settings.align is None and sizes[0] == sizes[1]):
        return _stretched(*sizes)
    return warn_if_unsure(estimate_rig(pairs, settings.align or "auto"), name)


def warn_if_unsure(rig: Rig, name: str) -> Rig:
    if rig.doubt:
        warn(
            f"{name}: the alignment is not confident, as {rig.doubt}",
            Advice(
                "check the result, and if it is off, use {points} or a {transform} saved from "
                "clearer pairs"
            ),
        )
    return rig


def _given(transform: object, ir_size: Size, visible_size: Size) -> Rig:
    try:
        matrix = np.array(transform, np.float64)
    except (TypeError, ValueError):
        matrix = np.empty(0)
    if matrix.shape != (3, 3) or not np.isfinite(matrix).all():
        raise FuselabError("the transform must be a 3x3 matrix of finite numbers, or a JSON file")
    if reason := flaw(matrix, ir_size, visible_size):
        raise FuselabError(
            f"the transform {reason}", "give one that takes infrared (x, y, 1) to visible pixels"
        )
    return Rig(matrix, ir_size, visible_size, "homography")


def _stretched(ir_size: Size, visible_size: Size) -> Rig:
    """The two images' outer edges meet; they lie half a pixel outside the first centres."""
    down, across = np.divide(visible_size, ir_size)
    matrix = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
    return Rig(matrix, ir_size, visible_size, "affine")
