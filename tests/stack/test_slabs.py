"""Slabs, and what a retoucher or a stranger gets of a stack."""

from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

import fuselab
from fuselab._stack.slabs import slab_runs
from scenes import texture

SHARP = texture((96, 160, 3))


def slope(count=10):
    """Each frame is sharp in a strip of its own."""
    blurred = [SHARP, *(cv2.GaussianBlur(SHARP, (0, 0), 0.9 * n) for n in range(1, count))]
    strips, noise = np.arange(160) * count // 160, np.random.default_rng(0)
    frames = [np.choose(abs(strips - z)[None, :, None], blurred) for z in range(count)]
    return [np.rint(noise.normal(frame, 1.5)).clip(0, 255).astype(np.uint8) for frame in frames]


@pytest.fixture
def frames(cli):
    for index, frame in enumerate(slope()):
        fuselab.write(f"frames/{index}.png", frame)


@given(st.integers(2, 300), st.integers(2, 40))
def test_runs_overlap_and_cover_every_frame(count, length):
    runs = slab_runs(count, length)
    assert (runs[0][0], runs[-1][-1]) == (0, count - 1)
    assert {len(run) for run in runs} == {min(length, count)}
    assert all(first[0] < second[0] <= first[-1] for first, second in pairwise(runs))


@pytest.mark.parametrize("length", [3, 5, 20])
def test_slabs_are_nearly_as_good_as_the_plain_result(length):
    plain, slabbed = (fuselab.fuse_stack(slope(), slabs=n, crop=False) for n in (None, length))
    assert cv2.PSNR(slabbed.image, SHARP) > cv2.PSNR(plain.image, SHARP) - 1
    assert slabbed.depth[48, 8::16] == pytest.approx(range(10), abs=0.4)


def test_saved_slabs_are_sharp_where_their_frames_are(cli, frames):
    command = "stack", "frames", "-o", "a.tif", "--no-crop", "--save-slabs", "slabs"
    cli(*command).refused("no slabs to save", "--slabs")
    assert "stacked in 2 slabs" in cli(*command, "--slabs", "6").err
    first, second = sorted(Path("slabs").iterdir())
    assert (first.name, second.name) == ("slab-0000-0005.tif", "slab-0004-0009.tif")
    errors = np.abs(fuselab.read(first) / 257 - SHARP).mean(axis=(0, 2))
    assert errors[:90].mean() < 3 < errors[130:].mean() / 3


@pytest.mark.parametrize(("length", "count"), [("6", 2), ("10", 10)])
def test_the_layers_are_the_frames_if_one_slab_holds_them_all(cli, frames, length, count):
    psd_tools = pytest.importorskip("psd_tools")
    cli("stack", "frames", "-o", "a.tif", "--layers", "a.psd", "--slabs", length)
    assert len(psd_tools.PSDImage.open("a.psd")) == count + 1


@pytest.mark.parametrize("output", ["a.jpg", "a.png", "a.tif"])
def test_stripping_leaves_only_the_colour_profile(cli, exiftool, output):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    Path("frames").mkdir()
    for index, frame in enumerate(slope(2)):
        Image.fromarray(frame).save(f"frames/{index}.jpg", icc_profile=profile)
    secrets = "-SerialNumber=SECRET", "-XMP:Creator=SECRET", "-IPTC:City=SECRET", "-GPSLatitude*=4"
    exiftool("frames", *secrets)
    cli("stack", "frames", "-o", f"whole-{output}")
    assert b"SECRET" in Path(f"whole-{output}").read_bytes()
    cli("stack", "frames", "-o", output, "--strip-metadata", "--save-aligned", "aligned")
    for path in Path(output), *Path("aligned").iterdir():
        assert b"SECRET" not in path.read_bytes()
        assert not any("GPS" in name for name in exiftool(path))
        with Image.open(path) as image:
            assert image.info["icc_profile"] == profile
