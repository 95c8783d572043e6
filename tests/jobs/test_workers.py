import os
import shutil
import socket
import time

import dask
import distributed
import pytest

from fuselab import FuselabError
from fuselab._jobs.cluster import on_cluster
from fuselab._jobs.job import Job
from fuselab._jobs.processes import in_processes
from fuselab._jobs.runner import run_jobs
from works import calling

pytestmark = pytest.mark.slow


def test_a_job_that_kills_its_process_costs_only_itself(tmp_path, monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "2")
    works = {"fatal": calling(os._exit, 1), "a": calling(os.getpid), "b": calling(os.getpid)}
    jobs = [Job(name=name, work=work) for name, work in works.items()]
    outcomes = sorted(run_jobs(jobs, tmp_path, mapper=in_processes), key=lambda one: one.name)
    assert [outcome.status for outcome in outcomes] == ["done", "done", "failed"]
    assert outcomes[0].value != os.getpid()
    assert "died" in outcomes[2].error


def test_a_worker_that_cannot_see_the_files_stops_the_run(tmp_path):
    def elsewhere(attempt, jobs):
        shutil.rmtree(tmp_path / "records")
        return map(attempt, jobs)

    with pytest.raises(FuselabError, match="all workers share"):
        list(run_jobs([Job(name="a", work=calling(int))], tmp_path / "records", mapper=elsewhere))


@pytest.mark.parametrize("scheme", ["tcp", "http"])
def test_an_address_with_no_scheduler_is_named(tmp_path, scheme):
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        ours.bind(("127.0.0.1", 0))
        address = f"{scheme}://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(FuselabError, match=f"{address}: no Dask scheduler"):
            list(run_jobs([Job(name="a", work=calling(int))], tmp_path, mapper=on_cluster(address)))


def test_a_job_that_kills_its_dask_worker_costs_only_itself(tmp_path):
    works = {name: calling(time.sleep, 1) for name in "ab"} | {"fatal": calling(os._exit, 1)}
    jobs = [Job(name=name, work=work) for name, work in works.items()]
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=3,
        host="127.0.0.1",
        scheduler_port=0,
        dashboard_address=None,
        scheduler_kwargs={"allowed_failures": 0, "dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        outcomes = list(run_jobs(jobs, tmp_path, mapper=on_cluster(cluster.scheduler_address)))
    statuses = sorted((outcome.name, outcome.status) for outcome in outcomes)
    assert statuses == [("a", "done"), ("b", "done"), ("fatal", "failed")]
