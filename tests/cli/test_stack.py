from pathlib import Path

import numpy as np
import pytest
import tifffile

import fuselab
from scenes import banded_stack, texture


@pytest.fixture
def frames(cli):
    images = banded_stack(texture((64, 96, 3)))
    for name, image in zip(("in/2.png", "in/10.png"), images, strict=True):
        fuselab.write(name, image)
    return images


def test_options_reach_the_method(cli, frames):
    settings = ["--set", "sigma_xy=4", "--set", "block_motion=false", "--set", "measure=laplacian"]
    outcome = cli("stack", "in", "-o", "out.png", "--method=bs-qebif", "--align=none", *settings)
    assert (outcome.code, outcome.out, outcome.complaints) == (0, "", [])
    options = {"sigma_xy": 4, "block_motion": False, "measure": "laplacian"}
    expected = fuselab.fuse_stack(frames, method="bs-qebif", align="none", **options).image
    np.testing.assert_array_equal(fuselab.read("out.png"), expected)


def test_steps_are_saved_in_natural_frame_order(cli, frames):
    cli("stack", "in", "-o", "out.png", "--method=bs-qebif", "--align=none", "--save-steps=steps")
    stages = ("1-score", "2-pre-estimate", "4-smoothed", "5-weights")
    names = {f"{stage}-{index}" for stage in stages for index in (0, 1)} | {"3-confidence"}
    assert {path.stem for path in Path("steps").iterdir()} == names
    weights = fuselab.read("steps/5-weights-0.png")
    assert (np.median(weights[:, :20]), np.median(weights[:, -20:])) == (255, 0)


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "bmp"])
@pytest.mark.parametrize("kept", [0, 0.002, 0.02, 0.6])
def test_a_cut_off_file_is_named(cli, frames, suffix, kept):
    bad = Path(f"bad.{suffix}")
    fuselab.write(bad, frames[0])
    bad.write_bytes(bad.read_bytes()[: int(kept * bad.stat().st_size)])
    cli("stack", "in/2.png", bad, "-o", "out.png").refused(bad)
    assert sorted(Path().iterdir()) == [bad, Path("in")]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["in/2.png", "missing.png"], ["missing.png", "No such file"]),
        (["in/2.png", "text.png"], ["text.png", "not an image"]),
        (["in/2.png", "small.png"], ["small.png", "20x20", "96x64"]),
        (["small.png", "small.png", "--method", "bs-qebif"], ["small.png", "patch"]),
        (["nan.tif", "nan.tif"], ["nan.tif", "NaN"]),
        (["in/2.png"], ["2.png", "two or more"]),
        (["in", "--method", "finest"], ["'finest'", "bs-qebif"]),
        (["in", "--align", "magic"], ["'magic'", "none"]),
        (["in", "--set", "progress=1"], ["no option 'progress'"]),
        (["in", "--set", "solver"], ["name=value"]),
        (["in", "--method", "bs-qebif", "--weights", "text.png"], ["text.png", "weights"]),
    ],
)
def test_bad_input_gets_one_line(cli, frames, arguments, words):
    Path("text.png").write_text("hello")
    fuselab.write("small.png", texture((20, 20, 3)))
    tifffile.imwrite("nan.tif", np.full((40, 40), np.nan, np.float32))
    cli("stack", *arguments, "-o", "out.png").refused(*words)
    assert not Path("out.png").exists()


def test_existing_files_are_safe(cli, frames):
    Path("out.png").write_text("precious")
    cli("stack", "in", "-o", "out.png").refused("out.png", "--overwrite")
    assert Path("out.png").read_text() == "precious"
    cli("stack", "in/2.png", "in/10.png", "-o", "in/2.png", "--overwrite").refused("an input")
    assert cli("stack", "in", "-o", "out.png", "--overwrite").code == 0
    assert fuselab.read("out.png").ndim == 3
