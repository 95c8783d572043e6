import csv
import shutil
from pathlib import Path

import numpy as np
import pytest

import fuselab
from scenes import texture
from toolkits import VIFB_COLUMNS

pytestmark = pytest.mark.usefixtures("one_process")


def bench(cli, *arguments):
    return cli("bench", "data", "-o", "out", "--metrics=ag", *arguments)


def test_scores_are_those_of_the_library(cli, pairs, stored):
    pairs(2)
    options = ["--methods=adaptive", "--set=adaptive.sharpness=0.9", "--fused", "mine=good", "poor"]
    outcome = bench(cli, *options, "--metrics=qabf,en")
    assert outcome.code == 0
    assert "paper convention" in outcome.out
    document = stored()
    assert (document["version"], document["convention"]) == (1, "paper")
    assert [row["method"] for row in document["results"][::2]] == ["adaptive", "mine", "poor"]
    for row in document["results"]:
        sources = [f"data/{row['scene']}-{letter}.png" for letter in "AB"]
        assert row["scores"] == fuselab.score(row["file"], sources, metrics="qabf,en")
        assert (row["seconds"] is not None) == (row["method"] == "adaptive")
    expected = fuselab.fuse_stack(sources, align="none", sharpness=0.9).image
    np.testing.assert_array_equal(fuselab.read("out/fused/adaptive/s1.tif"), expected)


def test_infrared_truth_and_crop_reach_the_metrics(cli, stored):
    images = [texture((48, 64), seed) for seed in range(4)]
    for folder, image in zip(["r", "data/ir", "data/vi", "data/gt"], images, strict=True):
        fuselab.write(f"{folder}/x.png", image)
    fused, ir, visible, truth = (image[5:-5, 5:-5] for image in images)
    for flag, given in (([], truth), (["--no-truth"], None)):
        assert bench(cli, "--fused=r", "--metrics=tbc,psnr", "--margin=5", *flag).code == 0
        expected = fuselab.score(fused, ir=ir, visible=visible, truth=given, metrics="tbc,psnr")
        assert stored()["results"][0]["scores"] == expected


def test_a_bad_file_costs_one_row_and_means_are_over_the_same_scenes(cli, pairs, stored):
    pairs(5)
    Path("poor/s0.png").write_bytes(Path("poor/s0.png").read_bytes()[:200])
    Path("poor/s1.png").rename("poor/other.png")
    fuselab.write("good/s2.png", texture((40, 64)), overwrite=True)
    outcome = bench(cli, "--fused", "good", "poor")
    assert outcome.code == 1
    for words in ("s0.png: damaged", "s1 is missing", "other.png: matches no", "wrong size, 64x40"):
        assert words in outcome.err
    assert "over 2 of 5 scenes" in outcome.out
    assert sum(bool(row["scores"]) for row in stored()["results"]) == 7
    expected = np.mean([fuselab.metrics.ag(fuselab.read(f"good/s{n}.png")) for n in (3, 4)])
    assert stored()["summary"][0]["scores"]["ag"]["mean"] == pytest.approx(expected)


def test_a_run_with_no_scores_still_reports_why(cli, pairs):
    pairs(1)
    outcome = bench(cli, "--fused=good", "--margin=24")
    assert outcome.code == 1
    assert "lower --margin" in Path("out/report.html").read_text(encoding="utf-8")


def test_each_of_361_results_is_scored_or_listed(cli, stored):
    for folder in ("data/ir", "data/vi", "r"):
        Path(folder).mkdir(parents=True)
        for number in range(361):
            fuselab.write(f"{folder}/{number}.png", np.uint8([[0, number % 256]] * 2))
    Path("r/310.png").unlink()
    outcome = bench(cli, "--fused=r", "--metrics=sd")
    assert (outcome.code, "310 is missing" in outcome.err) == (1, True)
    scores = {int(row["scene"]): row["scores"].get("sd") for row in stored()["results"]}
    assert scores.pop(310) is None
    assert scores == pytest.approx({n: n % 256 * scores[1] for n in range(361) if n != 310})


def test_a_rerun_computes_what_changed(cli, pairs):
    def counts(*arguments):
        return bench(cli, "--fused=good", *arguments).err.splitlines()[-1].split(";")[0]

    pairs(2)
    assert counts() == "2 scored, 0 already finished"
    assert counts() == "0 scored, 2 already finished"
    shutil.copy("poor/s1.png", "good/s1.png")
    assert counts("poor") == "3 scored, 1 already finished"
    assert counts("--margin=1") == "2 scored, 0 already finished"
    assert counts("--margin=1", "--overwrite") == "2 scored, 0 already finished"


def test_an_edited_report_is_safe(cli, pairs):
    pairs(1)
    bench(cli, "--fused=good")
    Path("out/summary.tex").write_text("mine")
    bench(cli, "--fused=poor").refused("summary.tex", "--overwrite")
    assert Path("out/summary.tex").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--methods=x", "'x'"),
        ("--metrics=tbc", "infrared"),
        ("--convention=x", "convention"),
        ("--fused=a=nowhere", "no such folder"),
        ("--fused=a=good --fused=A=poor", "two methods"),
        ("--fused=data/.. --fused=good", "two methods"),
        ("--methods=adaptive --set=bs-qebif.sigma_xy=3", "not being run"),
        ("--margin=-1", "--margin"),
        ("good", "--fused"),
    ],
)
def test_bad_requests_are_refused_at_once(cli, pairs, arguments, cause):
    pairs(1)
    bench(cli, *arguments.split()).refused(cause)
    assert not Path("out").exists()


def test_one_command_gives_vifbs_scores_and_means(cli, data, stored, monkeypatch):
    monkeypatch.delenv("FUSELAB_THREADS")
    vifb = data / "vifb"
    outcome = cli("bench", vifb, "--fused", vifb / "fused", "--convention=vifb", "-o", "out")
    assert outcome.code == 0
    rows = list(csv.DictReader((vifb / "scores.csv").read_text().splitlines()))
    scored = {(row["method"], row["scene"]): row["scores"] for row in stored()["results"]}
    assert len(scored) == len(rows) == 105
    for row in rows:
        theirs = {metric: float(row[column]) for metric, column in VIFB_COLUMNS.items()}
        assert scored[row["method"], row["pair"]] == pytest.approx(theirs, rel=1e-4), row
    assert len(stored()["summary"]) == 5
    for entry in stored()["summary"]:
        own = [row for row in rows if row["method"] == entry["method"]]
        expected = {m: np.mean([float(row[c]) for row in own]) for m, c in VIFB_COLUMNS.items()}
        means = {metric: entry["scores"][metric]["mean"] for metric in expected}
        assert means == pytest.approx(expected, rel=1e-3)


def test_overshoot_in_the_margin_does_not_stop_the_report(cli, stored):
    for side in "AB":
        fuselab.write(f"data/x-{side}.png", texture((48, 64)))
    fused = texture((48, 64)) / np.float32(255)
    fused[0] = -0.2
    fuselab.write("r/x.tif", fused)
    assert bench(cli, "--fused=r", "--margin=2").code == 0
    assert stored()["results"][0]["scores"] == fuselab.score(fused[2:-2, 2:-2], metrics="ag")
