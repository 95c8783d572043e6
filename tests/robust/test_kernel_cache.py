"""What the kernel cache relies on in Numba, and the process that helps to fill it."""

import os
import subprocess
import sys

import numpy as np
import psutil
import pytest

import fuselab
from fuselab._cli import rehearse
from fuselab._core import rehearsal

pytestmark = pytest.mark.slow

TINY = """
import numpy as np
from fuselab._core.jit import kernel

@kernel
def twice(x):
    return np.full(3, 2 * x)[1]
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "tiny.py").write_text(TINY)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "FUSELAB_THREADS": "2"}

    def run(code):
        command = [sys.executable, "-c", f"import sys; from tiny import twice\n{code}"]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    return run


def test_cached_code_runs_without_the_compiler_which_still_works_afterwards(run):
    code = "print(twice(4), 'numba.np.linalg' in sys.modules)"
    assert run(code) == ["8", "True"]
    assert run(f"{code}; print(twice(0.25))") == ["8", "False", "0.5"]


def test_code_filed_under_another_signature_is_not_run(run, tmp_path):
    code = "print(twice(4), twice(0.25), len(twice.stats.cache_hits))"
    assert run(code) == ["8", "0.5", "0"]
    first, second = tmp_path.rglob("*.nbc")
    first.write_bytes(second.read_bytes())
    assert run(code) == ["8", "0.5", "1"]


def test_only_compiling_starts_a_rehearsal(run):
    code = (
        "import psutil; from fuselab._core.rehearsal import rehearsing\n"
        "with rehearsing('this'): twice(4); print(len(psutil.Process().children()))"
    )
    assert (run(code), run(code)) == (["1"], ["0"])


@pytest.mark.parametrize(("threads", "expected"), [("1", 0), ("2", 1)])
def test_a_rehearsal_starts_once_and_ends_with_its_command(monkeypatch, threads, expected):
    monkeypatch.setenv("FUSELAB_THREADS", threads)
    before = set(psutil.Process().children())
    with rehearsal.rehearsing("timeit", "-n1", "import time; time.sleep(60)"):
        rehearsal.begin()
        rehearsal.begin()
        started = set(psutil.Process().children()) - before
    assert len(started) == expected
    assert not any(process.is_running() for process in started)


def test_the_rehearsed_stack_has_the_type_of_the_frames(tmp_path, monkeypatch):
    fuselab.write(tmp_path / "frame.png", np.zeros((8, 8), np.uint16))
    fused = []
    monkeypatch.setattr(
        rehearse, "fuse_stack", lambda *a, **k: fused.append(fuselab.fuse_stack(*a, **k).image)
    )
    rehearse.stack("adaptive", str(tmp_path / "frame.png"))
    assert [(image.ndim, image.dtype) for image in fused] == [(2, np.uint16)]
