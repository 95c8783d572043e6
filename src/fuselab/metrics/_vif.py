"""Visual information fidelity, in the pixel domain."""

import math
from collections.abc import Sequence

from ._fidelity import SMALLEST_SIDE, visual_information
from ._gray import Image, as_gray_images, too_small, undefined


def vif(
    fused: Image,
    sources: Sequence[Image],
    *,
    if_flat: float | None = None,
    data_range: float | None = None,
) -> float:
    """VIF: ``sum log(1 + g^2 v / (d + 2)) / sum log(1 + v / 2)``, added over any number of sources.

    The sums run over Gaussian windows of 17, 9, 5 and 3 pixels, at four scales. ``v`` is the
    source's local variance on 0..255, ``g`` the fused image's gain on it (at least 0), and ``d``
    the variance that the gain leaves unexplained. It needs 41 pixels a side. A flat source has no
    information to keep: it scores ``if_flat``, or makes the result NaN.

    From 0; 1 a source for a copy, and more if contrast is raised; higher is better.

    Args:
        fused: The image to score.
        sources: The images that it was fused from.
        if_flat: The score of a flat source.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> a, b, unrelated = np.random.default_rng(0).random((3, 64, 64))
        >>> vif((a + b) / 2, [a, b]) > vif(unrelated, [a, b])
        True

    References:
        H. R. Sheikh and A. C. Bovik, "Image information and visual quality", IEEE Transactions on
        Image Processing 15 (2006), in its authors' pixel-domain form.
    """
    result, planes = as_gray_images(fused, sources, data_range)
    if too_small("vif", result, SMALLEST_SIDE):
        return math.nan
    sums, total = visual_information(result, planes).by_source.sum(axis=0), 0.0
    for plane, (kept, available) in zip(planes, sums, strict=True):
        if available:
            total += float(kept / available)
        elif if_flat is None:
            return undefined("vif", f"{plane.name} is flat")
        else:
            total += if_flat
    return total
