import json
import math
import operator
import pickle

import pytest

from fuselab._jobs.runner import Job, run_jobs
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
    assert [json.loads(file.read_text())["version"] for file in tmp_path.iterdir()] == [1, 1, 1]


def test_an_interrupted_job_is_redone_over_what_it_left(tmp_path):
    output = tmp_path / "a.txt"

    def interrupted(_):
        output.write_text("first")
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(run_jobs([Job(name="a", work=interrupted, outputs=(output,))], tmp_path))
    job = Job(name="a", work=calling(output.write_text, "second"), outputs=(output,))
    assert [outcome.status for outcome in run_jobs([job], tmp_path)] == ["done"]
    assert output.read_text() == "second"


@pytest.mark.parametrize("record", ["", "[]", '{"version": 2}'])
def test_an_unreadable_record_means_not_done(tmp_path, record):
    jobs = [Job(name="a", work=calling(int))]
    list(run_jobs(jobs, tmp_path))
    next(tmp_path.iterdir()).write_text(record)
    assert [outcome.status for outcome in run_jobs(jobs, tmp_path)] == ["done"]
