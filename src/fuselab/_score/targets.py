"""Scoring each target apart, and showing where the targets are."""

from dataclasses import dataclass

import numpy as np

from .._core.arrays import Array, cast
from ..metrics._gray import GrayImage
from ..metrics._targets import PERCENTILE, RING, Percentile, ring_around
from ..metrics._tbc import reach, tbc_n_of, tbc_of
from .scored_image import Boxes, ImageLike, Region, ScoredImage, connected_regions

_TARGET_COLOUR = (255, 60, 40)
_RING_COLOUR = (0, 200, 255)


@dataclass(frozen=True, kw_only=True)
class TargetScore:
    """One target of ``score_targets``.

    Attributes:
        label: Its class in the label file, or ``""``.
        box: The ``(left, top, right, bottom)`` of the pixels that were scored.
        scores: Its ``tbc`` and ``tbc_n``.
    """

    label: str
    box: tuple[int, int, int, int]
    scores: dict[str, float]


def score_targets(
    fused: ImageLike,
    *,
    ir: ImageLike | None = None,
    mask: ImageLike | None = None,
    boxes: Boxes | None = None,
    percentile: Percentile = PERCENTILE,
    ring: int = RING,
    cold: bool = False,
    crop_border: bool = False,
    data_range: float | None = None,
) -> list[TargetScore]:
    """Score the contrast of each box, or of each connected part of the mask, by itself.

    A target's ring leaves out the other targets.

    Args:
        fused: The image to score, as an array or a file.
        ir: The infrared image, whose warmest pixels are the targets unless others are given.
        mask: The targets are where this image is not zero.
        boxes: The targets, as a label file or a folder of those; or as rows of
            ``(left, top, right, bottom)`` in pixels.
        percentile: The infrared percentile at which a target begins, or ``"auto"``.
        ring: The side of the square that grows a target into its ring.
        cold: Targets are the coldest pixels, and should be dark.
        crop_border: Cut a uniform border, such as DroneVehicle's, from all the images.
        data_range: The value of white, for 12-bit data, floats outside 0..1 and the like.

    Returns:
        One entry for each target.

    Examples:
        A target three times as bright as its surroundings has a contrast of 2.

        >>> import numpy as np, fuselab
        >>> image = np.full((40, 40), 50, np.uint8)
        >>> image[10:20, 10:20] = 150
        >>> (target,) = fuselab.score_targets(image, boxes=[(10, 10, 20, 20)])
        >>> round(target.scores["tbc"], 3)
        2.0
    """
    scored = ScoredImage(fused, ir, data_range, crop_border)
    pixels = GrayImage(scored.fused, scored.name, data_range).pixels
    occupied = scored.target(mask, boxes, percentile, cold)
    regions = connected_regions(occupied) if boxes is None else scored.boxed(boxes)
    top, left = scored.origin
    return [
        TargetScore(
            label=region.label,
            box=(left + columns.start, top + rows.start, left + columns.stop, top + rows.stop),
            scores=_scores(region, pixels, occupied, ring, cold),
        )
        for region in regions
        for rows, columns in [region.window]
    ]


def draw_targets(scored: ScoredImage, target: Array, ring: int) -> Array:
    """The fused image in gray, with the target tinted red and its ring blue."""
    gray = GrayImage(scored.fused, scored.name, scored.data_range).values
    picture = np.repeat(gray[..., None], 3, axis=2)
    for mask, colour in (target, _TARGET_COLOUR), (ring_around(target, ring), _RING_COLOUR):
        picture[mask] = (picture[mask] + colour) / 2
    return cast(picture, np.uint8)


def _scores(
    region: Region, pixels: Array, occupied: Array, ring: int, cold: bool
) -> dict[str, float]:
    """Only the target's neighbourhood is touched, so many small ones cost little."""
    near = tuple(slice(max(s.start - reach(ring), 0), s.stop + reach(ring)) for s in region.window)
    target = np.zeros_like(occupied[near])
    top, left = (
        inner.start - outer.start for inner, outer in zip(region.window, near, strict=True)
    )
    height, width = region.covered.shape
    target[top : top + height, left : left + width] = region.covered
    arguments = pixels[near], target, occupied[near], ring, cold
    return {"tbc": tbc_of(*arguments), "tbc_n": tbc_n_of(*arguments)}
