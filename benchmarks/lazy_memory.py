"""The peak memory of stacking a lazy array, with few frames and with many."""

import sys

import cv2
import dask.array
import numpy as np

import fuselab
from fuselab._core.arrays import Array

SIDE = 2048
COUNTS = (20, 200)


def frame(index: int, count: int) -> Array:
    """One texture, which is sharp in a band that moves down through the stack."""
    noise = np.random.default_rng(0).random((SIDE, SIDE), np.float32)
    sharp, soft = (cv2.GaussianBlur(noise, (0, 0), sigma) for sigma in (1, 3))
    band = slice(SIDE * index // count, SIDE * (index + 1) // count)
    soft[band] = sharp[band]
    return (soft * 65535).astype(np.uint16)


def stack(count: int) -> None:
    frames = [dask.delayed(frame)(index, count) for index in range(count)]
    lazy = [dask.array.from_delayed(one, (SIDE, SIDE), np.uint16) for one in frames]
    with dask.config.set(scheduler="synchronous"):
        fuselab.fuse_stack(dask.array.stack(lazy))


def main() -> None:
    from common import whole_process

    few, many = (whole_process([sys.executable, __file__, count])[1] for count in COUNTS)
    print(f"{COUNTS[0]} frames: {few:.2f} GB; {COUNTS[1]} frames: {many:.2f} GB ({many / few:.2f})")


if __name__ == "__main__":
    stack(int(sys.argv[1])) if sys.argv[1:] else main()
