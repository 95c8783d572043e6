"""The same idea has the same flag, and works the same way, in every command."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import typer.main

import fuselab
from fuselab._cli import make_app
from scenes import texture

PICTURE = texture((48, 64))
METRICS = """
def dark(fused, *sources): return -fused.mean()
def light(fused, *sources): return fused.mean()
def broken(fused, *sources): return 1 / 0
"""


@pytest.fixture(autouse=True)
def files(cli, monkeypatch):
    ir = np.tile(np.arange(64, dtype=np.uint8), (48, 1))
    ir[5:40, 5:30] = 200
    ir[10:20, 10:20] = 205
    fuselab.write("pairs/ir/1.png", ir)
    for name in ("pairs/vi/1", "stacks/1-A", "stacks/1-B"):
        fuselab.write(f"{name}.png", PICTURE)
    Path("agreed.py").write_text(METRICS)
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("agreed", None)


def test_view_takes_the_flags_of_stack_that_shape_the_image():
    commands = typer.main.get_command(make_app()).commands
    stack, view = ({p.opts[0]: p.help for p in commands[name].params} for name in ("stack", "view"))
    for flag in ("--sharpness", "--near", "--prefer-near", "--refine", "--weights", "--dust"):
        assert view[flag] == stack[flag]


@pytest.mark.parametrize(
    "arguments",
    [
        "stack stacks -o out.png --align none --method AVE",
        "thermal pairs/ir/1.png pairs/vi/1.png -o out.png --method AVE",
        "bench stacks -o out --metrics en --methods LAP --set LAP.levels=2",
    ],
)
def test_a_method_may_be_named_in_capitals(cli, arguments):
    assert cli(*arguments.split()).code == 0


def test_bench_aligns_as_stack_and_thermal_do(cli):
    flags = "-o", "out", "--methods=ave", "--metrics=en", "--align=local"
    cli("bench", "pairs", *flags).refused("unknown alignment")
    assert cli("bench", "stacks", *flags).code == 0


def test_lower_is_better_takes_commas(cli):
    flags = "--methods=ave", "--metrics=agreed:dark,agreed:light", "--lower-is-better=dark,light"
    assert cli("bench", "stacks", "-o", "out", *flags).code == 0
    assert "dark ↓ | light ↓" in Path("out/summary.md").read_text("utf-8").replace("†", "")


def test_validate_finds_the_target_by_itself_as_score_does(cli):
    flags = "-o", "out", "--metrics=tbc", "--no-sweep", "--percentile=auto"
    assert cli("validate", "pairs", *flags).code == 0
    document = json.loads(Path("out/validation.json").read_text())
    ir = fuselab.read("pairs/ir/1.png")
    ideal = np.where(ir >= 200, ir, PICTURE)
    expected = fuselab.score(ideal, ir=ir, metrics="tbc", percentile="auto")
    assert (document["parameters"]["percentile"], document["results"][0]["scores"]) == (
        "auto",
        expected,
    )


@pytest.mark.parametrize("dataset", ["pairs", "stacks"])
def test_validate_takes_the_user_s_metrics_as_bench_does(cli, dataset):
    assert cli("validate", dataset, "-o", "a", "--metrics=mine=agreed:dark", "--no-sweep").code == 0
    assert json.loads(Path("a/validation.json").read_text())["rates"]["noisy"].keys() == {"mine"}
    broken = cli("validate", dataset, "-o", "b", "--metrics=agreed:broken")
    broken.refused("the metric broken raised ZeroDivisionError", "agreed.py, line 4")
