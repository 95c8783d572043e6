import json

import numpy as np
import pytest

from fuselab import FuselabError
from fuselab._align.rig import Rig, read_rig, write_rig
from fuselab._io.output import Drafts

STORED = {
    "version": 2,
    "ir": {"width": 160, "height": 120},
    "visible": {"width": 640, "height": 480},
    "matrix": [[4, 0, 1.5], [0, 4, 1.5], [0, 0, 1]],
    "model": "similarity",
    "doubt": None,
    "lens": 0.1,
    "mirrored": False,
    "error": 1.5,
}


def saved(folder, **changes):
    path = folder / "rig.json"
    path.write_text(json.dumps(STORED | changes))
    return path


def save(path, rig):
    with Drafts(overwrite=False) as drafts:
        write_rig(drafts, path, rig)


def test_a_rig_comes_back_exactly(tmp_path):
    matrix = np.array([[-10 / 3, 0.1, 607.3], [0.1, 3.3, 1e-7], [1e-5, -2e-5, 1]])
    rig = Rig(matrix, (120, 160), (480, 640), "homography", "it was dark", 1 / 7, 2.25)
    save(tmp_path / "rig.json", rig)
    back = read_rig(tmp_path / "rig.json")
    assert np.array_equal(back.matrix, matrix)
    assert (back.ir_size, back.visible_size) == ((120, 160), (480, 640))
    assert (back.model, back.doubt) == ("homography", "it was dark")
    assert (back.lens, back.is_mirrored, back.error) == (1 / 7, True, 2.25)


@pytest.mark.parametrize("version", [1, 2])
def test_the_sizes_and_a_matrix_are_enough(tmp_path, version):
    least = {"version": version, "ir": STORED["ir"], "visible": STORED["visible"]}
    least["matrix"] = [[-4, 0, 637.5], [0, 4, 1.5], [0, 0, 1]]
    (tmp_path / "rig.json").write_text(json.dumps(least))
    rig = read_rig(tmp_path / "rig.json")
    assert (rig.lens, rig.is_mirrored, rig.error) == (0, True, None)


def test_the_format_is_the_documented_one(tmp_path):
    save(tmp_path / "again.json", read_rig(saved(tmp_path)))
    assert json.loads((tmp_path / "again.json").read_text()) == STORED


def test_an_existing_file_is_kept(tmp_path):
    path = saved(tmp_path)
    with pytest.raises(FuselabError, match="already exists"):
        save(path, read_rig(path))
    assert path.read_text() == json.dumps(STORED)


def test_a_file_saved_by_notepad_opens(tmp_path):
    path = tmp_path / "rig.json"
    path.write_text(json.dumps(STORED, indent=2), encoding="utf-8-sig", newline="\r\n")
    assert read_rig(path).matrix.tolist() == STORED["matrix"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"version": 3, "matrix": "elsewhere"}, "version 3.*upgrade"),
        ({"matrix": [[4, 0, 0], [0, 4, 0]]}, "matrix"),
        ({"matrix": [[4, 2, 0], [2, 1, 0], [0, 0, 1]]}, "singular"),
        ({"matrix": [[0, 0, 0]] * 3}, "infinity"),
        ({"matrix": [[4, 0, 0], [0, 4, 0], [-0.01, 0, 1]]}, "infinity"),
        ({"matrix": [[1e308, 0, 0], [0, 1e308, 0], [0, 0, 1]]}, "infinity"),
        ({"matrix": [[4, 0, 900], [0, 4, 0], [0, 0, 1]]}, "outside"),
        ({"ir": {"width": 0, "height": 120}}, "width"),
        ({"model": "spline"}, "spline"),
        ({"lens": -0.3}, "lens"),
        ({"lens": 0.6}, "lens"),
        ({"error": -1}, "error"),
        ({"mirrored": True}, "mirrored is true.*does not mirror"),
        ({"matrix": [[-4, 0, 637.5], [0, 4, 1.5], [0, 0, 1]]}, "mirrored is false.*mirrors"),
    ],
)
def test_a_wrong_field_is_named(tmp_path, changes, cause):
    with pytest.raises(FuselabError, match=rf"rig\.json.*{cause}"):
        read_rig(saved(tmp_path, **changes))


@pytest.mark.parametrize("content", [b"", b"[1, 2]", b"ir_x,ir_y", b"\x89PNG\r\n", b'{"a": 1}'])
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "rig.json").write_bytes(content)
    with pytest.raises(FuselabError, match=r"rig\.json: is not"):
        read_rig(tmp_path / "rig.json")


def test_a_rig_fits_only_its_own_sizes(tmp_path):
    rig = read_rig(saved(tmp_path))
    assert rig.matrix.tolist() == STORED["matrix"]
    rig.check_sizes((120, 160), (480, 640, 3), "pair")
    with pytest.raises(FuselabError, match=r"pair.*640x480.*1280x960"):
        rig.check_sizes((120, 160), (960, 1280, 3), "pair")
