"""Multi-scale structural similarity."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

from .._core.options import check_choice
from ._gray import Image, as_gray_images, pixels_of, too_small
from ._mef_ssim import MEF_SMALLEST_SIDE, mef_ssim
from ._scales import EXPONENTS, at_scales
from ._ssim import shared_similarities, similarities

_SMALLEST_SIDE = {"wang": 161, "mef": MEF_SMALLEST_SIDE}


def ms_ssim(
    fused: Image,
    references: Sequence[Image],
    *,
    variant: Literal["wang", "mef"] = "wang",
    data_range: float | None = None,
) -> float:
    """MS-SSIM: ``prod s_j ^ w_j`` over five scales, each of 2x2 means of the one before.

    ``s_j`` is SSIM at the last scale, and SSIM without its luminance term at the others; a negative
    one counts as 0. ``w = 0.0448, 0.2856, 0.3001, 0.2363, 0.1333``. It is averaged over the
    references: any number of sources, or ``[truth]``. It needs 161 pixels a side.

    The ``mef`` variant is ``mef_ssim``, which some fusion papers report under this name.

    From 0 to 1; higher is better.

    Args:
        fused: The image to score.
        references: Its sources, or ``[truth]``.
        variant: Which of the definitions above.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> a, b, unrelated = np.random.default_rng(0).random((3, 192, 192))
        >>> ms_ssim((a + b) / 2, [a, b]) > ms_ssim(unrelated, [a, b])
        True

    References:
        Z. Wang, E. P. Simoncelli and A. C. Bovik, "Multiscale structural similarity for image
        quality assessment", Asilomar Conference on Signals, Systems and Computers (2003).
    """
    check_choice(variant, _SMALLEST_SIDE, "variant of ms_ssim")
    result, planes = as_gray_images(fused, references, data_range)
    if too_small("ms_ssim", result, _SMALLEST_SIDE[variant]):
        return math.nan
    if variant == "mef":
        return mef_ssim(result, planes)
    scales = at_scales(pixels_of(result, planes), len(EXPONENTS))
    *finer, coarsest = [shared_similarities(result, planes), *map(similarities, scales[1:])]
    terms = np.column_stack([*(scale[:, 1] for scale in finer), coarsest[:, 0]])
    return float(np.prod(np.maximum(terms, 0) ** EXPONENTS, axis=1).mean())
