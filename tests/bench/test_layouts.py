"""Finding scenes and results. Only names matter here, so the files are empty."""

from pathlib import Path

import pytest

from fuselab import FuselabError
from fuselab._bench.dataset import open_dataset
from fuselab._bench.folders import find_results, methods_in


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def touch(names):
    for name in names.split():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()


def files(dataset):
    return {s.name: " ".join(file.as_posix() for file in s.files) for s in dataset.scenes}


@pytest.mark.parametrize(
    ("name", "expected", "others", "thermal"),
    [
        ("Car", "ir/Car.png VI/car.JPG", "ir/._car.png VI/Thumbs.db", True),
        ("é", "infrared/é.tif visible/e\u0301.png GT/é.png", "labels/é.png", True),
        ("7", "ir/IR7.png vis/7_vis.png", "", True),
        ("car", "car_ir.png car_vis.png", "", True),
        ("1", "IR1.png VIS1.png GT1.png", "notes.png", True),
        ("street", "IRstreet.png VIstreet.bmp", "", True),
        ("02", "02ir.png 02vis.png", "", True),
        ("car", "car/ir.png car/VI.png", "", True),
        ("x", "source_1/x.png source_2/x.png full_clear/x.png", "", False),
        ("x", "ct/x.png mri/x.png", "", True),
        ("x", "near/x.png far/x.png", "", False),
        ("x-1", "x-1-A.jpg X-1-b.png x-1-C.png x-1-gt.png", "x-1-F.png", False),
        ("c_01", "c_01_1.tif c_01_2.tif", "", False),
        ("ant", "ant/2.png ant/10.png ant/Truth.png", "ant/fused.png ant/x-F.png", False),
        ("ant", "ant/frames/0.png ant/frames/1.png ant/truth.png", "ant/depth.png", False),
    ],
)
def test_layouts(name, expected, others, thermal):
    touch(f"{expected} {others}")
    dataset = open_dataset(Path())
    assert (files(dataset), dataset.problems) == ({name: expected}, [])
    assert dataset.scenes[0].thermal == thermal


@pytest.mark.parametrize(
    ("names", "causes"),
    [
        ("ir/a.png ir/k.png vi/k.png vi/z.png", ["a.png: has no partner", "z.png: has no partner"]),
        ("ir/a.png ir/a.jpg vi/a.png ir/k.png vi/k.png", ["has the same name"]),
        ("a-A.png b-A.png b-C.png k-A.png k-B.png", ["marked A;", "marked A, C;"]),
        ("a-A.png a-A.jpg a-B.png k-A.png k-B.png", ["marked A, A, B;"]),
        ("ir_1.png vis_2.png ir_k.png vis_k.png", ["labelled vis", "labelled ir"]),
        ("ant/1.png k/1.png k/2.png", ["holds 1 source"]),
        ("a_1.png a_2.png k_1.png k_2.png k_gt.png", ["a has no truth"]),
    ],
)
def test_what_cannot_be_paired_is_listed(names, causes):
    touch(names)
    dataset = open_dataset(Path())
    assert list(files(dataset)) == ["k"]
    for cause, problem in zip(causes, dataset.problems, strict=True):
        assert cause in problem


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ("ir/a.png ir/b.png colour/a.png colour/b.png", "no visible partner"),
        ("ir/a.png vi/a.png visible/a.png", "both look like"),
        ("ir/1.png vi/2.png", "no usable scene"),
        ("cat.png dog.png", "name-A and name-B"),
        ("left/a.png left/b.png right/a.png right/b.png", "scenes or sources"),
    ],
)
def test_what_is_ambiguous_is_refused(names, cause):
    touch(names)
    with pytest.raises(FuselabError, match=cause):
        open_dataset(Path())


def test_results_inside_the_dataset_are_no_scenes_but_a_source_may_be_scored():
    touch("d/ant/1.png d/ant/2.png d/mine/ant.png d/mine/bee.png t/ir/x.png t/vi/x.png")
    assert list(files(open_dataset(Path("d"), skip=[Path("d/mine")]))) == ["ant"]
    assert list(files(open_dataset(Path("t"), skip=[Path("t/vi")]))) == ["x"]


@pytest.mark.parametrize(
    "pattern", ["{}.bmp", "{}_GFF.jpg", "{}gff.png", "fused_{}.png", "{}-F.png", "{}-a.png"]
)
def test_results_are_found_by_name(pattern):
    touch("d/x1-A.png d/x1-B.png d/x2-A.png d/x2-B.png")
    stray, wanted = (Path("r", pattern.format(name)) for name in ("X0", "X2"))
    touch(f"{stray} {wanted}")
    found = find_results("GFF", Path("r"), open_dataset(Path("d")).scenes)
    assert (found.files, list(found.missing), found.unmatched) == ({"x2": wanted}, ["x1"], [stray])


@pytest.mark.parametrize(
    "text",
    [
        "ir,vi\ni/a.png,v/a.png\ni/é.png,v/é.png\n",
        "\ufeffVisible ; INFRARED\r\nv\\a.png;i\\a.png\r\n;\r\n\r\nv\\é.png;i\\é.png\r\n",
        'My pairs, 2026\n\nName\tIR\tVIS\tnote\na\t"i/a.png"\tv/a.png\né\ti/é.png\tv/é.png\tx\n',
        "name,ir,vi\n,i/a.png,v/a.png\n,i/é.png,v/é.png\n",
        "sep=;\nSource A;Source B;\ni/a.png;v/a.png\ni/é.png;v/é.png;;\n",
    ],
)
def test_tables_as_spreadsheets_save_them(text):
    touch("i/a.png v/a.png i/é.png v/é.png")
    Path("p.csv").write_bytes(text.encode())
    dataset = open_dataset(Path("p.csv"))
    assert (files(dataset), dataset.problems) == (
        {"a": "i/a.png v/a.png", "é": "i/é.png v/é.png"},
        [],
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ir,vi\né.png,b.png\n".encode("cp1252"), "line 2: ir is not UTF-8"),
        (b"a.png,b.png\n", "header"),
        (b"ir,vi\na.png,\n", "line 2: vi is empty"),
        (b"ir,vi\na.png,c.png\n", "line 2: there is no file c.png"),
        (b"ir,vi\na.png,b.png\na.png,b.png\n", "line 3: is named a, as line 2"),
        (b"ir,vi,vis\na.png,b.png,a.png\n", "vi and vis mean the same"),
    ],
)
def test_bad_tables_are_named(cli, content, cause):
    touch("a.png b.png")
    Path("p.csv").write_bytes(content)
    cli("bench", "p.csv", "-o", "out").refused("p.csv", cause)


@pytest.mark.parametrize("pattern", ["{}_{}.tif", "{1}-{0}.png", "{}{}.jpg"])
@pytest.mark.parametrize("folder", ["r", "d"])
def test_one_folder_may_hold_every_methods_results(pattern, folder):
    touch("d/c_1_1.tif d/c_1_2.tif d/c_10_1.tif d/c_10_2.tif")
    scenes, methods = open_dataset(Path("d")).scenes, ("CNN", "mst_sr")
    expected = {
        method: {name: Path(folder, pattern.format(name, method)) for name in ("c_1", "c_10")}
        for method in methods
    }
    touch(" ".join(str(file) for its in expected.values() for file in its.values()))
    expected["mst_sr"].pop("c_1").unlink()
    touch(stray := f"{folder}/{pattern.format('c_11', 'CNN')}")
    found = methods_in(folder, Path(folder), scenes)
    assert {method: its.files for method, its in found.items()} == expected
    assert list(found["mst_sr"].missing) == ["c_1"]
    assert [file for its in found.values() for file in its.unmatched] == [Path(stray)]
    assert methods_in("cnn", Path(folder), scenes)["cnn"].files == expected["CNN"]
