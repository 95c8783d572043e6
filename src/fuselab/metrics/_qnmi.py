"""Normalised mutual information."""

from collections.abc import Sequence

from ._gray import Image, as_gray_images, undefined
from ._histograms import mutual_information, plane_entropy


def qnmi(fused: Image, sources: Sequence[Image], *, data_range: float | None = None) -> float:
    """Q_NMI: ``2 * sum MI(source, fused) / (H(source) + H(fused))`` over any number of sources.

    From 0 to the number of sources; higher is better. It rewards copying pixels unchanged.

    Args:
        fused: The image to score.
        sources: The images that it was fused from.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> a, b, unrelated = np.random.default_rng(0).random((3, 64, 64))
        >>> qnmi(a, [a, b]) > qnmi(unrelated, [a, b])
        True

    References:
        M. Hossny, S. Nahavandi and D. Creighton, "Comments on 'Information measure for performance
        of image fusion'", Electronics Letters 44 (2008). It is BS-QEBIF's Eq. 12.
    """
    result, planes = as_gray_images(fused, sources, data_range)
    if any(plane_entropy(plane) + plane_entropy(result) == 0 for plane in planes):
        return undefined("qnmi", f"{result.name} and a source are both flat")
    return 2 * sum(
        mutual_information(result, plane) / (plane_entropy(plane) + plane_entropy(result))
        for plane in planes
    )
