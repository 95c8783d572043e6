import json
import math
import operator
import pickle
from dataclasses import make_dataclass
from pathlib import Path

import pytest

from fuselab._jobs.job import Job
from fuselab._jobs.runner import run_jobs
from works import calling


def by_pickle(function, jobs):
    for job in jobs:
        remote, its_job = pickle.loads(pickle.dumps((function, job)))
        yield pickle.loads(pickle.dumps(remote(its_job)))


def test_jobs_travel_and_their_values_are_kept(tmp_path):
    jobs = [Job(name=f"8/{n}", work=calling(operator.truediv, 8, n)) for n in (2, 0, math.nan)]
    for status in ("done", "skipped"):
        outcomes = run_jobs(jobs, tmp_path, mapper=by_pickle)
        broken, half, undefined = sorted(outcomes, key=lambda outcome: outcome.name)
        assert (half.status, half.value, broken.status) == (status, 4, "failed")
        assert "ZeroDivisionError" in broken.error
        assert math.isnan(undefined.value)
    assert [json.loads(file.read_text())["version"] for file in tmp_path.iterdir()] == [2, 2, 2]


def test_a_job_stopped_between_two_renames_is_redone_over_what_it_left(tmp_path, monkeypatch):
    outputs, rename = (tmp_path / "a.txt", tmp_path / "b.txt"), Path.replace

    def run(text):
        def work(drafts):
            for path in outputs:
                drafts.write_bytes(path, text)

        job = Job(name="a", work=work, settings=text.decode(), outputs=outputs)
        return [outcome.status for outcome in run_jobs([job], tmp_path / "records")]

    def stopping(temporary, path):
        if path == outputs[1]:
            raise KeyboardInterrupt
        rename(temporary, path)

    run(b"first")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", stopping)
        with pytest.raises(KeyboardInterrupt):
            run(b"second")
    assert [path.read_bytes() for path in outputs] == [b"second", b"first"]
    assert run(b"first") == ["done"]
    assert [path.read_bytes() for path in outputs] == [b"first", b"first"]


def test_the_key_holds_the_result_version_and_no_class_name(monkeypatch):
    def key(class_name, value):
        settings = make_dataclass(class_name, ["sharpness"])(value)
        return Job(name="a", work=calling(int), settings=settings).identify()[0]

    before = key("Settings", 1)
    assert key("Renamed", 1) == before != key("Settings", 2)
    monkeypatch.setattr("fuselab._jobs.job.RESULT_VERSION", 99)
    assert key("Settings", 1) != before


@pytest.mark.parametrize("record", ["", "[]", '{"version": 2}', '{"version": 3}'])
def test_an_unreadable_record_means_not_done(tmp_path, record):
    jobs = [Job(name="a", work=calling(int))]
    list(run_jobs(jobs, tmp_path))
    next(tmp_path.iterdir()).write_text(record)
    assert [outcome.status for outcome in run_jobs(jobs, tmp_path)] == ["done"]
