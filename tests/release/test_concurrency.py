import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fuselab
from fuselab._simulate.night import night_pair
from stacks import moved, shake, shoot, slope

pytestmark = pytest.mark.slow

# Each of these sets the size of one library's pool.
POOLS = ("FUSELAB_THREADS", "OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")
JOBS = ("adaptive", "bs-qebif", "thermal", "score")
TESTS = str(Path(__file__).parents[1])


def work(job):
    """In floats where it can be, since rounding to levels would hide most differences."""
    if job in ("thermal", "score"):
        ir, visible = night_pair(0)
        if job == "score":
            fused = visible // 2, visible[..., 1] / 300
            return np.array([[*fuselab.score(f, ir=ir, visible=visible).values()] for f in fused])
        return fuselab.fuse_thermal(ir[::2, ::2], visible / np.float32(255)).image
    turns = shake("similarity", 4, 2)
    frames = shoot(map(moved, slope(focuses=(0, 2.3, 4.7, 7))[0], turns))
    return fuselab.fuse_stack(frames, method=job, dtype=np.float32).image


@pytest.fixture(scope="module")
def expected():
    return [work(job).tobytes() for job in JOBS]


@pytest.mark.parametrize("threads", ["1", "2"])
def test_any_number_of_threads_gives_the_same_bytes(expected, threads):
    environment = os.environ | dict.fromkeys(POOLS, threads) | {"PYTHONPATH": TESTS}
    assert subprocess.check_output([sys.executable, __file__], env=environment) == b"".join(
        expected
    )


def test_callers_may_use_threads(expected):
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(work, [job for job in JOBS for _ in range(2)])
    assert [result.tobytes() for result in results] == [e for e in expected for _ in range(2)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_callers_may_fork_after_using_it(expected):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        results = pool.map_async(work, JOBS).get(timeout=300)
    assert [result.tobytes() for result in results] == expected


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks safely")
def test_opencv_has_no_threads_during_a_fork_and_gets_them_back():
    script = """
import os, cv2
cv2.setNumThreads(3)
os.register_at_fork(before=lambda: print(cv2.getNumThreads(), flush=True))  # runs after fuselab's
from fuselab import fuse_stack
if os.fork():
    os.wait()
print(cv2.getNumThreads())
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"1", b"3", b"3"]


if __name__ == "__main__":
    sys.stdout.buffer.writelines(work(job).tobytes() for job in JOBS)
