"""Runs that lose a process. Each ends with the table of a run that lost none."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import distributed
import psutil
import pytest

import fuselab
from scenes import banded_stack, texture
from waiting import wait_for

pytestmark = pytest.mark.slow

SCENES = 12
BENCH = ["bench", "data", "--metrics=qg,en", "--fused", "good", "poor"]
# A worker that stops for good inside its third job, so that the kill is certain to be mid-run.
STALLING = """
import itertools, pathlib, threading
from fuselab._bench import work
def stalling(*args, score=work.score, calls=itertools.count(1), **options):
    if next(calls) == 3:
        pathlib.Path("stalled").touch()
        threading.Event().wait()
    return score(*args, **options)
work.score = stalling
"""


def tables(folder):
    return [Path(folder, name).read_bytes() for name in ("scores.csv", "scores.json", "summary.md")]


@pytest.fixture
def expected(cli, pairs, monkeypatch):
    pairs(SCENES)
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    assert cli(*BENCH, "-o", "plain").code == 0
    return tables("plain")


@pytest.fixture
def start():
    """Starts Python processes that end with the test."""
    started = []

    def python(*arguments, **options):
        started.append(subprocess.Popen([sys.executable, *arguments], **options))
        return started[-1]

    yield python
    for process in started:
        process.kill()
        process.wait()


def test_a_killed_local_run_resumes(cli, expected, start, monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "2")
    # Spawned workers import this script too, so they stall as well.
    Path("stalling.py").write_text(
        f"{STALLING}\nif __name__ == '__main__':\n    from fuselab._cli import run\n    run()\n"
    )
    run = start("stalling.py", *BENCH, "-o", "out")
    wait_for(Path("stalled").exists)
    workers = psutil.Process(run.pid).children()
    run.kill()
    wait_for(lambda: all(map(has_ended, workers)))
    assert len(workers) >= 2
    assert not Path("out/scores.csv").exists()
    outcome = cli(*BENCH, "-o", "out")
    assert (outcome.code, tables("out")) == (0, expected)
    assert int(outcome.err.splitlines()[-1].split()[2]) in (2, 3, 4)  # already finished


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_cluster_that_loses_a_worker(cli, expected, start):
    for index, frame in enumerate(banded_stack(texture((64, 96)))):
        fuselab.write(f"shoot/ant/{index}.png", frame)
    Path("elsewhere").mkdir()
    with distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        protocol="tcp",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        address = cluster.scheduler_address
        options = [address, "--host=127.0.0.1", "--nthreads=1", "--no-nanny", "--no-dashboard"]
        options += ["--dashboard-address=127.0.0.1:0", "--local-directory=."]
        worker = "from distributed.cli.dask_worker import main; main()"
        victim = start("-c", STALLING + worker, *options, cwd="elsewhere")
        start("-c", worker, *options, cwd="elsewhere")
        wait_for(lambda: len(cluster.scheduler.workers) == 2)

        def kill():
            wait_for(Path("elsewhere/stalled").exists)
            victim.kill()

        with ThreadPoolExecutor(1) as pool:
            killed = pool.submit(kill)
            outcome = cli(*BENCH, "-o", "out", "--scheduler", address)
            killed.result()
        assert (outcome.code, tables("out")) == (0, expected)

        stack = ["stack", "--batch", "shoot", "--align=none", "--depth=depth.png"]
        assert cli(*stack, "-o", "far", "--scheduler", address).code == 0
    assert cli(*stack, "-o", "near").code == 0
    for name in ("ant.tif", "ant-depth.png"):
        assert Path("far", name).read_bytes() == Path("near", name).read_bytes()
    assert "1 already finished" in cli(*stack, "-o", "far").err
