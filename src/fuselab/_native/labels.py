"""Choosing between two pictures, place by place."""

import numpy as np

from .._core.arrays import Array
from .call import call, expect


def cut(gain: Array, seams: Array) -> Array:
    """The places to take, for the highest sum of their ``gain`` less the cost of the seams.

    ``seams[0]`` is the cost of one to a place's right, and ``seams[1]`` of one below it.
    """
    height, width = gain.shape
    expect(seams.shape == (2, height, width), "two seams for each place")
    expect(np.isfinite(gain).all() and np.isfinite(seams).all(), "finite gains and costs")
    room = np.zeros((height, width, 4), np.float32)
    room[:, :-1, 0] = room[:, 1:, 1] = seams[0, :, :-1]
    room[:-1, :, 2] = room[1:, :, 3] = seams[1, :-1]
    supply, work = gain.astype(np.float32).ravel(), np.zeros((7, gain.size), np.int32)
    call("cut", ">f32[n] >f32[n,4] int >i32[7,n]", supply, room.reshape(-1, 4), width, work)
    return np.asarray(work[0] > 0).reshape(gain.shape)


def flood(seeds: Array, most: Array, kept: float) -> Array:
    """Spread the seeds, times ``kept`` at each step, along paths that never rise above ``most``."""
    values = np.minimum(seeds, most, dtype=np.float32)
    call("flood", "f32[h,w] float >f32[h,w]", most, kept, values)
    return values
