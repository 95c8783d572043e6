"""A temporary folder that fills, which a limit on the size of files stands in for."""

import gc
import re
import tempfile
from contextlib import contextmanager

import numpy as np
import pytest

import fuselab
from fuselab._core.spool import Spool
from fuselab._retouch.disk import OnDisk
from scenes import banded_stack, texture

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


@contextmanager
def refused_for_room(needed):
    gc.collect()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    words = f"{re.escape(tempfile.gettempdir())}: .* need at least {needed}.*TMPDIR"
    with pytest.raises(fuselab.FuselabError, match=words) as caught:  # noqa: PT012
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
        try:
            yield
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    del caught
    gc.collect()


@pytest.fixture(autouse=True)
def no_other_files(monkeypatch):
    """Files that other tests keep open would count towards the need."""
    monkeypatch.setattr("fuselab._core.spool._claims", {})


@pytest.mark.parametrize("size", [1000, 1_000_000])  # the first waits in a buffer
def test_the_need_is_that_of_all_spools_when_full(size):
    spools = [Spool(2 * 10**9 // size, (size,), np.uint8, in_memory=5000) for _ in range(2)]
    with refused_for_room("4.0 GB"):
        for number in range(101):
            spools[0][number] = np.zeros(size)


def test_a_cached_frame():
    with refused_for_room("1.5 MB"):
        OnDisk([np.zeros(500_000, np.uint8), np.zeros(500_000, np.uint16)])


def test_a_refined_stack():
    frames = banded_stack(texture((200, 300)))
    with refused_for_room(r"0\.[1-9] MB"):
        fuselab.fuse_stack(frames, align="none", refine=True)
