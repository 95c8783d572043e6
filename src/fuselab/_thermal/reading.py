"""The infrared image as a measurement, for the methods that show it in a palette."""

from dataclasses import dataclass

import cv2
import numpy as np

from .._align.rig import Rig
from .._align.rig.geometry import magnification
from .._core.arrays import Array
from .heat import sample, without_specks
from .palette import Scale
from .place import place
from .smoothing import TemporalSmoother


@dataclass(frozen=True)
class Reading:
    """The sensor's own pixels and values, with no-data filled in.

    Attributes:
        known: Which pixels were measured; ``None`` for all.
        held: Which lie past the camera's limits, if that is known.
    """

    values: Array
    known: Array | None
    rig: Rig
    scale: Scale
    held: Array | None = None

    def placed(self) -> Array:
        """On the visible image's pixels. Linear interpolation does not ring around a hot spot."""
        return place(self.values, self.rig, cv2.INTER_LINEAR)

    @property
    def magnification(self) -> float:
        """Visible pixels to each infrared one."""
        return magnification(self.rig.matrix, self.rig.ir_size)


def steady_limits(
    values: Array, known: Array | None, smoother: TemporalSmoother
) -> tuple[float, float]:
    """From the coldest parts to the hottest spot that is no dead pixel."""
    smooth = without_specks(values)
    coldest, cool, warm = np.percentile(sample(smooth, known), [0.5, 10, 100]).tolist()
    low = max(coldest, cool - (warm - cool) / 2)  # a corner of sky would take most of the palette
    if (span := float(smooth.max()) - low) <= 0:
        return low, low + 1
    low, span = smoother.range("palette", low, span, levels=0.2)  # a palette can be steep
    return low, low + span
