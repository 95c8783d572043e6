"""The maximum-intensity projection, which microscopists compare other projections with."""

import numpy as np

from .._core.options import Options
from .._core.work import reporting
from .fusion import AlignedStack, Fusion, Observer


class MaxOptions(Options, frozen=True, kw_only=True):
    pass


def fuse_max(frames: AlignedStack, options: MaxOptions, observer: Observer) -> Fusion:
    """Each pixel's highest value in any frame. In colour, each channel's."""
    highest = np.atleast_3d(np.full(frames.shape, frames.levels.black, np.float32))
    for position, frame in enumerate(reporting(frames, "Fusing", len(frames), observer.progress)):
        shown = frames.coverage(position, frames.shape, 1)
        where = True if shown is None else shown[..., None]
        np.maximum(highest, np.atleast_3d(frame), out=highest, where=where)
    return Fusion(highest.reshape(frames.shape))
