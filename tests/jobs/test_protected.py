"""What not even ``--overwrite`` replaces: inputs, and folders of the user's own data."""

import json
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
import tifffile

import fuselab
from fuselab._io.output import Drafts
from fuselab._jobs.job import Job
from fuselab._jobs.runner import run_jobs
from scenes import banded_stack, texture
from works import calling

QUICK = ["--align=none", "--method=ave", "--overwrite"]
FRAMES = banded_stack(texture((32, 48)), 3)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def save_frames(folder):
    for index, frame in enumerate(FRAMES):
        fuselab.write(f"{folder}/{index}.png", frame)


@pytest.mark.parametrize("output", ["s", "link", "s/ant/..", "absent/../s"])
def test_a_result_never_replaces_another_jobs_stack(cli, request, output):
    save_frames("s/ant")
    tifffile.imwrite("s/ant.tif", np.stack(FRAMES), photometric="minisblack")
    if output == "link":
        request.getfixturevalue("symlink")("s", "link", target_is_directory=True)
    raw = Path("s/ant.tif").read_bytes()
    outcome = cli("stack", "--batch", "s", "-o", output, *QUICK)
    assert (outcome.code, Path("s/ant.tif").read_bytes()) == (1, raw)
    assert "ant.tif: is also an input" in outcome.err
    assert fuselab.read("s/ant-2.tif").shape == (32, 48)


@pytest.mark.parametrize("kind", ["hard", "symbolic"])
def test_a_frame_is_known_through_a_link(cli, request, kind):
    link = os.link if kind == "hard" else request.getfixturevalue("symlink")
    save_frames("s/ant")
    save_frames("s/bee")
    Path("out").mkdir()
    Path("s/bee/2.png").rename("out/ant.png")
    link(Path("out/ant.png").absolute(), "s/bee/2.png")
    outcome = cli("stack", "--batch", "s", "-o", "out", "--format=png", *QUICK)
    assert "ant.png: is also an input" in outcome.err
    np.testing.assert_array_equal(fuselab.read("out/ant.png"), FRAMES[2])


def test_aligned_frames_that_another_job_stacks_are_kept(cli):
    save_frames("s/ant")
    batch = ["stack", "--batch", "s", "-o", "out", "--save-aligned=s", *QUICK]
    assert cli(*batch).code == 0
    aligned = contents("s/ant-aligned")
    assert "ant-aligned: holds an input" in cli(*batch, "--last=1").err
    assert contents("s/ant-aligned") == aligned


def test_a_file_that_a_job_did_not_announce_is_checked_on_a_worker_too(tmp_path):
    (raw := tmp_path / "a-p0.tif").write_bytes(b"raw")

    def work(drafts):
        drafts.write_bytes(raw, b"result")

    def travelling(attempt, jobs):
        return map(pickle.loads(pickle.dumps(attempt)), jobs)

    jobs = [
        Job(name="a", work=work, outputs=(tmp_path / "a.tif",)),
        Job(name="b", work=calling(int), sources=(raw,)),
    ]
    first, _ = run_jobs(jobs, tmp_path / "records", overwrite=True, mapper=travelling)
    assert ("is also an input" in first.error, raw.read_bytes()) == (True, b"raw")


def test_a_bench_never_replaces_results_that_it_was_given(cli, monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    for side, frame in zip("AB", FRAMES, strict=False):
        fuselab.write(f"data/a-{side}.png", frame)
    fuselab.write("out/fused/ave/a.tif", FRAMES[2])
    given = ["--fused=old=out/fused/ave", "--methods=ave", "--metrics=en", "--overwrite"]
    assert "is also an input" in cli("bench", "data", "-o", "out", *given).err
    np.testing.assert_array_equal(fuselab.read("out/fused/ave/a.tif"), FRAMES[2])


def test_validating_never_replaces_a_source(cli):
    fuselab.write("ir/cases.png", texture((64, 64)))
    fuselab.write("vi/cases.png", texture((64, 64), 1))
    Path("list.csv").write_text("ir,visible\nir/cases.png,vi/cases.png\n")
    cli("validate", "list.csv", "-o", "vi", "--overwrite").refused("is also an input")


@pytest.fixture
def store(cli):
    save_frames("s/ant")
    assert cli("stack", "s/ant", "-o", "a.zarr", *QUICK).code == 0
    return Path("a.zarr")


def change_notes(store, change):
    notes = json.loads((store / ".zattrs").read_text())
    change(notes)
    (store / ".zattrs").write_text(json.dumps(notes))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda store: change_notes(store, lambda notes: notes.pop("fuselab")), "no mark"),
        (lambda store: change_notes(store, lambda notes: notes.update(cells=7)), "holds cells"),
        (lambda store: shutil.copytree(store / "0", store / "labels/0"), "holds labels"),
        (lambda store: shutil.copytree(store / "0", store / "1"), "holds 1"),
        (lambda store: (store / "0/notes.txt").touch(), "holds 0/notes.txt"),
    ],
)
def test_a_store_is_replaced_only_if_fuselab_wrote_all_of_it(cli, store, change, cause):
    (store / ".DS_Store").touch()
    assert cli("stack", "s/ant", "-o", store, *QUICK).code == 0
    change(store)
    before = contents(store)
    cli("stack", "s/ant", "-o", store, *QUICK).refused(cause)
    with pytest.raises(fuselab.FuselabError, match=cause):
        fuselab.write(store, FRAMES[0], overwrite=True)
    assert contents(store) == before


def test_a_record_vouches_for_a_store_with_no_mark(tmp_path):
    def work(drafts):
        with drafts.create(tmp_path / "a.zarr") as temporary:
            temporary.mkdir()
            (temporary / ".zgroup").write_text("{}")

    job = Job(name="a", work=work, outputs=(tmp_path / "a.zarr",))
    for _ in range(2):
        assert [one.error for one in run_jobs([job], tmp_path / "r", overwrite=True)] == [None]


def test_checking_grows_with_the_count_of_frames(tmp_path, monkeypatch):
    def looks(count):
        frames = [tmp_path / f"{count}-{index}.tif" for index in range(2 * count)]
        for frame in frames:
            frame.touch()
        calls, stat = [], os.stat
        with monkeypatch.context() as patch:
            patch.setattr(
                os, "stat", lambda *given, **more: calls.append(1) or stat(*given, **more)
            )
            with Drafts(overwrite=True, inputs=frames[:count]) as drafts:
                for aligned in frames[count:]:
                    drafts.write_bytes(aligned, b"")
        return len(calls)

    assert 5 < looks(100) / looks(10) < 12
