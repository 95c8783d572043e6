import subprocess
import sys
from pathlib import Path

import pytest
from skimage.data import stereo_motorcycle

import fuselab
from scenes import psnr

pytestmark = pytest.mark.slow


def test_demo_sharpens_its_stack_and_shows_its_people(cli):
    assert {"qg", "tbc", "simulated"} <= set(cli("demo").out.split())
    truth = stereo_motorcycle()[0]
    best_frame = max(psnr(fuselab.read(path), truth) for path in Path("demo/frames").iterdir())
    assert psnr(fuselab.read("demo/fused.png"), truth) > best_frame + 3
    assert fuselab.read("demo/before-and-after.png").shape[1] > 2 * truth.shape[1]
    warm = fuselab.read("demo/night/simulated-ir.png") > 160
    visible, fused = (fuselab.read(f"demo/night/{n}.png") for n in ("simulated-visible", "fused"))
    assert fused[warm].mean() > visible[warm].mean() + 80
    cli("demo").refused("--overwrite")


def test_list_names_methods_options_metrics_and_conventions(cli):
    words = set(cli("list").out.split())
    assert {"bs-qebif", "sigma_xy=8", "salient", "max", "tbc", "qabf", "paper"} <= words


def test_fusing_needs_no_torch():
    program = """
import sys, numpy, fuselab._cli
fuselab.fuse_stack(numpy.random.rand(2, 40, 40), method="bs-qebif", align="none")
assert "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
