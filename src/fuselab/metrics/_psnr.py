"""Peak signal-to-noise ratio."""

import math
from collections.abc import Sequence

from .._core.errors import FuselabError
from ._gray import Image, as_gray_images, undefined
from ._rmse import rmse


def psnr(
    fused: Image,
    references: Sequence[Image],
    *,
    peak: float | None = 255,
    root_first: bool = False,
    data_range: float | None = None,
) -> float:
    """PSNR: ``10 log10(peak^2 / MSE)`` on 0..255, with the MSE over all pixels of all references.

    The references are any number of sources, or ``[truth]``. A ``peak`` of ``None`` is the fused
    image's maximum. With ``root_first``, ``rmse(..., root_first=True)`` takes the MSE's place.

    In dB from 0, and infinite for equal images; higher is better.

    Args:
        fused: The image to score.
        references: Its sources, or ``[truth]``.
        peak: The peak value in the formula.
        root_first: Take the root before dividing by the size.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> round(psnr(np.full((2, 2), 0.5), [np.full((2, 2), 0.6)]), 6)
        20.0

    References:
        P. Jagalingam and A. V. Hegde, "A review of quality metrics for fused image", Aquatic
        Procedia 4 (2015).
    """
    if peak is not None and not 0 < peak < math.inf:
        raise FuselabError(f"the peak must be a positive number, not {peak}")
    result, planes = as_gray_images(fused, references, data_range)
    top = float(result.pixels.max()) if peak is None else peak
    if not top:
        return undefined("psnr", f"{result.name} is black, so it has no peak")
    error = rmse(result, planes, root_first=root_first) ** (1 if root_first else 2)
    return 10 * math.log10(top**2 / error) if error else math.inf
