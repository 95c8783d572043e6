"""``--dry-run`` and ``--subject``."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

import fuselab
from scenes import texture
from stacks import SIZE, moved, shake, shoot, slope


@pytest.fixture
def frames(cli):
    Path("frames").mkdir()
    shots = shoot(map(moved, slope()[0][2:6], shake("translation", 4, 2)))
    for index, frame in enumerate([*shots, texture((*SIZE, 3))]):
        fuselab.write(f"frames/{index}.png", frame)


@pytest.mark.parametrize("more", [(), ("-o", "out.tif", "--save-aligned", "aligned")])
def test_a_dry_run_prints_the_plan_and_writes_nothing(cli, frames, more):
    outcome = cli("stack", "frames", "--dry-run", *more)
    lines = outcome.out.splitlines()
    assert outcome.code == 0
    assert lines[0] == "subject: photo (the frames are in colour)"
    assert lines[1].startswith("reference: 2.png (")
    assert lines[2].startswith("alignment: aligned (translation) (")
    assert lines[-1] == "left out: 4.png (does not match its neighbours)"
    assert [path.name for path in Path().iterdir()] == ["frames"]


def test_a_dry_batch_names_each_stack_and_makes_no_folder(cli, frames):
    outcome = cli("stack", ".", "--batch", "--dry-run", "-o", "results", "--subject", "specimen")
    assert outcome.out.splitlines()[0] == "frames: subject: specimen (as asked)"
    assert not Path("results").exists()


def test_each_time_point_has_its_plan(cli):
    volume = np.array([[texture()] * 3] * 2)
    tifffile.imwrite("a.tif", volume, imagej=True, metadata={"axes": "TZYX"})
    lines = cli("stack", "a.tif", "--dry-run").out.splitlines()
    assert [line.split(" (")[0] for line in lines if "subject" in line] == [
        f"time point {time}, subject: specimen" for time in (0, 1)
    ]


def test_a_real_run_needs_an_output_and_a_known_subject(cli, frames):
    assert "--output" in cli("stack", "frames").err
    cli("stack", "frames", "-o", "a.png", "--subject", "cat").refused("cat", "specimen")
