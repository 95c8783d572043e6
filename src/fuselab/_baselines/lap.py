"""The Laplacian pyramid (Burt and Adelson, IEEE Trans. Communications 31(4), 1983).

Each coefficient comes from the source where its magnitude is largest, as in the same authors'
"Merging images through pattern decomposition" (1985). The kernel has a = 0.375. See ``selection``
for the depth, the base, edges and colour.
"""

from .._core.arrays import Array
from .._filters.band_pyramids import LAPLACIAN
from .selection import PyramidOptions, choose_largest, fuse_pyramids
from .sources import Sources


def fuse_lap(sources: Sources, options: PyramidOptions) -> Array:
    return fuse_pyramids(sources, LAPLACIAN, options.levels, choose_largest)
