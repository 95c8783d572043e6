"""What ``nsct`` and ``nsct-sr`` share: the transform's options, and fusing a pair band by band."""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from .._core.arrays import Array, to_gray
from .._core.options import Options
from .._filters.contourlet import Band, Contourlet

_SPLITS = (4, 3, 3, 2, 2, 2)  # from the finest scale: 16, 8, 8, and then 4 directions
_WINDOW = np.ones((3, 3), np.uint8)


class ContourletOptions(Options, frozen=True, kw_only=True):
    levels: Annotated[
        int, Meta(ge=1, le=len(_SPLITS), description="scales, with 16, 8, 8, then 4 directions")
    ] = 4


class PairFusion:
    """Starts as the second image, and takes each band from the first where it is told to.

    The transform is linear, so only the difference of the two is synthesised. Identical images
    thus come back exactly, and no band is kept.
    """

    def __init__(self, first: Array, second: Array, options: ContourletOptions) -> None:
        self.transform = Contourlet(first.shape[:2], _SPLITS[: options.levels])
        self._second = second
        self._grays = [self.transform.spectrum(to_gray(image)) for image in (first, second)]
        channels = np.atleast_3d(first - second).transpose(2, 0, 1)
        self._differences = [self.transform.spectrum(channel) for channel in channels]
        self._changes = [np.zeros_like(difference) for difference in self._differences]

    def coefficients(self, band: Band) -> list[Array]:
        """Of each image's gray."""
        return [self.transform.analyse(gray, band) for gray in self._grays]

    def take(self, band: Band, first_share: Array | float) -> None:
        for change, difference in zip(self._changes, self._differences, strict=True):
            coefficients = self.transform.analyse(difference, band)
            coefficients *= first_share
            change += self.transform.synthesise(coefficients, band)

    def take_strongest(self) -> None:
        """In every directional band, the rule of Li, Manjunath and Mitra (1995).

        The larger magnitude within 3x3 pixels wins, and then the majority of 3x3 such choices.
        """
        for scale in range(len(self.transform.splits)):
            for band in self.transform.directions(scale):
                first, second = (cv2.dilate(np.abs(c), _WINDOW) for c in self.coefficients(band))
                self.take(band, cv2.medianBlur((first > second).view(np.uint8), len(_WINDOW)))

    def result(self) -> Array:
        change = np.dstack([self.transform.image(change) for change in self._changes])
        return np.asarray(self._second + change.reshape(self._second.shape))
