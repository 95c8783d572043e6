"""Sound files with odd names, and one infrared picture as different cameras save it."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile

import fuselab
from fuselab._stack.qnn_weights import SHIPPED
from scenes import banded_stack, texture
from videos import save_video

NAMES = ["größe 图 [1] 100%d #&@", "e\u0301 'a'.b"]
if sys.platform == "linux":
    NAMES += [os.fsdecode(b"caf\xe9"), "file:a"]


@pytest.mark.parametrize("name", NAMES)
def test_every_reader_and_writer_takes_any_name(cli, name):
    frames, folder = banded_stack(texture((48, 64))), Path(name)
    folder.mkdir()
    save_video(Path("a.mkv"), frames).rename(video := folder / f"{name}.mkv")
    shutil.copy(SHIPPED, weights := folder / f"{name}.safetensors")
    shutil.copy(Path(__file__).parents[1] / "io/files/turned.heic", folder / f"{name}.heic")
    assert fuselab.read(folder / f"{name}.heic").shape == (96, 64, 3)
    for suffix in "png", "jpg", "bmp", "tif", "ome.tif":
        image = folder / f"{name}.{suffix}"
        assert cli("stack", video, "-o", image, "--align=none").code == 0
        assert fuselab.read(image).shape == frames[0].shape
    assert cli("thermal", video, video, "-o", folder / f"{name}.mp4").code == 0
    assert cli("stack", video, "-o", "a.png", "--method=qebif", "--weights", weights).code == 0


def test_a_raw_file_with_a_foreign_name(data, tmp_path):
    (source,) = (data / "odd-files").glob("*.KDC")
    assert fuselab.read(shutil.copy(source, tmp_path / f"{NAMES[0]}.kdc")).shape == (512, 768, 3)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems' names are always text")
def test_a_name_that_rawpy_cannot_take_is_not_called_damage(tmp_path):
    (path := tmp_path / os.fsdecode(b"caf\xe9.dng")).write_bytes(b"II*")
    with pytest.raises(fuselab.FuselabError, match="rename it"):
        fuselab.read(path)


def counts(ir):
    return 7000 + 4 * ir.astype(np.uint16)


@pytest.mark.parametrize(
    ("clean", "odd"),
    [
        (counts, lambda ir: (ir.astype(np.int16) - 100) * 10),
        (counts, lambda ir: 273.15 + ir / np.float32(8)),
        (counts, lambda ir: ir / 4 - 20),
        (counts, lambda ir: np.dstack([counts(ir)] * 3)),
        (np.copy, lambda ir: np.dstack([ir] * 3)),
        (np.copy, lambda ir: np.dstack([257 * ir.astype(np.uint16)] * 3)),
    ],
    ids=["signed", "kelvin", "celsius", "counts as RGB", "RGB", "16-bit RGB"],
)
def test_infrared_fuses_alike_however_it_is_saved(cli, night, clean, odd):
    ir, visible = (image[::2, ::2] for image in night)
    fuselab.write("visible.png", visible)
    for name, pixels in {"clean": clean(ir), "odd": odd(ir)}.items():
        tifffile.imwrite(f"{name}.tif", pixels)
        outcome = cli("thermal", f"{name}.tif", "visible.png", "-o", f"{name}.png")
        assert (outcome.code, outcome.err) == (0, "")
    np.testing.assert_allclose(fuselab.read("odd.png"), fuselab.read("clean.png"), atol=1)
