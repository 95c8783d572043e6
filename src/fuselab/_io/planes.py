"""What an image file is written from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._core.arrays import Array
from .calibration import Calibration
from .metadata import Metadata

QUALITY = 95


@dataclass(frozen=True)
class Planes:
    """An image for each time point and channel, described before all of them exist.

    Attributes:
        images: Time point by time point, each of ``shape`` and ``dtype``.
        counts: The lengths of the axes T and C, in that order. One that is left out has length 1.
        settings: Those that made the image, for the formats that have a place for them.
    """

    images: Iterator[Array]
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    counts: Mapping[str, int]
    metadata: Metadata
    calibration: Calibration
    quality: int = QUALITY
    settings: Mapping[str, object] | None = None
