"""Arrays that are computed or read on demand."""

import tracemalloc

import dask.array
import numpy as np

import fuselab
from scenes import banded_stack, texture


class OnDemand:
    """As HDF5's datasets do, it offers only a shape, a type and indexing."""

    def __init__(self, count):
        self.frames = banded_stack(texture((256, 256)), 4)
        self.shape, self.dtype = (count, 256, 256), np.dtype(np.uint8)

    def __getitem__(self, index):
        return self.frames[np.arange(self.shape[0])[index].item() % 4].copy()


def test_a_dask_stack_gives_the_same_image():
    frames = np.array(banded_stack(texture(), 3))
    lazy = dask.array.from_array(frames, chunks=(1, -1, -1))
    np.testing.assert_array_equal(fuselab.fuse_stack(lazy).image, fuselab.fuse_stack(frames).image)


def test_frames_are_not_kept(monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "1")

    def peak(count):
        tracemalloc.start()
        try:
            fuselab.fuse_stack(OnDemand(count), align="none", match_exposure=False)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(4)  # loads the kernels
    assert peak(160) - peak(70) < 0.25 * 90 * 256 * 256
