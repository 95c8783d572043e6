"""Images that do not fill their type's range: thermal counts, and 12 bits in a 16-bit file."""

from contextlib import suppress

import numpy as np

from .arrays import Array, white_level
from .errors import Advice, FuselabError, warn

_PER_LEVEL = 257  # what an 8-bit level is multiplied by to make a 16-bit one
_MOST_SENSOR_BITS = 14


def with_white(image: Array, data_range: float | None, *, infrared: bool) -> tuple[Array, float]:
    """An image with no white level, such as infrared counts, is stretched between its extremes."""
    counts = infrared and data_range is None and is_own_16_bits(image)
    if not counts:
        with suppress(FuselabError):
            return image, white_level(image, "", data_range)
    above_least = image.astype(float) - image.min()
    return above_least, above_least.max() or 1.0


def warn_if_dim(image: Array, name: str, data_range: float | None) -> None:
    """Call it where 65535 is about to be taken for white, which the file cannot confirm."""
    if data_range is not None or image.dtype != np.uint16:
        return
    bits = max(8, int(image.max()).bit_length())
    if bits <= _MOST_SENSOR_BITS and is_own_16_bits(image):
        warn(
            f"{name}: uses only {bits} of its 16 bits, so it counts as nearly black",
            Advice("give its white, such as {data_range}", data_range=2**bits - 1),
        )


def is_own_16_bits(image: Array) -> bool:
    """Rather than an 8-bit picture that was saved in 16."""
    return image.dtype == np.uint16 and bool((image % _PER_LEVEL).any())
