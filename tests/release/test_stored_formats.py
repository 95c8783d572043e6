"""Files as each format version wrote them. A new version gets a new folder; none is edited."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import fuselab
from fuselab._retouch.file import read_record, write_record
from fuselab._stack.qnn import score_map
from fuselab._stack.qnn_weights import load_weights
from viewing import Viewer

STORED = Path(__file__).with_name("stored")
V1 = STORED / "v1"


@pytest.fixture(autouse=True)
def inputs(cli, monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    shutil.copytree(STORED / "inputs", "inputs")


def load(path):
    return json.loads(Path(path).read_bytes())


def keys(value, path=""):
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in keys(item, f"{path}/{name}")}
    if isinstance(value, list):
        return {path}.union(*(keys(item, f"{path}[]") for item in value))
    return {path}


def test_weights_give_the_scores_that_they_gave():
    frame = fuselab.read("inputs/frames/0.png").astype(np.float32)
    scores = score_map(frame, load_weights(V1 / "weights.safetensors"))
    np.testing.assert_allclose(scores[32, [15, 65]], [0.21405, 0.42179], atol=1e-4)


def test_a_rig_transform():
    pair = "inputs/pairs/ir/a.png", "inputs/pairs/vi/a.png"
    matrix = fuselab.fuse_thermal(*pair, transform=V1 / "rig.json").transforms[0]
    np.testing.assert_allclose(matrix, [[1, 0, 3], [0, 1, -2], [0, 0, 1]], atol=1e-9)


def test_a_retouch_file_replays(cli):
    command = ["stack", "inputs/frames", "-o", "out.png", "--retouch", V1 / "retouch.json"]
    assert cli(*command).code == 0
    result = fuselab.read("out.png")
    first, second = (fuselab.read(f"inputs/frames/{index}.png") for index in range(2))
    np.testing.assert_array_equal(result[20:40, 8:22], second[20:40, 8:22])
    assert np.abs(result - (first / 2 + second / 2))[26:34, 56:64].max() <= 0.5


@pytest.mark.parametrize(
    "change", [{"dark": "\0"}, {"flat": "a\0"}, {"method": "qebif", "options": {"weights": "\0"}}]
)
def test_a_retouch_file_that_names_an_impossible_file_is_refused(cli, change):
    write_record(path := Path("a.json"), read_record(V1 / "retouch.json"))
    path.write_text(json.dumps(load(path) | {"result": load(path)["result"] | change}))
    cli("stack", "inputs/frames", "-o", "out.png", "--retouch", path).refused("a.json", "zero byte")


def test_a_retouch_file_is_upgraded_whole():
    write_record(Path("again.json"), read_record(V1 / "retouch.json"))
    old, new = load(V1 / "retouch.json"), load("again.json")
    assert all(new[key] == old[key] for key in ("files", "frames", "area"))
    assert new["result"].items() >= (old["settings"] | old["result"]).items()
    assert old["strokes"]
    for key in "strokes", "undone":
        for before, after in zip(old[key], new[key], strict=True):
            if isinstance(before["source"], dict):
                before["source"] = new["result"] | before["source"]
            assert after == before


def test_a_batch_record_still_says_which_files_are_the_batchs_own(cli):
    shutil.copytree("inputs/frames", "shoot/ant")
    (record,) = (V1 / "records").iterdir()
    size, modified = load(record)["outputs"]["ant.tif"]
    Path("results").mkdir()
    Path("results/ant.tif").write_bytes(bytes(size))
    os.utime("results/ant.tif", ns=(modified, modified))
    if Path("results/ant.tif").stat().st_mtime_ns != modified:
        pytest.skip("this disk cannot hold the record's date, which is in nanoseconds")
    assert "not as this job left it" in cli("stack", "--batch", "shoot", "-o", "results").err
    shutil.copy(record, "results/.fuselab")
    assert cli("stack", "--batch", "shoot", "-o", "results").code == 0
    (kept,) = Path("results/.fuselab").glob("replaced-*/ant.tif")
    assert kept.read_bytes() == bytes(size)


def test_a_batch_record_leaves_a_retouched_result_in_its_place(cli):
    shutil.copytree("inputs/frames", "shoot/ant")
    shutil.copytree(V1 / "finished", "results/.fuselab")
    Path("results/ant.tif").write_bytes(b"retouched")
    batch = ["stack", "--batch", "shoot", "-o", "results", "--method=ave", "--align=none"]
    outcome = cli(*batch)
    assert (outcome.code, "has changed since another release made it" in outcome.err) == (0, True)
    assert Path("results/ant.tif").read_bytes() == b"retouched"


@pytest.mark.parametrize(
    "command",
    [
        "stack --batch inputs --align=none --method=ave --save-aligned=out/frames",
        "thermal inputs/pairs/ir inputs/pairs/vi",
        "bench inputs/pairs --methods=max --metrics=en",
    ],
)
def test_results_with_version_1_records_are_made_again_and_none_is_lost(cli, command):
    cli(*command.split(), "-o", "out")
    old = {}
    for file in Path("out/.fuselab").glob("*.json"):
        record, stamps = load(file), {}
        for name in record["outputs"]:
            old[name] = f"the old {name}"
            Path("out", name).write_text(old[name])
        for path in (Path("out", name) for name in record["current"]):
            stamps[path.name] = path.stat().st_size, path.stat().st_mtime_ns
        fields = load(V1 / "records/ant-572b59b3.json") | {"name": record["name"]}
        file.write_text(json.dumps(fields | {"outputs": stamps}))
    outcome = cli(*command.split(), "-o", "out")
    assert (outcome.code, "0 already finished" in outcome.err, bool(old)) == (0, True, True)
    for name, text in old.items():
        assert Path("out/.fuselab/replaced-version-1", name).read_text() == text
        assert Path("out", name).read_bytes() != text.encode()
    assert "another release" not in cli(*command.split(), "-o", "out").err


def test_a_version_2_record_knows_its_own_result_by_its_contents(cli):
    shutil.copytree("inputs/frames", "shoot/ant")
    for frame in Path("shoot/ant").iterdir():
        os.utime(frame, (1_700_000_000, 1_700_000_000))
    shutil.copytree(STORED / "v2/records", "results/.fuselab")
    batch = ["stack", "--batch", "shoot", "-o", "results", "--method=lap", "--format=png"]
    Path("results/ant.png").write_bytes(b"retouched")
    outcome = cli(*batch)
    assert (outcome.code, "has changed since another release made it" in outcome.err) == (0, True)
    assert Path("results/ant.png").read_bytes() == b"retouched"
    shutil.copy(STORED / "v2/ant.png", "results")
    assert "1 stacked" in cli(*batch).err
    kept = Path("results/.fuselab/replaced-version-2/ant.png").read_bytes()
    assert kept == (STORED / "v2/ant.png").read_bytes() != Path("results/ant.png").read_bytes()
    assert cli(*batch).err == "ant: already finished\n0 stacked, 1 already finished\n"


@pytest.mark.parametrize(
    "command",
    [
        "stack --batch inputs --align=none --method=ave --save-aligned=out/frames",
        "stack --batch inputs --align=none --method=ave --format=zarr",
        "thermal inputs/pairs/ir inputs/pairs/vi",
        "bench inputs/pairs --methods=max --metrics=en",
    ],
)
def test_a_later_release_keeps_a_copy_of_what_it_makes_again(cli, command, monkeypatch):
    def files(folder):
        found = (path.relative_to(folder) for path in Path(folder).rglob("*") if path.is_file())
        return {path: Path(folder, path).read_bytes() for path in found}

    cli(*command.split(), "-o", "out")
    old = {path: data for path, data in files("out").items() if path.parts[0] != ".fuselab"}
    for module in "job", "ledger":
        monkeypatch.setattr(f"fuselab._jobs.{module}.RESULT_VERSION", 99)
    outcome = cli(*command.split(), "-o", "out")
    assert (outcome.code, "0 already finished" in outcome.err, bool(old)) == (0, True, True)
    (replaced,) = Path("out/.fuselab").glob("replaced-*")
    assert files(replaced) == old


def test_score_keeps_its_keys(cli):
    boxes = "--boxes=inputs/boxes.txt"
    printed = cli("score", "inputs/pairs/vi/a.png", boxes, "--metrics=tbc", "--json").out
    assert keys(json.loads(printed)) >= keys(load(V1 / "score.json"))


def test_bench_keeps_its_keys_and_columns(cli):
    assert cli("bench", "inputs/pairs", "-o", "out", "--methods=max,ave", "--metrics=qg").code == 0
    assert keys(load("out/scores.json")) >= keys(load(V1 / "bench.json"))
    header = (V1 / "bench.csv").read_bytes().splitlines()[0]
    assert Path("out/scores.csv").read_bytes().startswith(header)


def test_validate_keeps_its_keys(cli):
    assert cli("validate", "inputs/pairs", "-o", "out", "--metrics=tbc").code == 0
    assert keys(load("out/validation.json")) >= keys(load(V1 / "validation.json"))


def test_a_retouch_file_of_version_2_replays_its_range_unticked_frame_and_crop(cli):
    (work,) = (STORED / "v2/work").iterdir()
    (frames,) = work.glob("dropped-*")
    assert cli("stack", frames, "-o", "out.png", "--retouch", work / "retouch.json").code == 0
    a, b, c = (fuselab.read(frames / f"{index}.png").astype(float) for index in range(3))
    y, x = np.indices(a.shape) + 0.5
    expected = np.where(np.hypot(x - 16, y - 20) <= 8, np.maximum(a, b), (a + b + c) / 3)
    expected = np.where(np.hypot(x - 44, y - 20) <= 8, c, expected)
    np.testing.assert_allclose(fuselab.read("out.png"), expected[6:40, 4:60], atol=0.5)


@pytest.mark.slow
def test_recent_work_is_listed_and_opens(tmp_path):
    shutil.copytree(STORED / "v2/work", "home/work")
    with Viewer(tmp_path, home=tmp_path / "home") as viewer:
        (work,) = viewer.get("recent")["recent"]
        stack = viewer.run("open_recent", id=work["id"])["stack"]
    assert (work["title"], stack["strokes"], stack["redo"]) == ("0.png to 3.png", 2, "a stroke")
    assert [result["name"] for result in stack["results"]] == ["ave", "Hairs"]
