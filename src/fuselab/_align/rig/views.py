"""Small gray copies of the images, and the edge directions that both kinds of camera share."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from ..._core.arrays import Array, check_image, size_text, to_gray
from ..._core.errors import FuselabError
from ..._filters.perspective import warp_perspective
from ..models import project
from .geometry import Size, bent, magnification, stretched

MOST_PAIRS = 32
_LONGEST_SIDE = 1024
_BLACK = 0.05  # added before the logarithm, which brings out edges in the dark but not its noise
_RIM = 2  # canvas pixels over which the picture's own border shows as an edge
# Gaussian sigmas, in canvas pixels.
_FINE = 0.7
_SURROUNDINGS = 3.0  # an edge counts by its strength against these
_TEXTURE = 4.0  # a direction that holds this widely says nothing about position


@dataclass(frozen=True)
class View:
    """An image, reduced if it is large."""

    gray: Array
    picture: Array
    """255 where there is a picture, and 0 on the padding around it and where it has no data."""
    size: Size
    """The original's, to whose pixels all transforms refer."""
    lens: float = 0.0
    """Undone before any transform."""

    def edges(self, transform: Array, size: Size) -> Array:
        """The edge directions of the image as ``transform`` draws it on a canvas of that size."""
        shrink = magnification(transform, self.size) * self.size[1] / self.gray.shape[1]
        gray = self.gray
        if shrink < 0.8:
            small = (max(1, round(gray.shape[1] * shrink)), max(1, round(gray.shape[0] * shrink)))
            gray = cv2.resize(gray, small, interpolation=cv2.INTER_AREA)
        gray = self._drawn(gray, transform, size, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
        return _directions(gray, self.covers(transform, size))

    def covers(self, transform: Array, size: Size, margin: int = 0) -> Array:
        """Where on that canvas there are edges to see, and for ``margin`` pixels around."""
        picture = self._drawn(self.picture, transform, size, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
        side = 2 * (_RIM + margin) + 1
        return np.asarray(cv2.erode(picture, np.ones((side, side), np.uint8)) > 0)

    def _drawn(self, image: Array, transform: Array, size: Size, method: int, border: int) -> Array:
        to_original = stretched(image.shape, self.size)
        if not self.lens:
            to_image = np.linalg.inv(transform @ to_original)
            return warp_perspective(image, to_image, size, method, border)
        canvas = np.indices(size)[::-1].reshape(2, -1).T
        seen = bent(project(np.linalg.inv(transform), canvas), self.lens, self.size)
        places = project(np.linalg.inv(to_original), seen).reshape(*size, 2).astype(np.float32)
        return cv2.remap(image, places[..., 0], places[..., 1], method, borderMode=border)


Pair = tuple[View, View]


def sample_pairs(pairs: Iterable[tuple[Array, Array]]) -> list[Pair]:
    """Views of at most ``MOST_PAIRS`` pairs, evenly spaced however many there are."""
    kept: list[Pair] = []
    stride = 1
    for index, (ir, visible) in enumerate(pairs):
        ir, visible = check_image(ir, "infrared", allow_nan=True), check_image(visible, "visible")
        if kept and (ir.shape[:2], visible.shape[:2]) != (kept[0][0].size, kept[0][1].size):
            raise FuselabError(
                f"pair {index + 1} is {size_text(ir.shape)} and {size_text(visible.shape)}, but "
                f"the first is {size_text(kept[0][0].size)} and {size_text(kept[0][1].size)}",
                "give the pairs of one rig",
            )
        if index == stride * MOST_PAIRS:
            kept, stride = kept[::2], stride * 2
        if index % stride == 0:
            kept.append((_view(ir, infrared=True), _view(visible, infrared=False)))
    if not kept:
        raise FuselabError("there are no pairs to align", "give at least one")
    return kept


def _view(image: Array, *, infrared: bool) -> View:
    size = (image.shape[0], image.shape[1])
    gray, measured = _without_gaps(to_gray(image))
    if min(size) >= 3 and infrared:
        gray = _without_dead_pixels(gray)
    if (factor := _LONGEST_SIDE / max(size)) < 1:
        small = (max(1, round(size[1] * factor)), max(1, round(size[0] * factor)))
        gray = cv2.resize(gray, small, interpolation=cv2.INTER_AREA)
        measured = cv2.resize(measured, small, interpolation=cv2.INTER_NEAREST_EXACT)
    picture = _picture(gray)
    low, high = np.percentile(gray[picture > 0], [0.1, 99.9])
    gray = np.clip((gray - np.float32(low)) / np.float32(high - low or 1), 0, 1)
    if not infrared:
        gray = np.log(gray + np.float32(_BLACK))
    return View(gray, picture & measured, size)


def _without_gaps(gray: Array) -> tuple[Array, Array]:
    """NaN replaced by the nearest value, and a mask that is 0 on gaps wider than two pixels."""
    missing = np.isnan(gray)
    measured = np.where(missing, np.uint8(0), np.uint8(255))
    if missing.all():
        return np.zeros_like(gray), measured
    if missing.any():
        from scipy.ndimage import distance_transform_edt  # SciPy is slow to import

        gray = gray[tuple(distance_transform_edt(missing, None, False, return_indices=True))]
    return gray, cv2.morphologyEx(measured, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))


def _without_dead_pixels(gray: Array) -> Array:
    median = cv2.medianBlur(gray, 3)
    low, high = np.percentile(median[::2, ::2], [2, 98])
    return np.where(np.abs(gray - median) > (high - low) / 4, median, gray)


def _picture(gray: Array) -> Array:
    """The convex hull of what differs from the corners' value, so a flat sky's outline stays."""
    picture = np.full(gray.shape, 255, np.uint8)
    padding = np.sort(gray[[0, 0, -1, -1], [0, -1, 0, -1]])
    for value in np.unique(padding):
        inside = (gray != value).astype(np.uint8)
        outlines, _ = cv2.findContours(inside, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if outlines:
            hull = cv2.convexHull(np.concatenate(outlines))
            picture[cv2.fillConvexPoly(np.zeros_like(picture), hull, (255,)) == 0] = 0
    return picture if picture.any() else ~picture


def _blur(values: Array, sigma: float) -> Array:
    side = 2 * round(2.5 * sigma) + 1
    return cv2.GaussianBlur(values, (side, side), sigma)


def _directions(gray: Array, valid: Array) -> Array:
    """The gradient with its angle doubled, which is the same whichever side is the brighter."""
    gray = _blur(gray, _FINE)
    dx, dy = cv2.Scharr(gray, -1, 1, 0) * valid, cv2.Scharr(gray, -1, 0, 1) * valid
    xx, yy = dx * dx, dy * dy
    energy = xx + yy
    sample = energy[::3, ::3][valid[::3, ::3]]
    floor = (float(np.median(sample)) if sample.size else 0) + 1e-4
    gain = 1 / (_blur(energy, _SURROUNDINGS) + energy + floor)
    field = cv2.merge([(xx - yy) * gain, 2 * dx * dy * gain])
    field = _blur(field, _FINE) - _blur(field, _TEXTURE)
    field[~valid] = 0
    return field
