"""Visual information fidelity for fusion."""

import math
from collections.abc import Sequence

import numpy as np

from ._fidelity import SMALLEST_SIDE, visual_information
from ._gray import Image, as_gray_images, too_small, undefined

_SCALE_WEIGHTS = (1, 0, 0.15, 1)
_PER_WINDOW = 1e-7


def viff(fused: Image, sources: Sequence[Image], *, data_range: float | None = None) -> float:
    """VIFF: VIF's ratio at each of four scales, averaged with the weights 1, 0, 0.15 and 1.

    The ratio is ``sum log10(1 + g^2 v / (d + n)) / sum log10(1 + v / n)``, with the terms of
    ``vif``, ``n = 0.005 * 255^2``, and 1e-7 added for each window. Each window takes, of any number
    of sources, the one with the least gain ``g``. A tie goes to the larger variance, where the
    authors' code takes the later source. It needs 41 pixels a side.

    From 0; 1 for a copy, and more if contrast is raised; higher is better.

    Args:
        fused: The image to score.
        sources: The images that it was fused from.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> a, b, unrelated = np.random.default_rng(0).random((3, 64, 64))
        >>> viff((a + b) / 2, [a, b]) > viff(unrelated, [a, b])
        True

    References:
        Y. Han, Y. Cai, Y. Cao and X. Xu, "A new image fusion performance metric based on visual
        information fidelity", Information Fusion 14 (2013).
    """
    result, planes = as_gray_images(fused, sources, data_range)
    if too_small("viff", result, SMALLEST_SIDE):
        return math.nan
    information = visual_information(result, planes)
    if not information.by_source[..., 1].any():
        return undefined("viff", "the sources are flat")
    kept, available = information.least_gain.T + _PER_WINDOW * information.windows
    return float(np.average(kept / available, weights=_SCALE_WEIGHTS))
