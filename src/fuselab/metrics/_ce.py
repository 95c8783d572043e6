"""Cross entropy."""

from collections.abc import Sequence

import numpy as np

from ._gray import Image, as_gray_images, undefined
from ._histograms import histogram


def ce(fused: Image, sources: Sequence[Image], *, data_range: float | None = None) -> float:
    """Cross entropy: ``sum p log2(p / q)``, averaged over any number of sources.

    ``p`` is a source's histogram and ``q`` the fused image's. Levels that either lacks are left
    out, so it can fall to -0.53; it is NaN if they have none in common.

    0 for equal histograms; lower is better.

    Args:
        fused: The image to score.
        sources: The images that it was fused from.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> image = np.array([[0, 80], [160, 240]], np.uint8)
        >>> ce(image, [image, image.T])
        0.0

    References:
        D. M. Bulanon, T. F. Burks and V. Alchanatis, "Image fusion of visible and thermal images
        for fruit detection", Biosystems Engineering 103 (2009).
    """
    result, planes = as_gray_images(fused, sources, data_range)
    q, total = histogram(result), 0.0
    for plane in planes:
        p = histogram(plane)
        both = (p > 0) & (q > 0)
        if not both.any():
            return undefined("ce", f"{result.name} has no gray level in common with {plane.name}")
        total += float(np.sum(p[both] * np.log2(p[both] / q[both])))
    return total / (result.pixels.size * len(planes))
