import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fuselab
from scenes import texture

pytestmark = pytest.mark.usefixtures("one_process")


def brightness(fused, *sources):
    return fused.mean()


def bench(own, **options):
    options = {"metrics": [], "own_metrics": {"level": brightness}} | options
    return fuselab.bench("data", "out", own_methods=own, **options)


def test_a_function_scores_as_its_saved_results_do(pairs):
    pairs(2)
    table = bench({"first": lambda a, b: a}, fused={"saved": "good"}, methods="ave", metrics="qg")
    assert table.means["first"] == table.means["saved"] != table.means["ave"]
    sources = ["data/s1-A.png", "data/s1-B.png"]
    (row,) = (row for row in table.rows if (row["method"], row["scene"]) == ("first", "s1"))
    assert row["qg"] == fuselab.score("good/s1.png", sources, metrics="qg")["qg"]
    assert "mean rank" in repr(table)


@pytest.mark.filterwarnings("ignore:the method ours. its result is all")
def test_a_changed_function_is_never_answered_from_an_earlier_run(pairs, stored):
    pairs(1)
    state = {}
    method = {"ours": lambda a, b: np.full_like(a, state["level"])}
    metric = {"mine": lambda fused, *_: state["gain"] * fused.mean()}
    for level, gain in (10, 1), (20, 1), (20, 3):
        state.update(level=level, gain=gain)
        bench(method, metrics="rmse", own_metrics=metric)
        scores = stored()["results"][0]["scores"]
        assert scores["mine"] == level * gain
        sources, flat = ["data/s0-A.png", "data/s0-B.png"], np.full((48, 64), level, np.uint8)
        assert scores["rmse"] == fuselab.score(flat, sources, metrics="rmse")["rmse"]
    state.clear()
    with pytest.warns(fuselab.FuselabWarning, match="raised KeyError"):
        assert bench(method).means == {}
    assert not Path("out/fused/ours/s0.tif").exists()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (lambda a: 1 / 0, r"ZeroDivisionError.*test_own_functions.py, line"),
        (lambda a: sys.exit(3), "SystemExit"),
        (lambda a: None, "returned NoneType"),
        (lambda a: a[1:], "64x47"),
        (lambda a: a * math.nan, "NaN"),
    ],
)
def test_a_method_that_fails_costs_one_row(pairs, fault, words):
    pairs(3)
    calls = iter([np.copy, fault, np.copy])
    with pytest.warns(fuselab.FuselabWarning, match=words):
        table = bench({"ours": lambda a, b: next(calls)(a)}, fused="good")
    assert [(row["method"], row["scene"]) for row in table.rows if row["error"]] == [("ours", "s1")]
    assert table.means["ours"] == table.means["good"]


def test_a_metric_that_fails_costs_one_score(pairs):
    pairs(2)
    values = iter([1.0, "many"])
    with pytest.warns(fuselab.FuselabWarning, match="the metric mine raised ValueError"):
        table = bench(
            {"a": np.maximum}, metrics="sd", own_metrics={"mine": lambda *_: next(values)}
        )
    assert table.means["a"]["mine"] == 1
    assert [row["sd"] > 0 for row in table.rows] == [True, True]


@pytest.mark.filterwarnings("ignore:the method tanh. its result is black")
def test_results_on_either_scale_are_the_same_picture(pairs):
    pairs(1)
    scales = {"byte": lambda a, b: a, "unit": lambda a, b: a / 255, "../float": lambda a, b: a / 1}
    means = bench(scales | {"int": lambda a, b: a.astype(int)}).means
    assert {row["level"] for row in means.values()} == {fuselab.read("good/s0.png").mean()}
    assert len(list(Path("out/fused").iterdir())) == 4
    with pytest.warns(fuselab.FuselabWarning, match="below black"):
        bench({"tanh": lambda a, b: a / 127.5 - 1})


def test_functions_get_the_infrared_first_and_their_own_copies(cli):
    ir, visible = texture((32, 40), 1), np.dstack([texture((32, 40), seed) for seed in (2, 3, 4)])
    fuselab.write("data/ir/1.png", ir)
    fuselab.write("data/vi/1.png", visible)
    seen = []

    def spoil(*images):
        seen.append([image.copy() for image in images])
        images[-1][:] = 0
        return 0

    bench({"ours": lambda ir, visible: ir}, own_metrics={"a": spoil, "b": spoil}, margin=2)
    for given, image in zip(seen[1], (ir, ir, visible), strict=True):
        np.testing.assert_array_equal(given, image[2:-2, 2:-2])


@pytest.mark.slow
def test_a_module_runs_in_evaluation_mode_and_is_left_as_it_was(pairs):
    import torch

    class First(torch.nn.Sequential):
        def forward(self, a, b):
            assert (a.shape, a.dtype) == ((1, 1, 48, 64), torch.float64)
            return super().forward(a)

    pairs(1)
    model = First(torch.nn.Dropout(0.5), torch.nn.BatchNorm2d(1, eps=1e-12).eval()).double()
    bench({"net": model})
    np.testing.assert_array_equal(fuselab.read("out/fused/net/s0.tif"), fuselab.read("good/s0.png"))
    assert [part.training for part in model.modules()] == [True, True, False]


@pytest.mark.slow
def test_a_plain_script_needs_no_main_guard_and_no_torch(pairs, monkeypatch):
    pairs(2)
    monkeypatch.setenv("FUSELAB_THREADS", "2")
    Path("script.py").write_text(
        "import sys, fuselab\nprint('once')\n"
        "own = {'a': lambda a, b: a}\n"
        "fuselab.bench('data', 'out', methods='ave', own_methods=own, metrics='sd')\n"
        "assert 'torch' not in sys.modules"
    )
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "once\n"


def test_the_command_line_imports_functions(cli, pairs, stored, monkeypatch):
    pairs(2)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_fusion.py").write_text("def first(a, b): return a\ndef Peak(f, *_): return f.max()")
    command = ["bench", "data", "-o", "out", "--metrics=my_fusion:Peak", "--lower-is-better=Peak"]
    assert cli(*command, "--methods=my_fusion:first,Least=numpy:minimum").code == 0
    ranks = {row["method"]: row["scores"]["Peak"]["rank"] for row in stored()["summary"]}
    assert ranks == {"first": 2, "Least": 1}
    cli(*command, "--methods=my_fusion:second").refused("my_fusion:second", "cannot be imported")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"methods": "ave", "own_methods": {"AVE": np.maximum}}, "two methods"),
        ({"own_metrics": {"qg": brightness}}, "another column's name"),
        ({"own_methods": {"a": 3}}, "give a function"),
        ({"own_methods": np.maximum}, "need names"),
        ({"methods": [np.maximum]}, "own_methods"),
        ({"lower_is_better": "qg"}, "not one of your own"),
        ({"figure": "s9"}, "names no scene"),
        ({"figure": "s0:60,0,5,5"}, "not inside 64x48"),
        ({"figure": "s0:1,2"}, "X,Y,W,H"),
        ({"inset": "middle"}, "top-left"),
        ({"decimals": -1}, "decimals"),
        ({"methods_as": "x"}, "columns"),
        ({"luminance": True}, "only your own"),
        ({"label": r"a}\input{b"}, "LaTeX label"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(pairs, options, words):
    pairs(1)
    with pytest.raises(fuselab.FuselabError, match=words):
        fuselab.bench("data", "out", **options)
    assert not Path("out").exists()


@pytest.mark.slow
def test_refocus_is_scored_when_named(cli, pairs, stored):
    pairs(1)
    assert cli("bench", "data", "-o", "out", "--metrics=refocus", "--fused", "good").code == 0
    alone = fuselab.score("good/s0.png", ["data/s0-A.png", "data/s0-B.png"], metrics="refocus")
    assert stored()["results"][0]["scores"] == alone


def test_the_luminance_of_a_stack_gets_the_colour_of_its_more_colourful_source(cli):
    gray = 64 + texture((32, 40)) // 2
    tinted = np.dstack([gray + 30, gray, gray - 20]).astype(np.uint16) * 257
    fuselab.write("data/x-A.png", np.dstack([gray[::-1]] * 3).astype(np.uint16) * 257)
    fuselab.write("data/x-B.png", tinted)
    bench({"second": lambda a, b: b.reshape(32, 40)}, luminance=True)
    np.testing.assert_allclose(fuselab.read("out/fused/second/x.tif"), tinted, atol=20)


def test_a_warm_target_on_a_black_night_keeps_its_scale(cli):
    fuselab.write("data/ir/1.png", np.full((8, 8), 200, np.uint8))
    fuselab.write("data/vi/1.png", np.full((8, 8), 3, np.uint8))
    assert bench({"ours": lambda ir, visible: ir / 255}).means["ours"]["level"] == 200
