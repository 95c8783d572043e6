"""The image that is scored, with the images and the targets that must fit it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike, fspath
from pathlib import Path

import cv2
import numpy as np

from .._align.infrared import infrared_like
from .._core.arrays import Array, FilePath, check_image, size_text
from .._core.errors import Advice, FuselabError, warn
from .._core.false_colour import is_false_colour
from .._filters.border import Window, inside_border
from .._io.read import read_image
from ..metrics._targets import Percentile, as_mask, find_target
from .labels import Target, read_targets
from .labels.target import box, covered_pixels

ImageLike = Array | FilePath
Boxes = FilePath | Array | Sequence[Sequence[float]]

GIVE_TARGETS = (
    Advice("give the infrared image as {ir}"),
    Advice("the targets as {mask} or {boxes}"),
)
_MOST_MASK_LEVELS = 64


@dataclass(frozen=True, eq=False)
class Region:
    """One target: the pixels that it covers within a window."""

    label: str
    window: Window
    covered: Array


class ScoredImage:
    """A border is looked for in the infrared image, or without one, in the fused image."""

    def __init__(
        self, fused: ImageLike, ir: ImageLike | None, data_range: float | None, crop_border: bool
    ) -> None:
        self.data_range = data_range
        self._file_names = [fspath(i) for i in (ir, fused) if isinstance(i, str | PathLike)]
        whole, self.name = _load(fused, "the fused image")
        heat, self.ir_name = (None, "") if ir is None else _load_infrared(ir, whole.shape)
        bordered = whole if heat is None else heat
        self._inside = inside_border(bordered) if crop_border else None
        self._full_size = (bordered if self._inside else whole).shape[:2]
        self.fused = self._cut(whole)
        self.ir = None if heat is None else self._fitted(heat, self.ir_name)
        if self.ir is not None and is_false_colour(self.ir):
            warn(
                f"{self.ir_name}: is a false-colour picture, where brightness is not temperature",
                "export it in gray (white hot), or as radiometric TIFF",
            )

    @property
    def origin(self) -> tuple[int, int]:
        """The top and left of what is scored, in the file."""
        return (self._inside[0].start, self._inside[1].start) if self._inside else (0, 0)

    def beside(self, image: ImageLike, role: str) -> tuple[Array, str]:
        """Another image of the scene, and its name."""
        loaded, name = _load(image, role)
        uncropped = Advice("stack the frames again with {crop}", crop=False)
        return self._fitted(loaded, name, *[uncropped] * (self.ir is None)), name

    def each(self, sources: Iterable[ImageLike]) -> Iterator[Array]:
        """The sources, read one at a time."""
        return (self.beside(source, f"source {i}")[0] for i, source in enumerate(sources))

    def target(
        self, mask: ImageLike | None, boxes: Boxes | None, percentile: Percentile, cold: bool
    ) -> Array:
        """All targets as one mask."""
        if mask is not None and boxes is not None:
            raise FuselabError("give either a mask or boxes; not both")
        if mask is not None:
            return self._mask(mask)
        if boxes is not None:
            union = np.zeros(self.fused.shape[:2], bool)
            for region in self.boxed(boxes):
                union[region.window] |= region.covered
            return union
        if self.ir is None:
            raise FuselabError("TBC needs its targets", *GIVE_TARGETS)
        return find_target(self.ir, self.ir_name, percentile, cold, self.data_range)

    def boxed(self, boxes: Boxes) -> Iterator[Region]:
        """Labels count their pixels from the file's corner, border included."""
        if isinstance(boxes, str | PathLike):
            targets = read_targets(boxes, self._file_names, self._full_size)
        else:
            targets = _from_rows(boxes)
        for number, target in enumerate(targets, start=1):
            outline = target.outline - self.origin[::-1]
            window, covered = covered_pixels(outline, self.fused.shape[:2])
            if not covered.any():
                warn(
                    f"{self.name}: target {number} covers no pixel of the image", "check the labels"
                )
            yield Region(target.label, window, covered)

    def _mask(self, mask: ImageLike) -> Array:
        if not isinstance(mask, str | PathLike):
            return self._fitted(as_mask(mask, "the mask"), "the mask")
        picture, name = self.beside(mask, "the mask")
        lossy = Path(mask).suffix.lower() in (".jpg", ".jpeg")
        if lossy or len(np.unique(picture)) > _MOST_MASK_LEVELS:
            raise FuselabError(
                f"{name}: has soft or compressed edges, so its targets are unclear",
                "save it as a PNG that is exactly black outside them",
            )
        return as_mask(picture, name)

    def _cut(self, image: Array) -> Array:
        """An image that has already lost its border stays as it is."""
        bordered = self._inside and image.shape[:2] == self._full_size
        return image[self._inside] if bordered else image

    def _fitted(self, image: Array, name: str, *remedies: Advice) -> Array:
        cut = self._cut(image)
        if cut.shape[:2] != self.fused.shape[:2]:
            raise FuselabError(
                f"{name}: is {size_text(cut.shape)}, but {self.name} is "
                f"{size_text(self.fused.shape)}",
                "give images of one size",
                *remedies,
            )
        return cut


def connected_regions(mask: Array) -> Iterator[Region]:
    _, labels, extents, _ = cv2.connectedComponentsWithStats(np.uint8(1) * mask)
    for number, (left, top, width, height, _) in enumerate(extents[1:].tolist(), start=1):
        window = np.s_[top : top + height, left : left + width]
        yield Region("", window, labels[window] == number)


def _from_rows(boxes: Array | Sequence[Sequence[float]]) -> list[Target]:
    try:
        rows = np.asarray(boxes, float).reshape(len(boxes), 4)
    except (TypeError, ValueError):
        rows = np.full((1, 4), np.nan)
    if not np.isfinite(rows).all():
        raise FuselabError("give boxes as a label file, or as rows of (left, top, right, bottom)")
    return [
        Target("", box(left, top, right, bottom, f"box {number}"))
        for number, (left, top, right, bottom) in enumerate(rows.tolist(), start=1)
    ]


def _load_infrared(image: ImageLike, size: tuple[int, ...]) -> tuple[Array, str]:
    if isinstance(image, str | PathLike):
        return infrared_like(image, size), str(image)
    return _load(image, "the infrared image")


def _load(image: ImageLike, role: str) -> tuple[Array, str]:
    if isinstance(image, str | PathLike):
        return read_image(image), str(image)
    return check_image(image, role), role
