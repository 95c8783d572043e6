from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import fuselab
from scenes import banded_stack, psnr, texture

SCENES = {name: texture((64, 96), seed) for seed, name in enumerate(["ant", "bee 2.1", "fly"])}


def batch(cli, *arguments, output="out"):
    return cli("stack", "--batch", "in", "-o", output, "--align=none", *arguments)


@pytest.fixture
def folders(cli):
    for name, sharp in SCENES.items():
        for index, frame in enumerate(banded_stack(sharp)):
            fuselab.write(f"in/{name}/{index}.png", frame)


def shoot(path, frame, clock):
    exif = Image.Exif()
    exif[34665] = {36867: f"2024:05:01 {clock}"}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(frame).save(path, exif=exif, quality=98)


def results(folder="out"):
    return sorted(path.name for path in Path(folder).glob("[!.]*") if path.suffix != ".csv")


def test_a_failure_is_named_and_the_rest_finish(cli, folders):
    good = Path("in/bee 2.1/1.png").read_bytes()
    Path("in/bee 2.1/1.png").write_bytes(good[:200])
    outcome = batch(cli)
    assert (outcome.code, outcome.out, results()) == (1, "", ["ant.tif", "fly.tif"])
    assert "1.png: damaged" in outcome.err
    assert "1 failed: bee 2.1" in outcome.err
    Path("in/bee 2.1/1.png").write_bytes(good)
    again = batch(cli)
    assert (again.code, again.err.splitlines()[-1]) == (0, "1 stacked, 2 already finished")
    for name, sharp in SCENES.items():
        assert psnr(fuselab.read(f"out/{name}.tif"), sharp) > 27


@pytest.mark.parametrize("output", ["out", "in", "in/out"])
def test_a_rerun_redoes_what_changed(cli, folders, output):
    def summary(*arguments):
        return batch(cli, *arguments, output=output).err.splitlines()[-1]

    assert summary() == "3 stacked, 0 already finished"
    assert summary() == "0 stacked, 3 already finished"
    fuselab.write("in/ant/2.png", SCENES["ant"])
    Path(output, "fly.tif").unlink()
    assert summary() == "2 stacked, 1 already finished"
    assert summary("--bit-depth=16") == "3 stacked, 0 already finished"
    assert summary("--bit-depth=16", "--overwrite") == "3 stacked, 0 already finished"


def test_a_retouched_result_is_safe(cli, folders):
    batch(cli)
    Path("out/ant.tif").write_bytes(b"retouched")
    assert batch(cli).code == 0
    for _ in range(2):
        assert "1 failed: ant" in batch(cli, "--bit-depth=16").err
    assert Path("out/ant.tif").read_bytes() == b"retouched"


def test_extra_outputs_are_named_after_their_stack(cli, folders):
    extras = ["--format=png", "--depth=depth.tif", "--save-aligned=frames"]
    assert batch(cli, *extras).code == 0
    assert results()[:2] == ["ant-depth.tif", "ant.png"]
    assert results("frames/fly-aligned") == ["aligned-0000.tif", "aligned-0001.tif"]
    assert "0 stacked" in batch(cli, *extras).err


def test_a_card_is_split_by_capture_time(cli):
    ant, fly = banded_stack(SCENES["ant"]), banded_stack(SCENES["fly"])
    shoot("in/IMG_9999.jpg", ant[0], "10:00:58")
    shoot("in/IMG_0001.jpg", ant[1], "10:01:01")
    shoot("in/IMG_0002.jpg", fly[0], "10:01:30")
    shoot("in/IMG_0003.jpg", fly[1], "10:01:30")
    shoot("in/IMG_0004.jpg", fly[1], "11:00:00")
    outcome = batch(cli)
    assert (outcome.code, results()) == (0, ["IMG_0002.tif", "IMG_9999.tif"])
    assert "IMG_0004.jpg: no other shot" in outcome.err
    assert psnr(fuselab.read("out/IMG_9999.tif"), SCENES["ant"]) > 27
    batch(cli, "--gap=60", output="wide")
    assert results("wide") == ["IMG_9999.tif"]


def test_loose_stack_files_and_photos_with_no_time(cli, folders):
    tifffile.imwrite("in/ant.tif", np.array(banded_stack(SCENES["fly"])))
    fuselab.write("in/scan.png", SCENES["ant"])
    outcome = batch(cli)
    assert (outcome.code, results()) == (1, ["ant-2.tif", "ant.tif", "bee 2.1.tif", "fly.tif"])
    assert "scan.png: has no capture time" in outcome.err


@pytest.mark.parametrize(
    ("argument", "word"), [("--format=gif", "format"), ("--gap=0", "gap"), ("--method=x", "'x'")]
)
def test_bad_options_stop_the_batch_at_once(cli, folders, argument, word):
    batch(cli, argument).refused(word)
    assert not Path("out").exists()


def test_each_of_a_scanners_poses_is_a_stack(cli):
    for pose, sharp in enumerate(SCENES.values()):
        for index, frame in enumerate(banded_stack(sharp, 3)):
            shoot(f"in/{pose}{index}.jpg", frame, f"10:00:{6 * pose + 2 * index:02}")
    for summary in "3 stacked, 0 already finished", "0 stacked, 3 already finished":
        outcome = cli("stack", "--batch", "in", "-o", "out", "--no-crop")
        assert (outcome.code, outcome.err.splitlines()[-1]) == (0, summary)
    for name, sharp in zip(results(), SCENES.values(), strict=True):
        assert psnr(fuselab.read(f"out/{name}"), sharp) > 26
