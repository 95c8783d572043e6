"""Every example in the README, the manual and the commands' help, run on small made-up files."""

import re
import shlex
import shutil
from datetime import datetime, timedelta
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
import typer.main
from PIL import Image

import fuselab
from damaged.thermal import counts_of, flir
from fuselab._cli import COMMANDS, make_app
from fuselab._simulate.night import night_pair
from raw_files import light_of, shoot_dng
from scenes import banded_stack, texture
from videos import save_video

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
STORED = Path(__file__).with_name("stored")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PARSERS = typer.main.get_command(make_app()).commands
# These would never end, or need a cluster or LIVE, so only their arguments are checked.
ONLY_PARSED = re.compile(r"fuselab view|--watch|--scheduler|\$FUSELAB_DATA")


def blocks(language):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [(page, code) for page in PAGES for code in pattern.findall(page.read_text("utf-8"))]


def command_lines():
    lines = [line for _, code in blocks("sh") for line in code.splitlines()]
    lines += [PARSERS[name].help.split("Example: ")[1] for name in COMMANDS]
    commands = (line.split("#")[0].strip() for line in lines if re.match(r"fuselab \w", line))
    return list(dict.fromkeys(commands))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A file or folder for each name that the examples use."""
    folder = tmp_path_factory.mktemp("examples")
    sharp = texture((120, 160))
    near, far = banded_stack(sharp)
    ir, visible = (
        cv2.resize(image, (160, 120), None, 0, 0, cv2.INTER_AREA) for image in night_pair()
    )
    images = [
        (near, "a.png near.png near.jpg {lytro,pairs}/1-A.png shoot/ant/0.png folder/0.png"),
        (far, "b.png far.png far.jpg {lytro,pairs}/1-B.png shoot/ant/1.png folder/1.png"),
        (sharp, "fused.png sharp.png truth.png {out/dsift,their-results,vifb/fused/GFF}/1.png"),
        (sharp, "{my-photos,my-sharp-photos}/1.png"),
        (near, "plate/r01c01f01p01-ch1sk1fk1fl1.tiff scan/B02_1_DAPI_z1.tif"),
        (far, "plate/r01c01f01p02-ch1sk1fk1fl1.tiff scan/B02_1_DAPI_z2.tif"),
        (sharp.T, "{my-photos,my-sharp-photos}/2.png"),
        (ir, "ir.png ir.tif ct.png {ir,vifb/ir}/1.png"),
        (visible, "visible.png visible.jpg mri.png {visible,vifb/vi}/1.png"),
        (cv2.resize(ir, (304, 304)), "{ours,msrs/ir}/00004N.png"),
        (cv2.resize(visible, (304, 304)), "msrs/vi/00004N.png"),
    ]
    images.append((cv2.applyColorMap(ir, cv2.COLORMAP_HOT)[..., ::-1], "pet.png"))
    for image, names in images:
        for name in names.split():
            parents, _, rest = name.lstrip("{").rpartition("}/")
            for parent in parents.split(","):
                fuselab.write(folder / parent / rest, image)
    shutil.copytree(folder / "folder", folder / "demo/frames")
    shutil.copytree(STORED / "inputs/frames", folder / "frames")
    shutil.copy(STORED / "v1/retouch.json", folder / "sharp.retouch.json")
    shutil.copy(STORED / "v1/weights.safetensors", folder / "my.safetensors")
    shutil.copy(STORED / "inputs/boxes.txt", folder / "labels.txt")
    shutil.copy(STORED / "inputs/points.csv", folder)
    rig = (STORED / "v1/rig.json").read_text().replace(": 80", ": 160").replace(": 60", ": 120")
    (folder / "rig.json").write_text(rig)
    (folder / "model.py").write_text("def fuse(ir, visible): return visible")
    (folder / "checks.py").write_text("def loss(fused, ir, visible): return fused.std()")
    for name, image in {"ir.mkv": ir, "ir.mp4": ir, "visible.mp4": visible}.items():
        save_video(folder / name, [image] * 3, codec="libx264")
    cube = np.array([[near, near], [far, far]])
    tifffile.imwrite(folder / "cells.ome.tif", cube, metadata={"axes": "ZCYX"})
    for index, frame in enumerate((near, far)):
        light = light_of(np.dstack([frame] * 3))
        shoot_dng(folder / f"raw/{index}.dng", light)
        for stop, times in enumerate((0.6, 1)):
            fuselab.write(folder / f"brackets/{index}{stop}.png", (times * frame).astype(np.uint8))
    save_burst(folder / "DCIM", [near, far])
    (folder / "FLIR0001.jpg").write_bytes(flir(counts_of(15 + ir / 8), visible))
    (folder / "card").mkdir()
    shutil.copy(folder / "FLIR0001.jpg", folder / "card")

    for letter, image in {"T": ir, "V": visible}.items():
        fuselab.write(folder / f"flight/DJI_0001_{letter}.JPG", image)
    return folder


def save_burst(folder, frames):
    folder.mkdir()
    for index, frame in enumerate(frames):
        exif, taken = Image.Exif(), datetime(2026, 1, 1) + timedelta(seconds=index)
        exif.get_ifd(0x8769)[0x9003] = f"{taken:%Y:%m:%d %H:%M:%S}"
        Image.fromarray(frame).save(folder / f"{index}.jpg", exif=exif)


@pytest.fixture(autouse=True)
def workspace(cli, files, monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    shutil.copytree(files, ".", dirs_exist_ok=True)


def test_the_examples_are_found():
    """The tests below would be skipped, or would run only the help's examples."""
    for language in "sh", "python":
        pages = dict(blocks(language))
        assert ROOT / "README.md" in pages
        assert len(pages) > 5


@pytest.mark.parametrize("line", command_lines())
def test_a_command(cli, line):
    _, name, *arguments = shlex.split(line)
    given = PARSERS[name].make_context(name, list(arguments)).params
    if ONLY_PARSED.search(line):
        return
    outputs = [Path(given[key]) for key in ("output", "save_transform", "report") if given.get(key)]
    for path in filter(Path.exists, outputs):
        (shutil.rmtree if path.is_dir() else Path.unlink)(path)
    outcome = cli(name, *arguments, *["--steps=2"] * (name == "train"))
    assert outcome.code == 0, outcome.err
    assert all(map(Path.exists, outputs)) if outputs else outcome.out


@pytest.mark.parametrize("page", dict(blocks("python")), ids=lambda page: page.name)
def test_the_python_of_a_page(page):
    names = {}  # a reader has only what the page imports
    for code in (code for source, code in blocks("python") if source == page):
        exec(compile(code, str(page), "exec"), names)


def test_the_researchers_guide_can_be_followed_in_one_folder(cli):
    guide = ROOT / "docs/research.md"
    (first,) = (code for page, code in blocks("python") if page == guide)
    exec(first, {})
    table = Path("results/summary.tex").read_bytes()
    for line in re.findall(r"^fuselab (bench .*)", guide.read_text("utf-8"), re.MULTILINE):
        outcome = cli(*shlex.split(line))
        assert outcome.code == 0, outcome.err
    assert Path("results/summary.tex").read_bytes() == table
