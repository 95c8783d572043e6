"""Deciding, from evidence alone."""

from dataclasses import replace

import numpy as np
import pytest

from fuselab._stack.decide.planning import decide
from fuselab._stack.measure.padding import find_padding
from fuselab._stack.measure.reading import measure
from fuselab._stack.open import open_source
from fuselab._stack.plan import describe, summary
from fuselab._stack.settings import StackSettings
from fuselab._stack.source import Provenance
from stacks import flat, moved, photo, shake, shoot, slope


def evidence_of(frames):
    return measure(open_source(frames, StackSettings()))


@pytest.fixture(scope="module")
def shaken():
    return evidence_of(
        [f[..., 1] for f in shoot(map(moved, slope()[0], shake("similarity", 8, 4)))]
    )


@pytest.mark.parametrize(
    ("asked", "stated", "subject", "reason"),
    [
        ("photo", Provenance("its ND2 metadata"), "photo", "as asked"),
        ("specimen", Provenance(is_cameras=True), "specimen", "as asked"),
        ("auto", Provenance("its ND2 metadata", is_cameras=True), "specimen", "ND2"),
        ("auto", Provenance(is_cameras=True, is_deep_gray=True, is_volume=True), "photo", "EXIF"),
        ("auto", Provenance(is_deep_gray=True), "specimen", "more than 8 bits"),
        ("auto", Provenance(is_volume=True), "specimen", "one file or array"),
        ("auto", Provenance(), "photo", "turn or zoom"),
    ],
)
def test_the_user_comes_before_the_files_and_the_files_before_the_pixels(
    shaken, asked, stated, subject, reason
):
    plan = decide(replace(shaken, provenance=stated), StackSettings(subject=asked))
    assert plan.subject == subject
    assert reason in plan.reasons["subject"]
    assert (plan.cropped_share > 0) == (subject == "photo")


def test_deciding_twice_gives_one_plan_and_each_item_has_its_reason(shaken):
    first, second = (decide(shaken, StackSettings()) for _ in range(2))
    np.testing.assert_array_equal(first.transforms, second.transforms)
    lines = describe(first, shaken.names)
    assert lines == describe(second, shaken.names)
    assert lines[2].startswith("alignment: aligned (similarity) (against any simpler motion, ")
    assert (
        summary([first])
        == f"photo: aligned (similarity), cropped {first.cropped_share:.0%} of the picture"
    )


def test_a_long_still_stack_gets_exact_identities_and_no_correction():
    frames = slope(tuple(np.linspace(0, 7, 40)))[0]
    plan = decide(evidence_of(shoot([frame[:120, :160] for frame in frames], 3)), StackSettings())
    assert (np.array(plan.transforms) == np.eye(3)).all()
    assert summary([plan]) == "photo: fused as it is"


def test_two_stacks_in_one_folder_are_told_apart():
    frames = [frame for name in ("coffee", "astronaut") for frame in slope(name=name)[0][2:6]]
    plan = decide(evidence_of(shoot(frames)), StackSettings())
    assert plan.stacks == ([0, 1, 2, 3], [4, 5, 6, 7])
    assert plan.kept == [0, 1, 2, 3]


@pytest.mark.parametrize("radius", [8, 12, 20, 25])
def test_a_small_round_object_on_zeros_is_not_a_padded_picture(radius):
    y, x = np.indices((60, 70))
    assert find_padding(np.uint8(200) * (np.hypot(x - 33, y - 30) < radius)) is None


def test_padding_is_straight_and_hard_but_a_dark_background_is_neither():
    gray, (y, x) = 40 + 200 * photo()[..., 1], np.indices(flat(0).shape)
    cut = x + 0.1 * y < 30
    found = find_padding(gray * ~cut)
    assert found[cut].all()
    assert not found[x + 0.1 * y > 34].any()
    assert find_padding(gray * (np.hypot(x - 130, y - 100) < 90)) is None
    assert find_padding(gray * np.clip((x - 30) / 30, 0, 1)) is None
