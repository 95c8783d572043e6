"""What every baseline takes."""

from collections.abc import Callable, Iterable
from functools import reduce

from .._core.arrays import Array

Sources = Iterable[Array]
"""Two or more float32 images of one shape, ``(H, W)`` or ``(H, W, 3)``, on 0..255.

They can be iterated more than once, and must not be changed. The result is like one of them, and
may stray outside that range.
"""


def pair_by_pair(fuse_pair: Callable[[Array, Array], Array], sources: Sources) -> Array:
    """For a method defined on two images: fuse each further source with the result so far."""
    return reduce(lambda fused, source: fuse_pair(fused.clip(0, 255), source), sources)
