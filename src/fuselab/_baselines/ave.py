"""The mean."""

import numpy as np

from .._core.arrays import Array
from .._core.options import Options
from .sources import Sources


def fuse_ave(sources: Sources, _: Options) -> Array:
    total, count = np.zeros(()), 0
    for source in sources:
        total, count = total + source, count + 1
    return np.asarray(total / count, np.float32)
