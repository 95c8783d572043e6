"""What scores alone would hide: bad scenes, broken results, and metrics that noise wins."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest

import fuselab
from scenes import texture

pytestmark = pytest.mark.usefixtures("one_process")


def test_sources_that_are_one_picture_are_a_problem_of_the_dataset(cli, pairs, stored):
    pairs(4)
    shutil.copy("data/s0-A.png", "data/s0-B.png")
    deep = fuselab.read("data/s1-A.png").astype(np.uint16) * 257
    fuselab.write("data/s1-B.png", np.dstack([deep] * 3), overwrite=True)
    Path("data/s2-B.png").unlink()
    cv2.imwrite("data/s2-B.jpg", fuselab.read("data/s2-A.png"))
    outcome = cli("bench", "data", "-o", "out", "--fused=good", "--metrics=qg")
    assert (outcome.code, outcome.err.count("are the same picture")) == (0, 3)
    assert [one["scene"] for one in stored()["dataset_problems"]] == ["s0", "s1", "s2"]
    assert stored()["method_problems"] == []
    assert "The scene s0: its sources data/s0-A.png and" in Path("out/report.html").read_text(
        "utf-8"
    )


def test_a_frame_that_is_in_a_stack_twice_is_named(cli):
    for index, seed in enumerate((0, 1, 2, 1)):
        fuselab.write(f"data/ant/{index}.png", texture((48, 64), seed))
    with pytest.warns(fuselab.FuselabWarning, match="ant/1.png and ant/3.png are the same"):
        fuselab.bench("data", "out", own_methods={"first": lambda a, *_: a}, metrics="sd")


def test_broken_results_are_problems_of_their_methods(cli, pairs, stored):
    pairs(2)
    sharp = fuselab.read("good/s1.png")
    broken = {
        "black": (0 * sharp, "is all black"),
        "white": (0 * sharp + 255, "is all white"),
        "unscaled": (sharp // 128, "is nearly all black"),
        "half": (np.vstack([sharp[:24], 0 * sharp[24:]]), "black over a large part"),
        "negative": (255 - sharp, "a negative"),
        "noise": (np.random.default_rng(5).integers(0, 256, sharp.shape, np.uint8), "no detail"),
        "other": (fuselab.read("good/s0.png"), "no detail"),
    }
    for method, (image, _) in broken.items():
        fuselab.write(f"all/s0_{method}.png", fuselab.read("good/s0.png"))
        fuselab.write(f"all/s1_{method}.png", image)
    assert cli("bench", "data", "-o", "out", "--fused", "all", "poor", "--metrics=sd").code == 0
    found = {(one["method"], one["scene"]): one["problem"] for one in stored()["method_problems"]}
    assert found.keys() == {(method, "s1") for method in broken}
    for method, (_, words) in broken.items():
        assert words in found[method, "s1"]
    page = Path("out/report.html").read_text("utf-8")
    assert "The method black: its result is all black (s1)" in page


def test_a_metric_that_noise_or_a_blank_image_wins_is_marked(pairs, stored):
    pairs(1)
    fuselab.bench(
        "data",
        "out",
        fused={"good": "good", "poor": "poor"},
        metrics="sf,qg",
        own_metrics={"light": lambda fused, *_: fused.mean()},
        lower_is_better="light",
        margin=2,
    )
    fooled = {metric: about["fooled_by"] for metric, about in stored()["metrics"].items()}
    assert (fooled["sf"], fooled["qg"]) == (["noise"], [])
    assert "a black image" in fooled["light"]
    assert r"SF$^\dagger$" in Path("out/summary.tex").read_text()
    assert "Beware: noise would win." in Path("out/report.html").read_text("utf-8")
