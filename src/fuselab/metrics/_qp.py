"""Zhao, Laganiere and Liu's phase congruency metric."""

import math
from collections.abc import Sequence

import numpy as np

from .._core.arrays import Array
from .._core.work import ordered_map
from .._filters.phase_congruency import PhaseCongruency
from .._filters.windows import gaussian, moments, sum_over_strips
from ._gray import Image, as_gray_images, pixels_of, too_small, undefined

_SALIENT = 0.1
_CONSTANT = 1e-4
_WINDOW = gaussian(11, 1.5)


def qp(fused: Image, sources: Sequence[Image], *, data_range: float | None = None) -> float:
    """Q_P: ``P_p P_M P_m``, how well phase congruency ``p`` and its two principal moments are kept.

    Each factor correlates the fused image's map with those of any number of sources, and with a map
    that takes each pixel from the source of largest ``p``. In an 11x11 Gaussian window that is
    ``(cov + 1e-4) / (sd sd + 1e-4)``, with a source's map zeroed where its ``p <= 0.1``. The factor
    is the mean of the best correlation, over the pixels where some source's ``p`` exceeds 0.1.

    Up to about 1; higher is better.

    Args:
        fused: The image to score.
        sources: The images that it was fused from.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> a, b, unrelated = np.random.default_rng(0).random((3, 64, 64))
        >>> qp(a, [a, b]) > qp(unrelated, [a, b])
        True

    References:
        J. Zhao, R. Laganiere and Z. Liu, "Performance assessment of combinative pixel-level image
        fusion based on an absolute feature measurement", International Journal of Innovative
        Computing, Information and Control 3 (2007). The constants are those of Zheng Liu's toolbox.
    """
    result, planes = as_gray_images(fused, sources, data_range)
    if too_small("qp", result, _WINDOW.size):
        return math.nan
    fused_maps, *maps = ordered_map(PhaseCongruency(result.pixels.shape), pixels_of(result, planes))
    strongest = maps[0]
    for other in maps[1:]:
        strongest = np.where(other[0] > strongest[0], other, strongest)
    maps.append(strongest)
    masks = np.array([features[0] > _SALIENT for features in maps])
    count = int(np.count_nonzero(masks[-1]))
    if not count:
        return undefined("qp", "the sources have no salient features")
    return math.prod(
        _best_correlations(fused_maps[k], [features[k] for features in maps], masks) / count
        for k in range(len(fused_maps))
    )


def _best_correlations(fused: Array, maps: list[Array], masks: Array) -> float:
    images = [np.pad(image, _WINDOW.size // 2) for image in (fused, *(masks * maps))]

    def strip(rows: slice) -> float:
        local = moments(images, rows, _WINDOW)
        spread = np.sqrt(np.abs(local.variance[0] * local.variance[1:]))
        correlation = (local.with_first + _CONSTANT) / (spread + _CONSTANT)
        return float(np.sum(np.max(correlation * masks[:, rows].reshape(len(maps), -1), axis=0)))

    return float(sum_over_strips(strip, len(fused)))
