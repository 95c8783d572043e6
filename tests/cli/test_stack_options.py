import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import fuselab
from scenes import banded_stack, psnr, texture

SHARP = texture((96, 192))
FRAMES = banded_stack(SHARP, 3)
CENTRES = [32, 96, 160]
PLAIN = ("--align=none", "--no-match-exposure")


@pytest.fixture(autouse=True)
def _frames(cli):
    for index, frame in enumerate(FRAMES):
        fuselab.write(f"in/{index}.png", frame)


def test_flags_reach_the_library(cli):
    flags = ["--sharpness=0.2", "--near=last", "--prefer-near", "--reference=0", "--no-crop"]
    assert cli("stack", "in", "-o", "out.png", "--align=translation", *flags).code == 0
    options = {"sharpness": 0.2, "near": "last", "prefer_near": True}
    expected = fuselab.fuse_stack(FRAMES, align="translation", reference=0, crop=False, **options)
    np.testing.assert_array_equal(fuselab.read("out.png"), expected.image)


@pytest.mark.parametrize(
    ("flags", "used"), [("--first=1", [1, 2]), ("--last=1", [0, 1]), ("--step=2", [0, 2])]
)
def test_frame_range(cli, flags, used):
    cli("stack", "in", "-o", "out.png", flags, "--save-aligned=aligned", *PLAIN)
    saved = [fuselab.read(path) for path in sorted(Path("aligned").iterdir())]
    np.testing.assert_array_equal(saved, [FRAMES[index] for index in used])


@pytest.mark.parametrize(("suffix", "a_frame", "sure"), [("png", 32767.5, 65535), ("tif", 1, 1)])
def test_depth_and_confidence_scales(cli, suffix, a_frame, sure):
    cli("stack", "in", "-o", "out.png", f"--depth=d.{suffix}", f"--confidence=c.{suffix}", *PLAIN)
    depth, confidence = fuselab.read(f"d.{suffix}"), fuselab.read(f"c.{suffix}")
    assert depth.dtype == confidence.dtype == (np.uint16 if suffix == "png" else np.float32)
    assert np.median(depth[:, CENTRES], axis=0) / a_frame == pytest.approx([0, 1, 2], abs=0.2)
    assert 0.2 < np.median(confidence) / sure <= 1


@pytest.mark.parametrize(
    ("bits", "dtype", "white"), [(8, np.uint8, 255), (16, np.uint16, 65535), (32, np.float32, 1)]
)
@pytest.mark.parametrize("source", ["in", "deep"])
def test_bit_depth(cli, source, bits, dtype, white):
    for index, frame in enumerate(FRAMES):
        fuselab.write(f"deep/{index}.png", frame * np.uint16(257))
    cli("stack", source, "-o", "out.tif", f"--bit-depth={bits}", *PLAIN)
    image = tifffile.imread("out.tif")
    assert image.dtype == dtype
    assert psnr(image * (255 / white), SHARP) > 27


@pytest.mark.parametrize("dtype", [np.uint16, np.int32, np.float32])
def test_a_shallow_format_respects_the_data_range(cli, dtype):
    for index, frame in enumerate(FRAMES):
        fuselab.write(f"deep/{index}.tif", frame.astype(dtype) * 16)
    outcome = cli("stack", "deep", "-o", "out.bmp", "--data-range=4080", *PLAIN)
    assert "BMP cannot hold" in outcome.err
    assert psnr(fuselab.read("out.bmp"), SHARP) > 27


def test_jpeg_quality(cli):
    cli("stack", "in", "-o", "out.jpg", "--quality=50", *PLAIN)
    with Image.open("out.jpg") as image:
        assert image.quantization[0][:3] == [16, 11, 10]  # the JPEG standard's own table


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--depth=d.jpg"], ["d.jpg", "16 bits"]),
        (["--depth=out.png"], ["out.png", "two outputs"]),
        (["--save-aligned=out.png"], ["out.png", "two outputs"]),
        (["--confidence=taken/aligned-0001.tif"], ["aligned-0001.tif", "--overwrite"]),
        (["--save-aligned=taken"], ["aligned-0001.tif", "--overwrite"]),
        (["--save-steps=in/0.png"], ["0.png", "folder"]),
        (["--bit-depth=32"], ["out.png", "32 bits"]),
        (["--bit-depth=12"], ["8, 16 or 32"]),
        (["--quality=0"], ["1 to 100"]),
        (["--step=0"], ["--step"]),
        (["--first=2"], ["leaves 1 of 3"]),
        (["--reference=3"], ["no frame 3"]),
        (["--guide-channel=1"], ["no channel 1"]),
        (["--gap=5"], ["--batch"]),
        (["--sharpness=2"], ["sharpness"]),
    ],
)
def test_refusals_come_before_the_slow_work(cli, monkeypatch, arguments, words):
    fuselab.write("taken/aligned-0001.tif", SHARP)
    monkeypatch.delattr("fuselab._jobs.stack_files.Run")
    cli("stack", "in", "-o", "out.png", *arguments).refused(*words)


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_signal_while_writing_leaves_nothing(number):
    script = f"""
import signal, tifffile
from fuselab._cli import main
def interrupted(path, *_, **__):
    path.write_bytes(b"half")
    signal.raise_signal({int(number)})
tifffile.imwrite = interrupted
signal.signal(signal.SIGINT, signal.default_int_handler)
main(["stack", "in", "-o", "out.tif", "--align=none"])
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (
        128 + number,
        "stopped; no unfinished file was kept\n",
    )
    assert list(Path().iterdir()) == [Path("in")]
