import cv2
import numpy as np
import pytest

from fuselab import FuselabError
from fuselab._align.rig import rig_from_points

SIZES = (120, 160), (1200, 1600)
POINTS = np.array([[10, 12], [150, 8], [145, 110], [14, 105], [80, 60], [50, 30], [110, 85.0]])
TRUTHS = {
    "translation": [[10, 0, 30], [0, 10, -20], [0, 0, 1]],
    "similarity": [[7, -0.3, 250], [0.3, 7, 140], [0, 0, 1]],
    "affine": [[-8, 0.2, 1450], [0.1, 7, 140], [0, 0, 1]],
    "homography": [[8, 0.2, 150], [0.1, 8, 100], [8e-4, -5e-4, 1]],
}


def through(model, points=POINTS):
    return cv2.perspectiveTransform(points[None], np.array(TRUTHS[model], float))[0]


@pytest.fixture
def fit(tmp_path):
    def run(ir, visible, model="auto", **options):
        path = tmp_path / "points.csv"
        header = "ir_x,ir_y,visible_x,visible_y"
        np.savetxt(path, np.hstack([ir, visible]), "%.6f", ",", header=header, comments="")
        return rig_from_points(path, *SIZES, model, **options)

    return run


@pytest.mark.parametrize(("count", "model"), list(enumerate(TRUTHS, start=1)))
def test_the_fewest_points_give_the_exact_transform(fit, count, model):
    rig = fit(POINTS[:count], through(model)[:count], model)
    assert rig.matrix == pytest.approx(np.array(TRUTHS[model]), abs=1e-4)
    assert (rig.model, rig.doubt) == (model, None)


@pytest.mark.parametrize("model", ["similarity", "affine", "homography"])
def test_auto_finds_the_model_behind_rough_clicks(fit, model):
    clicked = POINTS + np.random.default_rng(0).uniform(-0.3, 0.3, POINTS.shape)
    rig = fit(clicked, through(model))
    assert (rig.model, rig.doubt) == (model, None)
    assert np.abs(cv2.perspectiveTransform(POINTS[None], rig.matrix) - through(model)).max() < 4


@pytest.mark.parametrize("count", [4, 5, 7])
@pytest.mark.parametrize("wrong", range(4))
def test_one_wrong_point_is_named(fit, count, wrong):
    visible = through("similarity")[:count]
    visible[wrong] += [120, -60]
    assert f"line {wrong + 2} fits worst" in fit(POINTS[:count], visible).doubt


@pytest.mark.parametrize(("count", "mirrored"), [(2, True), (3, False), (7, False), (7, True)])
def test_a_mirrored_sensor_needs_only_a_similarity(fit, count, mirrored):
    truth = np.array([[-7, 0.3, 1300], [0.3, 7, 140], [0, 0, 1]])
    visible = cv2.perspectiveTransform(POINTS[None], truth)[0]
    rig = fit(POINTS[:count], visible[:count], mirrored=mirrored)
    assert rig.matrix == pytest.approx(truth, abs=1e-4)
    assert (rig.model, rig.doubt) == ("similarity", None)


def test_points_on_one_line_do_not_show_a_mirror(fit):
    line = np.array([[10, 60], [80, 60.3], [150, 60]])
    assert not fit(line, np.array([[100, 600], [800, 597], [1500, 600]])).is_mirrored


def test_the_stated_error_is_the_true_one_on_average(fit):
    random = np.random.default_rng(0)
    anywhere = random.uniform(0, [159, 119], (200, 2))
    stated, true = [], []
    for _ in range(40):
        rig = fit(POINTS, through("similarity") + random.normal(0, 5, POINTS.shape), "similarity")
        stated.append(rig.error**2)
        true.append(np.square(rig.to_visible(anywhere) - through("similarity", anywhere)).sum(1))
    assert np.sqrt(np.mean(stated)) == pytest.approx(np.sqrt(np.mean(true)), rel=0.2)
    assert fit(POINTS[:2], through("similarity")[:2]).error is None


def test_too_little_evidence_is_doubted(fit):
    huddled = POINTS / 30 + 50
    assert "too close" in fit(huddled, through("similarity", huddled)).doubt
    assert "one point" in fit(POINTS[:1], through("translation")[:1]).doubt


@pytest.mark.parametrize(
    ("ir", "visible", "model", "cause"),
    [
        (POINTS[:3], POINTS[:3] * 9, "homography", "needs 4"),
        (POINTS[[0, 0]], POINTS[[0, 0]] * 9, "auto", "one place"),
        (POINTS[:, [1, 1]], POINTS[:, [1, 1]] * 9, "affine", "one line"),
        (POINTS, POINTS[[0] * 7] * 9, "auto", "transform through these points"),
        (POINTS * 9, POINTS, "auto", "line 3: ir_x.*outside the 160x120"),
        (POINTS / 160, POINTS / 170, "auto", "not fractions"),
        (POINTS, POINTS, "rigid", "unknown alignment model"),
    ],
)
def test_points_that_fix_nothing_are_refused(fit, ir, visible, model, cause):
    with pytest.raises(FuselabError, match=cause):
        fit(ir, visible, model)


def test_a_spreadsheets_file_reads_the_same(tmp_path):
    path = tmp_path / "points.csv"
    text = (
        "Roof rig\n\nWhat;Visible X;Visible Y;IR x;IR y\ndoor;105;50;10,5;5\nlamp;{};900;125;90\n"
    )
    path.write_text(text.format("1250"), encoding="utf-8-sig", newline="\r\n")
    assert rig_from_points(path, *SIZES).matrix == pytest.approx(np.diag([10, 10, 1]), abs=1e-9)
    for thousands in ("1.250", "1,250"):
        path.write_text(text.format(thousands))
        with pytest.raises(FuselabError, match=r"line 5.*1\.25 or 1250"):
            rig_from_points(path, *SIZES)
