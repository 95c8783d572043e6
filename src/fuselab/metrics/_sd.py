"""Standard deviation."""

import math

from ._gray import Image, as_gray_image
from ._statistics import variance


def sd(fused: Image, *, data_range: float | None = None) -> float:
    """Standard deviation: ``sqrt(mean((F - mean(F))^2))`` on 0..255.

    From 0 to 127.5; higher is taken as better, as a sign of contrast. VIFB calls it "Variance".

    Args:
        fused: The image to score.
        data_range: The value of white, if the type does not imply it.

    Examples:
        >>> import numpy as np
        >>> sd(np.array([[0, 255]], np.uint8))
        127.5

    References:
        Y.-J. Rao, "In-fibre Bragg grating sensors", Measurement Science and Technology 8 (1997),
        is what fusion papers usually cite.
    """
    return math.sqrt(variance(as_gray_image(fused, "the fused image", data_range)))
