import json

import numpy as np
import pytest

import fuselab
from fuselab._filters.border import inside_border
from fuselab.metrics import tbc
from fuselab.metrics._targets import find_target
from simulation.warm_targets import paste_targets

BOXES = [(10, 10, 20, 16), (40, 30, 50, 40)]


@pytest.fixture
def scene():
    """On a background of 50, targets of 100 (60 pixels) and 200 (100 pixels)."""
    image = np.full((60, 80), 50, np.uint8)
    image[10:16, 10:20], image[30:40, 40:50] = 100, 200
    return image


def test_each_target_has_its_score(scene):
    for given in {"boxes": BOXES}, {"mask": scene > 50}:
        targets = fuselab.score_targets(scene, **given)
        assert [target.box for target in targets] == BOXES
        assert [target.scores["tbc"] for target in targets] == pytest.approx([1, 3], abs=1e-4)
        together = fuselab.score(scene, metrics="tbc", **given)["tbc"]
        assert together == pytest.approx((60 * 1 + 100 * 3) / 160, abs=1e-4)


def test_a_ring_leaves_out_its_neighbour(scene):
    scene[10:16, 20:24] = 255
    first, _ = fuselab.score_targets(scene, boxes=[BOXES[0], (20, 10, 24, 16)])
    assert first.scores["tbc"] == pytest.approx(1, abs=1e-4)


def test_cold_targets_should_be_dark(scene):
    assert tbc(255 - scene, 255 - scene, cold=True) == pytest.approx(150 / 205, abs=1e-4)


@pytest.mark.parametrize("coverage", [0.0005, 0.01, 0.15])
def test_the_adaptive_mask_follows_the_targets_size(coverage):
    ramp = np.linspace(20, 90, 640) + np.random.default_rng(0).normal(0, 2, (480, 640))
    ir, truth = paste_targets(ramp.astype(np.uint8), coverage, seed=1)
    for heat, cold in (ir, False), (ir * 0.1 + 273, False), (255 - ir, True):
        mask = find_target(heat, "ir", "auto", cold, None)
        assert (mask & truth).sum() / (mask | truth).sum() > 0.75


def test_unreliable_masks_warn(scene):
    with pytest.warns(fuselab.FuselabWarning, match="ties"):
        tbc(scene, np.minimum(np.arange(80), 60) * np.ones((60, 1)))
    with pytest.warns(fuselab.FuselabWarning, match="thermal contrast"):
        tbc(scene, np.random.default_rng(0).normal(300, 1, scene.shape))


def test_dronevehicles_border(data, cli):
    file = data / "odd-files" / "dronevehicle-00001-with-border.jpg"
    assert inside_border(fuselab.read(file)) == np.s_[100:612, 100:740]
    with pytest.warns(fuselab.FuselabWarning, match="crop_border=True"):
        assert fuselab.score(file, ir=file, metrics="tbc")["tbc"] == pytest.approx(0.546, abs=5e-4)
    outcome = cli("score", file, "--ir", file, "--metrics=tbc", "--crop-border", "--json")
    assert outcome.err == ""
    assert json.loads(outcome.out)["results"][0]["scores"]["tbc"] == pytest.approx(0.28, abs=5e-4)


def test_a_scan_on_black_has_no_frame(data):
    scans = list((data / "medical").glob("*/*/*"))
    assert len(scans) == 30
    for file in scans:
        assert inside_border(fuselab.read(file)) is None


def test_labels_count_from_the_files_corner(scene):
    framed = np.pad(scene, 10, constant_values=255)
    boxes = np.array(BOXES) + 10
    targets = fuselab.score_targets(scene, ir=framed, boxes=boxes, crop_border=True)
    assert [list(target.box) for target in targets] == boxes.tolist()
    assert [target.scores["tbc"] for target in targets] == pytest.approx([1, 3], abs=1e-4)


def test_label_files_on_the_command_line(scene, cli, tmp_path):
    fuselab.write("a.png", scene)
    (tmp_path / "a.txt").write_bytes(b"\r\n3 0.5625 0.583333 0.125 0.166667\r\n")
    outcome = cli("score", "a.png", "--boxes", "a.txt", "--metrics=tbc", "--json")
    (target,) = json.loads(outcome.out)["results"][0]["targets"]
    assert (target["label"], target["box"]) == ("3", list(BOXES[1]))
    assert target["scores"]["tbc"] == pytest.approx(3, abs=1e-4)
    (tmp_path / "a.txt").write_text("")
    outcome = cli("score", "a.png", "--boxes", "a.txt", "--metrics=tbc")
    assert "nan" in outcome.out
    assert "no target" in outcome.err


def test_a_jpeg_mask_is_refused(scene, cli):
    fuselab.write("a.png", scene)
    fuselab.write("mask.jpg", np.uint8(255) * (scene > 50))
    cli("score", "a.png", "--mask", "mask.jpg").refused("mask.jpg", "PNG")
