import json

import numpy as np
import pytest

from fuselab import FuselabError, FuselabWarning
from fuselab._score.labels import coco, read_targets

SIZE = (100, 200)
CAR = [(20, 10), (60, 10), (60, 30), (20, 30)]
YOLO = "0 0.2 0.2 0.2 0.2\n"
BOX = "<bndbox><xmin>21</xmin><ymin>11</ymin><xmax>60</xmax><ymax>30</ymax></bndbox>"
POLYGON = "".join(f"<x{i}>{x}</x{i}><y{i}>{y}</y{i}>" for i, (x, y) in enumerate(CAR, 1))
RESULT = {"image_id": 7, "category_id": 3, "bbox": [20, 10, 40, 20]}


def voc(shape=BOX, width=200):
    size = f"<size><width>{width}</width><height>100</height></size>"
    return f"<annotation>\n{size}\n<object><name>car</name>{shape}</object>\n</annotation>\n"


def dataset(**changes):
    images = [
        {"id": 7, "file_name": "ir\\Street.PNG", "width": 200, "height": 100},
        {"id": 8, "file_name": "empty.png"},
    ]
    content = {"images": images, "annotations": [RESULT], "categories": [{"id": 3, "name": "car"}]}
    return json.dumps(content | changes, indent=1)


def saved(folder, name, text):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / name


CLEAN = [
    ("street.txt", YOLO),
    ("street.txt", "0 0.1 0.1 0.3 0.1 0.3 0.3 0.1 0.3\n"),
    ("street.xml", voc()),
    ("street.xml", voc(f"<polygon>{POLYGON}</polygon>")),
    ("street.json", dataset()),
]
HABITS = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\n"),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize(("name", "text"), CLEAN)
def test_every_format_gives_the_same_box_however_it_was_saved(tmp_path, name, text, habit):
    saved(tmp_path, "classes.txt", HABITS[habit]("car\nbus\n"))
    file = saved(tmp_path, name.upper(), HABITS[habit](text))
    for path in (file, tmp_path):
        (target,) = read_targets(path, "street.jpg", SIZE)
        assert (target.label, target.confidence) == ("car", None)
        np.testing.assert_allclose(target.outline, CAR)


def test_xml_tags_may_be_in_capitals(tmp_path):
    (target,) = read_targets(saved(tmp_path, "a.xml", voc().upper()), "a", SIZE)
    np.testing.assert_allclose(target.outline, CAR)


def test_an_image_may_have_no_boxes(tmp_path):
    assert read_targets(saved(tmp_path, "a.txt", "\r\n"), "a", SIZE) == []
    assert read_targets(saved(tmp_path, "b.xml", "<annotation/>"), "b", SIZE) == []
    assert read_targets(saved(tmp_path, "c.json", dataset()), "empty", SIZE) == []
    assert read_targets(saved(tmp_path, "d.json", json.dumps([RESULT])), "008.png", SIZE) == []
    assert read_targets(tmp_path, "unlabelled.png", SIZE) == []


@pytest.mark.parametrize(
    ("naming", "name"),
    [({}, "0007.png"), ({"image_id": "07n"}, "07N.png"), ({"file_name": "x/a.b.jpg"}, "a.b")],
)
def test_a_detectors_results_are_found_by_id_or_name(tmp_path, naming, name):
    file = saved(tmp_path, "results.json", json.dumps([RESULT | {"score": 0.9} | naming]))
    (target,) = read_targets(file, name, SIZE)
    assert (target.label, target.confidence) == ("3", 0.9)
    np.testing.assert_allclose(target.outline, CAR)


def test_yolo_predictions_end_with_a_confidence(tmp_path):
    (target,) = read_targets(saved(tmp_path, "a.txt", "0 0.2 0.2 0.2 0.2 0.75"), "a", SIZE)
    assert target.confidence == 0.75
    np.testing.assert_allclose(target.outline, CAR)


def test_a_point_is_left_out_with_a_warning(tmp_path):
    file = saved(tmp_path, "a.xml", voc("<point><x>3</x><y>4</y></point>"))
    with pytest.warns(FuselabWarning, match="object 1: is a point"):
        assert read_targets(file, "a", SIZE) == []


def test_a_coco_file_is_parsed_once_until_it_changes(tmp_path, monkeypatch):
    reads, read_text = [], coco.read_text
    monkeypatch.setattr(coco, "read_text", lambda *args: reads.append(1) or read_text(*args))
    file = saved(tmp_path, "all.json", dataset())
    assert [len(read_targets(file, name, SIZE)) for name in ("street", "empty")] == [1, 0]
    assert len(reads) == 1
    saved(tmp_path, "all.json", dataset(annotations=[]))
    assert read_targets(file, "street", SIZE) == []


TWINS = [{"id": 1, "file_name": "ir/street.png"}, {"id": 2, "file_name": "vi/street.png"}]
BAD = [
    ("a.txt", "\n0 40 20 40 20", "line 2: 40 is not a fraction"),
    ("a.txt", "0 0,2 0,2 0,2 0,2", "value 2 is '0,2'"),
    ("a.txt", "0 nan 0.2 0.2 0.2", "value 2 is 'nan'"),
    ("a.txt", "0 0.2 0.2 0.2", "has 4 values"),
    ("a.txt", "0 0.2 0.2 -0.2 0.2", "negative width"),
    ("a.txt", YOLO.encode("utf-16"), "not UTF-8"),
    ("a.txt", YOLO * 10_001, "at most 10000"),
    ("a.txt", " " * (8 * 2**20 + 1), "limit of 8 MB"),
    ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><annotation>&b;</annotation>', "entities"),
    ("a.xml", voc()[:-9], "cannot be read as XML"),
    ("a.xml", '<?xml version="1.0" encoding="gbk"?><annotation/>', "as UTF-8"),
    ("a.xml", "<annotations/>", "export it as Pascal VOC"),
    ("a.xml", voc(width=400), "400x100, but this one is 200x100"),
    ("a.xml", voc(""), "object 1: has no <bndbox>"),
    ("a.xml", voc(BOX.replace("21", "")), "<xmin> is missing"),
    ("a.xml", voc(f"<polygon>{POLYGON}<x5>1</x5></polygon>"), "<y5> is missing"),
    ("a.json", '{"shapes": []}', "not COCO JSON.*images"),
    ("a.json", dataset(images=[]), "no image named street"),
    ("a.json", dataset(images=TWINS), "both ir/street.png and vi/street.png"),
    ("a.json", dataset(images=[TWINS[0]] * 2), "two images have the id 1"),
    ("a.json", json.dumps([RESULT]), "give each result a 'file_name'"),
    ("a.csv", "", "not a label file"),
]


@pytest.mark.parametrize(("name", "text", "cause"), BAD, ids=[cause for *_, cause in BAD])
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, text, cause):
    with pytest.raises(FuselabError, match=f"{name}.*{cause}"):
        read_targets(saved(tmp_path, name, text), "street.png", SIZE)


def test_a_folder_must_have_one_file_for_the_name(tmp_path):
    with pytest.raises(FuselabError, match="holds no"):
        read_targets(tmp_path, "a", SIZE)
    (both := tmp_path / "both").mkdir()
    saved(both, "a.txt", YOLO)
    saved(both, "A.xml", voc())
    with pytest.raises(FuselabError, match="has the same name as"):
        read_targets(both, "a", SIZE)
