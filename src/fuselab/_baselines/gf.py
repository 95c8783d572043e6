"""Image fusion with guided filtering (Li, Kang and Hu, IEEE TIP 22(7), 2013).

Each source is split into a base and a detail layer, and each layer is averaged with weights that
a guided filter has smoothed. Weights are clipped to 0..1 before they are normalised, and edges are
replicated; the paper states neither. Equally salient sources share a pixel.
"""

from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta

from .._core.arrays import Array, to_gray
from .._core.options import Options
from .._filters.guided import guided_filter
from .sources import Sources

_EDGE = cv2.BORDER_REPLICATE
_AVERAGE = (31, 31)
_SALIENCY_WINDOW, _SALIENCY_SIGMA = (11, 11), 5
_SMALLEST_WEIGHT = 1e-12


class GfOptions(Options, frozen=True, kw_only=True):
    base_radius: Annotated[int, Meta(ge=1, le=500, description="r1, in pixels")] = 45
    base_epsilon: Annotated[float, Meta(ge=1e-9, le=1e6, description="epsilon 1, on 0..1")] = 0.3
    detail_radius: Annotated[int, Meta(ge=1, le=500, description="r2, in pixels")] = 7
    detail_epsilon: Annotated[float, Meta(ge=1e-9, le=1e6, description="epsilon 2, on 0..1")] = 1e-6


def fuse_gf(sources: Sources, options: GfOptions) -> Array:
    highest = np.zeros((), np.float32)
    for source in sources:
        highest = np.maximum(highest, _saliency(source))
    filters = (
        (options.base_radius, options.base_epsilon),
        (options.detail_radius, options.detail_epsilon),
    )
    sums, totals = [np.zeros((), np.float32)] * 2, [np.zeros((), np.float32)] * 2
    for source in sources:
        base = cv2.blur(source, _AVERAGE, borderType=_EDGE)  # Eq. 10 and 11
        chosen, guide = _saliency(source) == highest, source / 255  # Eq. 14
        for k, layer in enumerate((base, source - base)):
            weights = guided_filter(guide, chosen, *filters[k]).clip(_SMALLEST_WEIGHT, 1)  # 15, 16
            weights = weights if source.ndim == 2 else weights[..., None]
            sums[k], totals[k] = sums[k] + weights * layer, totals[k] + weights
    return np.asarray(sums[0] / totals[0] + sums[1] / totals[1])  # Eq. 17 to 19


def _saliency(source: Array) -> Array:
    """Eq. 12 and 13."""
    high_pass = np.abs(cv2.Laplacian(to_gray(source), -1, borderType=_EDGE))
    return cv2.GaussianBlur(high_pass, _SALIENCY_WINDOW, _SALIENCY_SIGMA, borderType=_EDGE)
