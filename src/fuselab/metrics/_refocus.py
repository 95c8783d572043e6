"""Refocus: how well the fused image, defocused again, predicts its sources."""

import math
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise

import cv2
import numpy as np

from .._core.arrays import GRAY_WEIGHTS, Array, block_means, check_image, size_text, white_level
from .._core.errors import FuselabError
from .._core.ranges import warn_if_dim
from .._filters.disc import disc
from ._gray import undefined

_RADII = (0.9, 1.5, 2.3, 3.5, 5.0, 7.5, 11.0)  # pixels, up to about a megapixel
_WIDEST_DISC = 4.0  # pixels; a wider one is slow to draw
_CELL = 4  # pixels a side
_REACH = 1.0  # cells
# These three were chosen on simulated stacks.
_FOCUS_POWER, _SHARPEST_POWER = 2.0, 8.0  # of the sharpness, in the two weighted means
_SHARPEST_WEIGHT = 0.2
_FAINT = 0.5  # squared levels of detail
_COLOUR_BLURS = (0.7, 1.5, 3.0)  # cells
_ROUNDING = 1 / 12
_COLOUR_DIFFERENCES = np.array([[1, 0, 0], [0, 0, 1]]) - GRAY_WEIGHTS


def refocus(fused: Array, sources: Iterable[Array], *, data_range: float | None = None) -> float:
    """How well the fused image explains its sources, as a lens would: in decibels, like PSNR.

    It is at most 59; higher is better. Each source of a focus stack is the sharp scene, blurred
    here and there by a disc.

    So the fused image is blurred by discs of many radii in linear light, and at each place
    each source keeps the least squared error that any of them leaves. The sources count by how
    sharp they are there. The sharpest must also match with no blur at all, because a blur would
    undo added noise or sharpening. Colour is compared too, at a coarser scale.

    It needs no true image, and takes any number of aligned sources, one at a time. Compare scores
    only between fusions of the same sources: their noise limits the score.

    Args:
        fused: The image to score.
        sources: The images that it was fused from.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import cv2, numpy as np
        >>> sharp = np.random.default_rng(0).integers(0, 256, (64, 128), np.uint8)
        >>> soft = cv2.GaussianBlur(sharp, (0, 0), 2)
        >>> left = np.hstack([sharp[:, :64], soft[:, 64:]])
        >>> right = np.hstack([soft[:, :64], sharp[:, 64:]])
        >>> refocus(sharp, [left, right]) > refocus(left, [left, right]) + 10
        True
    """
    if min(np.shape(fused)[:2], default=0) < 2 * _CELL:
        check_image(fused, "the fused image")
        return undefined("refocus", f"it needs {2 * _CELL}x{2 * _CELL} pixels")
    error = float(refocus_errors(fused, sources, data_range).mean(dtype=np.float64))
    return 10 * math.log10(255**2 / (error + _ROUNDING))


def refocus_errors(fused: Array, sources: Iterable[Array], data_range: float | None) -> Array:
    """The squared error, in levels of 255, of each cell of a grid over the image."""
    luma, colour = _split(fused, "the fused image", data_range)
    blurs = list(_defocused(luma))
    steps = [_squared_difference(*neighbours) for neighbours in pairwise(blurs)]
    colour_blurs = [] if colour is None else [colour, *(_nearby(colour, s) for s in _COLOUR_BLURS)]
    defocused, in_focus = _SharpnessMean(_FOCUS_POWER), _SharpnessMean(_SHARPEST_POWER)
    for index, source in enumerate(sources):
        seen, seen_colour = _split(source, f"source {index}", data_range)
        if seen.shape != luma.shape:
            raise FuselabError(
                f"source {index}: is {size_text(seen.shape)}, but the fused image is "
                f"{size_text(luma.shape)}",
                "give images of one size",
            )
        unblurred, least = _errors(seen, blurs, steps)
        if colour_blurs or seen_colour is not None:
            least += _colour_error(seen_colour, colour_blurs)
        detail = _squared_difference(*(cv2.GaussianBlur(seen, (side, side), 0) for side in (3, 7)))
        sharpness = np.log(detail + np.float32(_FAINT)) / 2
        defocused.add(least, sharpness)
        in_focus.add(unblurred, sharpness)
    if defocused.mean is None or in_focus.mean is None:
        raise FuselabError("this metric compares with the source images", "give at least one")
    return np.asarray(defocused.mean + _SHARPEST_WEIGHT * (in_focus.mean - defocused.mean).clip(0))


class _SharpnessMean:
    """A running mean, whose weights are the sharpness to a power."""

    def __init__(self, power: float) -> None:
        self._power = np.float32(power)
        self.mean: Array | None = None

    def add(self, values: Array, log_sharpness: Array) -> None:
        log_weight = self._power * log_sharpness
        if self.mean is None:
            self.mean, self._log_total = values, log_weight
        else:
            self._log_total = np.logaddexp(self._log_total, log_weight)
            self.mean = self.mean + np.exp(log_weight - self._log_total) * (values - self.mean)


def _split(image: Array, name: str, data_range: float | None) -> tuple[Array, Array | None]:
    """Luma on 0..255, and each cell's two colour differences."""
    image = check_image(image, name)
    warn_if_dim(image, name, data_range)
    values = np.multiply(image, 255 / white_level(image, name, data_range), dtype=np.float32)
    if image.ndim == 2:
        return values, None
    return cv2.transform(values, GRAY_WEIGHTS[None]), cv2.transform(
        _cells(values), _COLOUR_DIFFERENCES
    )


def _defocused(luma: Array) -> Iterator[Array]:
    """A larger picture has wider blurs, so there the radii are spread further apart."""
    yield luma
    lights, widest = [np.square(luma)], max(1, math.sqrt(luma.size / 1e6))
    for radius in np.multiply(_RADII, np.geomspace(1, widest, len(_RADII))):
        while radius > _WIDEST_DISC * 2 ** (len(lights) - 1):
            lights.append(cv2.pyrDown(lights[-1]))
        # A wide disc is drawn at a reduced size. Reducing and enlarging add some blur themselves.
        scale = 2 ** (len(lights) - 1)
        blurred = cv2.filter2D(
            lights[-1], -1, disc(math.sqrt(radius**2 - 8 * (scale**2 - 1) / 3) / scale)
        )
        for finer in lights[-2::-1]:
            blurred = cv2.pyrUp(blurred, dstsize=finer.shape[::-1])
        yield np.sqrt(np.maximum(blurred, 0, out=blurred), out=blurred)


def _errors(seen: Array, blurs: list[Array], steps: list[Array]) -> tuple[Array, Array]:
    """Each cell's squared error with no blur, and the least with any blur or one between two.

    ``steps`` has the squared differences between neighbouring blurs.
    """
    errors = [_squared_difference(blur, seen) for blur in blurs]
    least = errors[0]
    for (before, after), step in zip(pairwise(errors), steps, strict=True):
        fall = (before - after + step) / 2
        share = np.clip(fall / np.maximum(step, 1e-6), 0, 1)
        least = np.minimum(least, before + share * (share * step - 2 * fall))
    return errors[0], np.maximum(least, 0)


def _colour_error(seen: Array | None, blurs: list[Array]) -> Array:
    """A gray image has no colour differences."""
    gaps = (blur - (0 if seen is None else seen) for blur in blurs or [np.zeros(1, np.float32)])
    errors = (cv2.transform(np.square(gap), np.full((1, 2), 1 / 3)) for gap in gaps)
    return reduce(np.minimum, (_nearby(error, _REACH) for error in errors))


def _squared_difference(first: Array, second: Array) -> Array:
    difference = first - second
    return _nearby(_cells(np.square(difference, out=difference)), _REACH)


def _cells(values: Array) -> Array:
    return block_means(block_means(values, 2), _CELL // 2)  # OpenCV halves fastest


def _nearby(cells: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(cells, (0, 0), sigma)
