import pytest

from detection.matching import confidences, iou, merge
from fuselab._score.labels.target import Target, box


def strip(left, right, confidence=None, label="car"):
    return Target(label, box(left, 0, right, 10, "test"), confidence)


@pytest.mark.parametrize(
    ("corners", "expected"),
    [((0, 0, 10, 10), 1), ((5, 5, 15, 15), 1 / 7), ((20, 20, 30, 30), 0), ((3, 3, 3, 3), 0)],
)
def test_iou(corners, expected):
    assert iou(strip(0, 10), Target("car", box(*corners, "test"))) == pytest.approx(expected)


def test_half_an_overlap_is_the_least_that_matches():
    assert confidences([strip(0, 10)], [strip(0, 20, 0.6), strip(0, 21, 0.9)]).tolist() == [0.6]


def test_the_surest_detection_takes_its_nearest_object_and_no_other():
    objects = [strip(0, 10), strip(2, 12), strip(50, 60)]
    assert confidences(objects, [strip(2, 12, 0.9)]).tolist() == [0, 0.9, 0]
    assert confidences(objects, [strip(2, 12, 0.3), strip(2, 12, 0.9)]).tolist() == [0.3, 0.9, 0]


def test_classes_need_not_share_their_names():
    assert confidences([strip(0, 10, label="0")], [strip(0, 10, 0.7)]).tolist() == [0.7]


def test_an_object_seen_in_both_sources_counts_once():
    seen = [strip(0, 10, 0.92), strip(1, 11, 0.99, "truck"), strip(30, 40, 0.9), strip(60, 70, 0.8)]
    assert merge(seen, 0.9) == seen[1:3]
