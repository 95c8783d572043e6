import json

import numpy as np
import pytest

import fuselab
from scenes import texture


@pytest.fixture
def images(cli):
    made = [texture(seed=seed) for seed in range(3)]
    for name, image in zip("fab", made, strict=True):
        fuselab.write(f"{name}.png", image)
    return made


def test_json_has_the_documented_shape(cli, images):
    fused, *sources = images
    outcome = cli("score", "f.png", "a.png", "b.png", "--metrics", "qabf, EN", "--json")
    scores = {"qabf": fuselab.metrics.qg(fused, sources), "en": fuselab.metrics.en(fused)}
    assert json.loads(outcome.out) == {
        "version": 1,
        "convention": "paper",
        "parameters": {
            "data_range": None,
            "percentile": 98,
            "ring": 5,
            "cold": False,
            "mask": None,
            "boxes": None,
            "crop_border": False,
        },
        "results": [{"file": "f.png", "scores": scores}],
    }


@pytest.mark.parametrize("convention", ["paper", "mfif", "vifb", "cddfuse", "tang"])
def test_every_output_names_its_convention(cli, images, convention):
    arguments = ["score", "f.png", "a.png", "b.png", "--metrics", "qg", "--convention", convention]
    assert cli(*arguments).out.split()[:3] == ["convention", convention, "qg"]
    assert json.loads(cli(*arguments, "--json").out)["convention"] == convention


def test_truth_replaces_the_sources_for_four_metrics_only(cli, images):
    fuselab.write("truth.png", np.where(images[0] < 5, images[0] + 5, images[0] - 5))
    alone, both, without = (
        json.loads(cli("score", "f.png", *arguments, "--json").out)["results"][0]["scores"]
        for arguments in (["--truth", "truth.png"], ["a.png", "--truth", "truth.png"], ["a.png"])
    )
    assert alone["rmse"] == pytest.approx(5)
    assert alone["psnr"] == pytest.approx(20 * np.log10(51))
    assert alone.items() <= both.items()
    assert {name for name in both if both[name] != without[name]} == {"psnr", "ssim", "rmse"}
    assert alone["ms_ssim"] is None  # too small, which does not stop the rest


def test_a_colour_result_with_gray_sources_is_scored_by_one_rule():
    fused = np.full((4, 4, 3), (200, 100, 30), np.uint8)  # its gray is 121.91
    sources = [np.full((4, 4), 100, np.uint8)] * 2
    assert fuselab.score(fused, sources, metrics="rmse") == {"rmse": 22}
    by_channel = fuselab.score(fused, sources, metrics="rmse", convention="vifb")
    assert by_channel["rmse"] == pytest.approx((100 + 0 + 70) / 3 / 4)
    gray_result = fuselab.score(sources[0], [fused] * 2, metrics="rmse", convention="vifb")
    assert gray_result["rmse"] == pytest.approx(22 / 4)


def test_cddfuse_takes_opencvs_gray():
    fused = np.full((4, 4, 3), (212, 0, 1), np.uint8)  # 63.502 in OpenCV, 63.488 in MATLAB
    options = {"sources": [np.full((4, 4), 63, np.uint8)], "metrics": "psnr"}
    assert fuselab.score(fused, **options) == {"psnr": np.inf}
    assert fuselab.score(fused, convention="cddfuse", **options)["psnr"] == pytest.approx(
        20 * np.log10(64)
    )


def test_flat_infrared_is_null_with_a_warning(cli, images):
    fuselab.write("flat.png", np.zeros_like(images[0]))
    outcome = cli("score", "f.png", "--ir", "flat.png", "--json")
    assert json.loads(outcome.out)["results"][0]["scores"]["tbc"] is None
    assert outcome.err.startswith("warning: tbc is undefined")


def test_explain_draws_the_target_and_the_ring(cli):
    ir = np.zeros((10, 10), np.uint8)
    ir[4:6, 4:6] = 200
    fuselab.write("ir.png", ir)
    outcome = cli("score", "ir.png", "--ir", "ir.png", "--ring", 3, "--explain", "why.png")
    assert outcome.out.split()[:3] == ["convention", "paper", "tbc"]
    red, _, blue = np.moveaxis(fuselab.read("why.png").astype(int), 2, 0)
    np.testing.assert_array_equal(red > blue, ir > 0)
    assert (blue > red).sum() == 12


def test_explain_never_replaces_a_frame_in_a_folder_of_sources(cli):
    for name in ("fused", "frames/0", "frames/1"):
        fuselab.write(f"{name}.png", np.full((16, 16), 100, np.uint8))
    flags = "--metrics=refocus", "--explain=frames/0.png", "--overwrite"
    cli("score", "fused.png", "frames", *flags).refused("is also an input")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["a.png", "small.png"], ["small.png", "f.png", "one size"]),
        (["--ir", "small.png"], ["small.png", "one size"]),
        (["--metrics", "tbc"], ["--ir"]),
        (["--metrics", "qg"], ["source"]),
        (["--metrics", "beauty"], ["'beauty'", "qnmi"]),
        (["--convention", "mine"], ["'mine'", "paper"]),
        (["--visible", "a.png"], ["--ir"]),
        (["--truth", "small.png"], ["small.png", "one size"]),
        (["--metrics", "psnr"], ["source", "--truth"]),
        (["a.png", "--metrics", "qy"], ["qy", "exactly two", "not 1"]),
        (["a.png", "b.png", "--convention", "vifb", "--metrics", "vif"], ["vifb", "no vif", "qcb"]),
        (["--convention", "mfif"], ["mfif", "source"]),
        (["--explain", "x.png"], ["--ir"]),
    ],
)
def test_bad_input_gets_one_line(cli, images, arguments, words):
    fuselab.write("small.png", texture((20, 20)))
    cli("score", "f.png", *arguments).refused(*words)


def test_a_metric_that_its_toolkit_calls_wrongly_gets_a_warning(cli, images):
    arguments = "score", "f.png", "a.png", "b.png", "--metrics", "nabf"
    assert "noise ranks best" in cli(*arguments, "--convention", "tang").err
    assert cli(*arguments).err == ""
