"""A slice of ``benchmarks/damaged_inputs.py``, and the faults that it found in stored files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import fuselab
from fuselab._core.work import no_progress
from fuselab._jobs.job import Job
from fuselab._jobs.runner import run_jobs
from fuselab._retouch.file import write_record
from fuselab._retouch.sources import BrushSources, open_for_retouching
from fuselab._stack.qnn_weights import load_weights, save_weights
from fuselab._stack.settings import StackSettings
from scenes import banded_stack, texture
from works import calling

pytestmark = pytest.mark.slow

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def frames(cli, monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    for name, frame in zip("ab", banded_stack(texture((48, 64))), strict=True):
        fuselab.write(f"{name}.png", frame)
    return [Path("a.png"), Path("b.png")]


@pytest.mark.skipif(sys.platform != "linux", reason="it forks, and caps memory")
def test_two_damaged_files_of_each_kind():
    script = [sys.executable, BENCHMARKS / "damaged_inputs.py", "--count=94", "--no-giants"]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    read, refused, failed = map(int, done.stdout.splitlines()[-1].split("|")[2:5])
    assert (read + refused, failed) == (94, 0)
    assert min(read, refused) > 10


def test_gigapixel_claims_are_refused_from_the_header(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(BENCHMARKS)
    from damaged.giants import giants
    from fuselab._io.read import open_file

    for name, content in giants().items():
        (tmp_path / name).write_bytes(content)
        reason = "Invalid data" if name == "a.avi" else "40000x40000, over the limit"
        with pytest.raises(fuselab.FuselabError, match=f"{name}: .*{reason}"):
            open_file(tmp_path / name)


@pytest.mark.parametrize("damage", [{"value": 8}, {"value": "x"}, {"error": "x"}, {"name": "b"}])
def test_a_damaged_record_is_not_believed(tmp_path, damage):
    jobs = [Job(name="a", work=calling(int, 7))]
    assert [next(run_jobs(jobs, tmp_path)).status for _ in range(2)] == ["done", "skipped"]
    (record,) = tmp_path.iterdir()
    record.write_text(json.dumps(json.loads(record.read_text()) | damage))
    (outcome,) = run_jobs(jobs, tmp_path)
    assert (outcome.status, outcome.value) == ("done", 7)


@pytest.mark.parametrize("word", ["adaptive", "auto", "sharpness"])
def test_a_retouch_file_with_an_unknown_word_is_named(cli, frames, word):
    path = Path("strokes.json")
    write_record(
        path, BrushSources(open_for_retouching(frames, StackSettings(), None), no_progress).record
    )
    path.write_text(path.read_text().replace(f'"{word}"', '"odd"'))
    cli("stack", *frames, "-o", "out.png", "--retouch", path).refused(path, "'odd'")


def test_a_weight_with_a_flipped_exponent_is_refused(tmp_path):
    weights = load_weights()
    weights.tensors["fc1.weight"][3, 4] = 1e37
    save_weights(tmp_path / "w", weights, overwrite=False)
    with pytest.raises(fuselab.FuselabError, match=r"w: fc1\.weight .* huge values"):
        load_weights(tmp_path / "w")


@pytest.mark.parametrize("row", ["{},a.png,b.png", "bad,{},b.png"])
@pytest.mark.parametrize("length", [300, 5000])
def test_an_endless_cell_costs_only_its_row(cli, frames, row, length):
    Path("set.csv").write_text(f"name,a,b\ngood,a.png,b.png\n{row.format('x' * length)}\n")
    outcome = cli("bench", "set.csv", "-o", "out", "--methods=ave", "--metrics=en")
    assert outcome.code == 1
    assert "error: set.csv, line 3: " in outcome.err
    assert len(outcome.err) < 1000
    assert "good" in Path("out/scores.csv").read_text()
