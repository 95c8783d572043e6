"""Stopping a run whose worker processes are in the middle of their files."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import fuselab
from scenes import texture
from waiting import wait_for

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
# Spawned workers import this script too, and stop for good once their TIFF exists.
STALLING = """
import signal, threading, tifffile
def stalling(path, **_):
    path.write_bytes(b"half")
    threading.Event().wait()
tifffile.imwrite = stalling
if __name__ == "__main__":
    from fuselab._cli import run
    signal.signal(signal.SIGINT, signal.default_int_handler)
    run()
"""


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(
    ("send", "name"), [("killpg", "SIGINT"), ("killpg", "SIGTERM"), ("kill", "SIGKILL")]
)
def test_workers_end_and_leave_nothing(tmp_path, send, name):
    for file in "a-A", "a-B", "b-A", "b-B":
        fuselab.write(tmp_path / f"data/{file}.png", texture((32, 32)))
    (tmp_path / "stalling.py").write_text(STALLING)
    run = subprocess.Popen(
        [sys.executable, "stalling.py", "bench", "data", "-o", "out", "--methods=ave"],
        cwd=tmp_path,
        env=os.environ | {"FUSELAB_THREADS": "2"},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    fused = Path(tmp_path, "out/fused/ave")
    try:
        wait_for(lambda: len(list(fused.glob("*.tmp"))) == 2)
        children = psutil.Process(run.pid).children()
        getattr(os, send)(run.pid, getattr(signal, name))
        said = run.communicate(timeout=120)[1]
    finally:
        run.kill()
    wait_for(lambda: not any(map(alive, children)))
    assert not list(fused.iterdir())
    assert "Traceback" not in said
    if name != "SIGKILL":
        assert said.splitlines()[-1] == "stopped; no unfinished file was kept"
        assert run.returncode == 128 + getattr(signal, name)


# The signal comes while a thread of zarr's is about to write a chunk.
LATE_CHUNK = """
import asyncio, os, signal, time, zarr.storage
from fuselab._cli import run
usual = zarr.storage.LocalStore.set
def late(chunk):
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(0.5)
    chunk.parent.mkdir(parents=True, exist_ok=True)
    chunk.write_bytes(b"late")
async def put(store, key, value):
    if key == "0/0/0":
        await asyncio.to_thread(late, store.root / key)
    await usual(store, key, value)
zarr.storage.LocalStore.set = put
run()
"""


def test_a_zarr_that_is_still_being_written_leaves_nothing(tmp_path):
    for index in range(2):
        fuselab.write(tmp_path / f"frames/{index}.png", texture((32, 32), index))
    arguments = ["stack", "frames", "-o", "out/a.zarr", "--align=none", "--method=ave"]
    command = [sys.executable, "-c", LATE_CHUNK, *arguments]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (run.returncode, run.stderr) == (143, "stopped; no unfinished file was kept\n")
    assert not list((tmp_path / "out").iterdir())
