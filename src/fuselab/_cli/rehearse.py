"""The tiny jobs that a second process runs to fill the kernel cache. They write nothing else."""

import gc
import sys

import numpy as np

from .._io.read import read
from .._stack.pipeline import fuse_stack

_SIDE = 256


def stack(method: str, path: str) -> None:
    """Fuse frames of the file's type. The command itself is busy with alignment's kernels."""
    sample = read(path) if path else np.zeros((1, 1, 3), np.uint8)
    shape, dtype = (_SIDE, _SIDE, *sample.shape[2:]), sample.dtype
    del sample
    frames = np.random.default_rng(0).integers(0, 128, (3, *shape)).astype(dtype)
    fuse_stack(list(frames), method=method, align="none")


def demo() -> None:
    """All that follows the demo's stack."""
    from .._thermal.pipeline import fuse_thermal
    from .demo import score_night, score_stack

    visible = np.random.default_rng(0).integers(0, 256, (_SIDE, _SIDE, 3), np.uint8)
    ir = visible[::-1, :, 0].copy()
    score_night(fuse_thermal(ir, visible).image, ir, visible)
    score_stack(visible, [visible, visible[::-1].copy()])


if __name__ == "__main__":
    gc.set_threshold(100_000)
    if sys.argv[1] == "demo":
        demo()
    else:
        stack(*sys.argv[2:])
