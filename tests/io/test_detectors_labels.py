"""Label files as detectors and datasets write them. The target's contrast is 2."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import fuselab
from fuselab._score.labels import read_targets
from scenes import texture

BOX = "0 .3 .4 .2 .2"
TARGET = {"image_id": 2, "bbox": [20, 30, 20, 20], "category_id": 1}


@pytest.fixture
def tbc(cli):
    image = np.full((100, 100), 50, np.uint8)
    image[30:50, 20:40] = 150
    fuselab.write("00002.png", image)

    def score(name, content):
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content))
        return fuselab.score("00002.png", boxes=name, metrics="tbc")["tbc"]

    return score


@pytest.mark.parametrize(
    "rest",
    [
        *("", "0.87", "7", "0.87 1", "0.87 2", "1 12"),
        ".25 .35 .35 .35 .3 .45",
        ".25 .35 2 .35 .35 2",
        ".25 .35 2 0 0 0 .35 .35 1 0.87 3",
        ".25 .35 .9 .35 .35 .8 .3 .45 .7 .31 .38 .2 0.87",
    ],
)
def test_what_follows_a_yolo_box_is_not_a_polygon(tbc, rest):
    assert tbc("a.txt", f"{BOX} {rest}") == pytest.approx(2, abs=1e-3)


def test_a_row_that_could_be_either_is_refused(tbc):
    with pytest.raises(fuselab.FuselabError, match="polygon, or a box with keypoints"):
        tbc("a.txt", f"{BOX} .35 .33 .36 .45")


@pytest.mark.parametrize("seed", range(20))
def test_an_outline_stays_a_polygon(tmp_path, seed):
    random = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, random.integers(8, 60), endpoint=False) + random.random()
    radii = random.uniform(0.02, 0.2) * random.uniform(0.7, 1, (len(angles), 1))
    corners = random.uniform(0.3, 0.7, 2) + radii * np.c_[np.cos(angles), np.sin(angles)]
    (tmp_path / "a.txt").write_text(f"0 {' '.join(map(str, corners.ravel()))}")
    np.testing.assert_allclose(read_targets(tmp_path / "a.txt", "a", (1, 1))[0].outline, corners)


def test_crowds_and_difficult_objects_are_no_targets(tbc):
    crowd = TARGET | {"bbox": [50, 0, 50, 100], "iscrowd": 1}
    dataset = {"images": [{"id": 2, "file_name": "00002.png"}], "annotations": [TARGET, crowd]}
    assert tbc("a.json", dataset) == pytest.approx(2, abs=1e-3)
    item = (
        "<object><difficult>{}</difficult><bndbox><xmin>{}</xmin><ymin>31</ymin><xmax>{}</xmax>"
        "<ymax>50</ymax></bndbox></object>"
    )
    voc = f"<annotation>{item.format(0, 21, 40)}{item.format(1, 61, 99)}</annotation>"
    assert tbc("a.xml", voc) == pytest.approx(2, abs=1e-3)


def test_running_ids_are_trusted_only_if_each_is_a_files_number(tbc):
    results = [TARGET | {"image_id": number} for number in range(3)]
    with pytest.raises(fuselab.FuselabError, match="maps ids to names"):
        tbc("a.json", results)
    for name in "00000.png", "00001.png":
        fuselab.write(name, texture())
    assert tbc("a.json", results) == pytest.approx(2, abs=1e-3)


def test_scores_name_files_exactly(cli):
    name = "a\u3000b\u202fc\xa0d"
    for folder in "in/ir", "in/vi", "ours":
        fuselab.write(f"{folder}/{name}.png", texture())
    assert cli("bench", "in", "-o", "out", "--fused=ours", "--metrics=en").code == 0
    (row,) = csv.DictReader(Path("out/scores.csv").read_text("utf-8-sig").splitlines())
    assert Path(row["file"]).is_file()


def test_a_rig_as_matlab_writes_it(tmp_path):
    size, matrix = {"width": 128.0, "height": 96.0}, [[1, 0, 3], [0, 1, 0], [0, 0, 1]]
    rig = {"version": 1.0, "ir": size, "visible": size, "matrix": matrix, "model": None}
    (tmp_path / "rig.json").write_text(json.dumps(rig))
    result = fuselab.fuse_thermal(texture(), texture(), transform=tmp_path / "rig.json")
    np.testing.assert_allclose(result.transforms[0], matrix)
