"""Spots, boxes and lines, against NumPy on the sensor's own pixels."""

from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuselab
from damaged.thermal import counts_of, flir
from fuselab._thermal.annotation import Sheet, round_ticks

HEAT = np.random.default_rng(0).uniform(10, 90, (30, 40)).astype(np.float32)
PHOTO = np.full((120, 160, 3), 60, np.uint8)


def measured(*texts, heat=HEAT, **options):
    options = {"unit": "celsius", "align": "none", **options}
    return fuselab.fuse_thermal(heat, PHOTO, measure=texts, **options).measurements


def numbers(measurement):
    return [measurement.lowest, measurement.mean, measurement.highest]


def extent(values):
    return pytest.approx([np.nanmin(values), np.nanmean(values), np.nanmax(values)], abs=1e-4)


@given(st.integers(0, 29), st.integers(0, 19), st.integers(1, 11), st.integers(1, 11))
def test_a_box_has_its_pixels_values(x, y, width, height):
    (box,) = measured(f"box:{x},{y},{width},{height}")
    assert numbers(box) == extent(HEAT[y : y + height, x : x + width])


def test_spots_lines_and_differences():
    spot, row, slant, difference = measured(
        "fuse=spot:7,3", "line:2,5,30,5", "line:29,29,0,0", "rise=difference:fuse,Li1"
    )
    assert [each.name for each in (spot, row, slant, difference)] == ["fuse", "Li1", "Li2", "rise"]
    assert numbers(spot) == extent(HEAT[3, 7])
    assert numbers(row) == extent(HEAT[5, 2:31])
    assert numbers(slant) == extent(HEAT.diagonal())
    assert difference.mean == pytest.approx(HEAT[3, 7] - HEAT[5, 2:31].mean(), abs=1e-4)


def test_fahrenheit_moves_values_but_only_scales_differences():
    texts = "a=spot:1,1", "b=spot:2,2", "difference:a,b"
    first, _, difference = measured(*texts, show_unit="fahrenheit")
    assert (first.mean, first.unit) == (pytest.approx(1.8 * HEAT[1, 1] + 32), "°F")
    assert difference.mean == pytest.approx(1.8 * (HEAT[1, 1] - HEAT[2, 2]), abs=1e-4)


def test_pixels_with_no_data_do_not_count():
    heat = np.where(np.arange(40) < 10, np.nan, HEAT)
    part, nothing = measured("box:5,5,10,10", "spot:2,2", heat=heat)
    assert numbers(part) == extent(HEAT[5:15, 10:15])
    assert str(nothing) == "Sp1: no data"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("box:35,0,6,5", "does not lie in its 40"),
        ("box:5,5,0,5", "does not lie"),
        ("spot:-1,3", "does not lie"),
        ("line:0,0,10,30", "does not lie"),
        ("circle:1,2,3", "is not understood"),
        ("spot:1.5,2", "is not understood"),
        ("difference:a,b", "names 'a'"),
    ],
)
def test_what_cannot_be_measured_is_named(text, cause):
    with pytest.raises(fuselab.FuselabError, match=cause):
        measured(text)


def test_the_command_prints_what_python_gets(cli):
    Path("a.jpg").write_bytes(flir(counts_of(HEAT)))
    low, mean, high = (f(HEAT[2:6, 1:4]) for f in (np.min, np.mean, np.max))
    outcome = cli("thermal", "a.jpg", "--measure", "fuse=box:1,2,3,4")
    assert outcome.out == f"fuse: lowest {low:.1f} °C, mean {mean:.1f} °C, highest {high:.1f} °C\n"


def test_the_cameras_own_box_counts(data):
    path = data / "radiometric/t640-box.jpg"
    (box,) = fuselab.fuse_thermal(path, measure="camera", align="none").measurements
    (x, y, width, height), celsius = box.place, fuselab.read_thermal(path).celsius
    assert numbers(box) == extent(celsius[y : y + height, x : x + width])
    assert (box.name, box.highest) == ("Bx1", celsius.max())


def test_labels_of_one_place_neither_collide_nor_leave_the_picture():
    sheet = Sheet((240, 320))
    for number in range(15):
        sheet.label(f"Sp{number}: 36.6 °C", (300, 5, 310, 15))
    for first, second in combinations(np.array(sheet.taken), 2):
        assert (np.minimum(first[2:], second[2:]) <= np.maximum(first[:2], second[:2])).any()
    assert np.min(sheet.taken) >= 0
    assert (np.max(sheet.taken, axis=0)[2:] <= (320, 240)).all()


def test_a_label_keeps_clear_of_a_box_that_fills_the_picture():
    """The box's sides lie in the outer 12 pixels, and its label must not change them."""
    heat, size = np.zeros((60, 80), np.float32), np.zeros((480, 640, 3), np.uint8)
    short, long = (
        fuselab.fuse_thermal(heat, size, align="none", measure=f"{name}=box:1,1,78,58").image
        for name in ("a", "another name")
    )
    rows = np.flatnonzero((short != long).any(axis=(1, 2)))
    assert 12 <= rows.min() < rows.max() < 60


def test_a_gray_picture_with_a_jpegs_tint_is_measured_and_a_palette_is_not():
    levels = HEAT.astype(np.uint8) * 2
    tinted = np.dstack([levels, levels + 2, levels - 1])
    (box,) = measured("box:0,0,40,30", heat=tinted, unit=None)
    assert numbers(box) == pytest.approx([levels.min(), levels.mean(), levels.max()], abs=1.5)
    palette = np.dstack([levels, levels // 3, 255 - levels])
    with pytest.raises(fuselab.FuselabError, match="false-colour picture, which cannot be"):
        measured("spot:1,1", heat=palette, unit=None)


def test_the_highest_of_a_black_hot_picture_is_its_hottest():
    levels = HEAT.astype(np.uint8)
    (box,) = measured("box:3,4,9,9", heat=255 - levels, unit=None, polarity="black-hot")
    assert numbers(box) == extent(levels[4:13, 3:12])
    (box,) = measured("box:3,4,9,9", polarity="black-hot")
    assert numbers(box) == extent(HEAT[4:13, 3:12])


def test_ticks_are_round():
    assert round_ticks(16.26, 59.42) == [20, 30, 40, 50]
    assert round_ticks(24.36, 25.47) == pytest.approx([24.4, 24.6, 24.8, 25, 25.2, 25.4])
