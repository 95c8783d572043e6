"""Where the infrared image lies in the visible one: given, stored, clicked or estimated."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np

from .._align.rig import Rig, better_rig, estimate_rig, read_rig, rig_from_points
from .._align.rig.geometry import Size, flaw, mirror, stretched
from .._core.arrays import Array
from .._core.errors import Advice, FuselabError, warn
from .settings import ThermalSettings

SAMPLED_PAIRS = 8
"""How many pairs of a folder or a video one rig is estimated from."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Hints:
    """What the files say of their own alignment.

    Attributes:
        picture_size: That of a radiometric JPEG's picture, or of counts with their telemetry.
        to_picture: The matrix from the counts to that picture.
        guess: The matrix that the two lenses' focal lengths imply.
        own_photo: The visible image is the photo in the infrared file.
        stored: The camera's matrix to that photo.
        on_ground: The matrix that two georeferences imply.
    """

    picture_size: Size | None = None
    to_picture: Array | None = None
    guess: Array | None = None
    own_photo: bool = False
    stored: Array | None = None
    on_ground: Array | None = None


def find_rig(
    settings: ThermalSettings,
    ir_shape: tuple[int, ...],
    visible_shape: tuple[int, ...],
    pairs: Iterable[tuple[Array, Array]],
    name: str,
    hints: Hints | None = None,
) -> Rig:
    """The rig for images of these shapes. ``pairs`` is read only if it must be estimated."""
    sizes = (ir_shape[0], ir_shape[1]), (visible_shape[0], visible_shape[1])
    hints = hints or Hints()
    if isinstance(settings.transform, Rig):  # whoever found it has voiced its doubt
        return _for_counts(settings.transform, sizes, hints, name)
    if isinstance(settings.transform, str | PathLike):
        rig = _for_counts(read_rig(Path(settings.transform)), sizes, hints, name)
        if rig.may_be_for_picture and hints.picture_size == sizes[0]:
            rig = _for_counts_or_picture(rig, hints, pairs)
        return warn_if_unsure(rig, str(settings.transform))
    if settings.transform is not None:
        return replace(_given(settings.transform, *sizes), lens=settings.lens)
    if settings.points is not None:  # people click on the picture that they see
        clicked = hints.picture_size or sizes[0]
        model, path = settings.align or "auto", Path(settings.points)
        rig = rig_from_points(path, clicked, sizes[1], model, mirrored=settings.mirror)
        return warn_if_unsure(_from_picture(rig, sizes[0], hints), str(settings.points))
    start = hints.stored if hints.on_ground is None else hints.on_ground
    if start is not None and (reason := flaw(start, *sizes)):
        if hints.on_ground is not None:
            raise FuselabError(f"{name}: its position on the ground {reason}", "check both files")
        start = None
    trusted = ("none",) if hints.on_ground is None else ("none", None)
    flip = mirror(sizes[0]) if settings.mirror else np.eye(3)
    if start is not None and settings.align in trusted:
        return Rig(start @ flip, *sizes, "affine")
    alike = sizes[1] in (sizes[0], hints.picture_size) and not hints.own_photo
    if settings.align == "none" or (settings.align is None and alike):
        return Rig(stretched(*sizes) @ flip, *sizes, "affine")
    model = settings.align or "auto"
    rig = estimate_rig(pairs, model, start=start, guess=hints.guess, mirrored=settings.mirror)
    return warn_if_unsure(rig, name)


def _for_counts(rig: Rig, sizes: tuple[Size, Size], hints: Hints, name: str) -> Rig:
    """A rig that was made for a radiometric JPEG's picture serves for its counts too."""
    if rig.ir_size == hints.picture_size != sizes[0]:
        rig = _from_picture(rig, sizes[0], hints)
    rig.check_sizes(*sizes, name)
    return rig


def _for_counts_or_picture(rig: Rig, hints: Hints, pairs: Iterable[tuple[Array, Array]]) -> Rig:
    """A picture with digital zoom has the size of the counts, so only the images can tell."""
    other = _from_picture(rig, rig.ir_size, hints)
    if np.allclose(other.matrix, rig.matrix) or flaw(other.matrix, rig.ir_size, rig.visible_size):
        return rig
    doubt = "it does not say whether it is for the zoomed picture or for the whole sensor"
    return better_rig(pairs, rig, other) or replace(rig, doubt=rig.doubt or doubt)


def _from_picture(rig: Rig, size: Size, hints: Hints) -> Rig:
    matrix = rig.matrix if hints.to_picture is None else rig.matrix @ hints.to_picture
    return replace(rig, matrix=matrix / matrix[2, 2], ir_size=size, may_be_for_picture=False)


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
