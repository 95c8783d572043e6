"""Zhao, Laganiere and Liu's phase congruency metric."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from .._core.arrays import Array
from .._filters.phase_congruency import PhaseCongruency
from .._filters.windows import gaussian, is_large, moments, sum_over_strips
from .._native.metrics import keep_best_correlation
from ._gray import Image, as_gray_images, in_turn, too_small, undefined

_SALIENT = 0.1
_WINDOW = gaussian(11, 1.5)
_small_filters = lru_cache(maxsize=1)(PhaseCongruency)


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
    shape = result.pixels.shape
    congruency = PhaseCongruency(shape) if is_large(shape) else _small_filters(shape)
    fused_maps = congruency(result.pixels)
    best, strongest = np.full((2, len(fused_maps), *shape), -np.inf, np.float32)
    for plane in in_turn("qp", result, planes):
        maps = congruency(plane.pixels)
        _keep_best_correlations(fused_maps, maps, best)
        stronger = maps[0] > strongest[0]
        for k in range(len(maps)):
            np.copyto(strongest[k], maps[k], where=stronger)
        del maps  # before the next source's are made
    count = int(np.count_nonzero(strongest[0] > _SALIENT))
    if not count:
        return undefined("qp", "the sources have no salient features")
    sums = _keep_best_correlations(fused_maps, list(strongest), best)
    return float(np.prod(sums / count))


def _keep_best_correlations(fused_maps: list[Array], maps: list[Array], best: Array) -> Array:
    """Raise ``best`` to these maps' local correlations, and give the sum of each of its planes."""
    height, reach = len(maps[0]), _WINDOW.size // 2

    def strip(rows: slice) -> list[float]:
        top, bottom = rows.start - reach, rows.stop + reach
        near = slice(max(top, 0), min(bottom, height))
        inside = np.s_[near.start - top : near.stop - top, reach:-reach]
        pair = np.zeros((2, bottom - top, maps[0].shape[1] + 2 * reach), np.float32)
        salient_near, salient = maps[0][near] > _SALIENT, maps[0][rows].ravel() > _SALIENT
        sums = []
        for fused, source, kept in zip(fused_maps, maps, best[:, rows], strict=True):
            pair[0][inside], pair[1][inside] = fused[near], source[near] * salient_near
            local = moments(list(pair), slice(0, len(kept)), _WINDOW)
            sums.append(
                keep_best_correlation(local.variance, local.with_first[0], salient, kept.ravel())
            )
        return sums

    return sum_over_strips(strip, height)
