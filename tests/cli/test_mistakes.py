"""Slips that a new user makes, and what they are told."""

import numpy as np
import pytest

import fuselab
from scenes import texture

PICTURE = texture((48, 64))


def stack_named(cli, names):
    for name in names:
        fuselab.write(f"frames/{name}", PICTURE)
    return cli("stack", "frames", "-o", "out.tif", "--align=none")


@pytest.mark.parametrize("pattern", ["s-z0{z}-ch0{c}.tif", "s_t1Z{z}c{c}.tif", "C={c} Z={z}.tif"])
def test_a_file_for_each_slice_and_channel(cli, pattern):
    names = [pattern.format(z=z, c=c) for z in range(3) for c in range(2)]
    assert stack_named(cli, names).code == 0
    assert fuselab.read("out.tif").shape == (2, *PICTURE.shape)


@pytest.mark.parametrize("pattern", ["s_z0{}_ch00.tif", "Z6_123{}.tif", "quartz1_{}.tif"])
def test_names_that_only_look_like_that(cli, pattern):
    outcome = stack_named(cli, map(pattern.format, range(4)))
    assert (outcome.code, outcome.complaints) == (0, [])


def test_a_folder_of_stacks(cli):
    assert "use --batch" in stack_named(cli, ["ant/0.png", "bee/0.png"]).err


def test_a_cropped_result():
    with pytest.raises(fuselab.FuselabError, match="crop=False"):
        fuselab.score(PICTURE[2:], [PICTURE, PICTURE])


@pytest.mark.parametrize("blue", [0.9, 0.2], ids=["muted", "vivid"])
def test_swapped_infrared_and_visible(blue):
    photo = np.dstack([PICTURE, PICTURE, (blue * PICTURE).astype(np.uint8)])
    with pytest.warns(fuselab.FuselabWarning, match="give the infrared (image|one) first"):
        fuselab.fuse_thermal(photo, PICTURE, align="none")


@pytest.fixture
def saturated(cli):
    """Pairs whose hottest pixels tie, which TBC warns of."""
    ir = np.tile(np.arange(64, dtype=np.uint8), (48, 1))
    ir[5:40, 5:30] = 255
    fuselab.write("pairs/ir/1.png", ir)
    for folder in ("pairs/vi", "results"):
        fuselab.write(f"{folder}/1.png", PICTURE)


def test_each_command_advises_only_the_flags_that_it_has(cli, saturated, monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    score = cli("score", "results/1.png", "--ir=pairs/ir/1.png", "--metrics=tbc").err
    validate = cli("validate", "pairs", "-o", "a", "--metrics=tbc", "--no-sweep").err
    bench = cli("bench", "pairs", "-o", "b", "--metrics=tbc", "--fused=results").err
    assert "of the image; use --percentile auto, or give the targets as --mask or --boxes" in score
    assert "of the image; use --percentile auto\n" in validate
    assert "of the image\n" in bench


@pytest.mark.parametrize("command", ["bench", "validate"])
def test_tbc_over_a_dataset_of_stacks(cli, command):
    for name in ("a-A", "a-B"):
        fuselab.write(f"stacks/{name}.png", PICTURE)
    cli(command, "stacks", "-o", "out", "--metrics=tbc").refused("a dataset of infrared")


def test_validate_words_a_scene_s_problem_with_its_own_flags(cli):
    for name in ("a-A", "a-B", "a-gt", "b-A", "b-B", "c-B", "c-gt"):
        fuselab.write(f"stacks/{name}.png", PICTURE)
    fuselab.write("stacks/c-A.tif", PICTURE.astype(np.float32) * 30)
    said = cli("validate", "stacks", "-o", "out", "--metrics=en", "--no-sweep").err
    assert "b has no truth, as other scenes do; add it\n" in said
    assert "give --data-range" in said
