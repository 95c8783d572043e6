"""``hdr``: brackets of a scene whose true light is known."""

from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile

import fuselab
from raw_files import TO_CAMERA, light_of, shoot_dng
from scenes import texture

SHADE, WINDOW = np.s_[10:110, 10:50], np.s_[10:110, 110:150]
LIGHT = light_of(cv2.GaussianBlur(texture((120, 160, 3)), (0, 0), 1)) + 0.1
LIGHT *= np.interp(np.arange(160), [55, 105], [0.05, 6])[:, None]
TIMES = 1, 0.125, 4


def in_focus(half):
    blurred = cv2.GaussianBlur(LIGHT, (0, 0), 2.5)
    return np.where((np.arange(120)[:, None, None] < 60) == half, LIGHT, blurred)


def photo(light, seed=0):
    noisy = np.random.default_rng(seed).normal(light, np.sqrt(2e-5 * light + 1e-7)).clip(0, 1)
    levels = np.where(noisy < 0.0031308, 12.92 * noisy, 1.055 * noisy ** (1 / 2.4) - 0.055)
    return np.rint(255 * levels).astype(np.uint8)


def brackets(times=TIMES):
    return [photo(in_focus(half) * t, round(99 * t) + half) for half in (0, 1) for t in times]


def merged(frames, **options):
    return fuselab.fuse_stack(frames, hdr=True, crop=False, **options).image


def miss(image, area):
    return np.sqrt(np.mean((image / LIGHT - 1)[area] ** 2))


@pytest.mark.parametrize("order", [range(6), [0, 3, 1, 4, 2, 5], [1, 0, 2, 4, 3, 5]])
def test_highlights_and_shadows_have_their_true_light(order):
    frames = brackets()
    image = merged([frames[index] for index in order])
    assert (frames[0][WINDOW] == 255).mean() > 0.8
    assert np.corrcoef(image[WINDOW].ravel(), LIGHT[WINDOW].ravel())[0, 1] > 0.97
    assert np.median((image / LIGHT)[WINDOW]) == pytest.approx(1, abs=0.03)
    darkest = fuselab.fuse_stack([frames[1], frames[4]], crop=False).image
    assert miss(image, SHADE) < miss(light_of(darkest) / TIMES[1], SHADE) / 2


def test_a_bracket_that_was_held_by_hand_is_aligned():
    frames = brackets()
    frames[1], frames[4] = (np.roll(frames[index], (2, 3), (0, 1)) for index in (1, 4))
    assert np.corrcoef(merged(frames)[WINDOW].ravel(), LIGHT[WINDOW].ravel())[0, 1] > 0.95


def test_what_only_one_exposure_shows_leaves_no_ghost():
    frames = brackets()
    frames[2][70:90, 20:40] = 200
    assert miss(merged(frames), np.s_[73:87, 23:37]) < 0.15


def test_a_jpeg_shows_both_ends_and_a_tiff_says_that_it_is_linear(cli):
    for index, frame in enumerate(frames := brackets()):
        fuselab.write(f"frames/{index}.png", frame)
    for name in "a.jpg", "a.tif":
        outcome = cli("stack", "frames", "-o", name, "--hdr", "--no-crop")
        assert (outcome.code, outcome.complaints) == (0, [])
    picture = fuselab.read("a.jpg")
    assert (picture[WINDOW] > 250).mean() < 0.05
    assert frames[0][SHADE].mean() < picture[SHADE].mean() < picture[WINDOW].mean()
    with tifffile.TiffFile("a.tif") as tiff:
        assert tiff.pages.first.dtype == np.float32
        assert "InterColorProfile" in tiff.pages.first.tags


def test_raw_brackets_give_a_float_dng_that_knows_its_brightness(cli):
    for index, (half, time) in enumerate((half, t) for half in (0, 1) for t in TIMES):
        shoot_dng(Path(f"frames/{index}.dng"), in_focus(half) * time)
    assert cli("stack", "frames", "-o", "a.dng", "--hdr", "--no-crop").code == 0
    with tifffile.TiffFile("a.dng") as tiff:
        stops = np.divide(*tiff.pages.first.tags["BaselineExposure"].value)
        values = tiff.pages.first.pages[0].asarray()
    assert (values.dtype, stops) == (np.float32, pytest.approx(3, abs=0.03))
    for area in SHADE, WINDOW:
        ratio = values * 2**stops / (LIGHT @ TO_CAMERA.T)
        assert np.median(ratio[area], axis=(0, 1)) == pytest.approx([1, 1, 1], abs=0.03)
    assert fuselab.read("a.dng").shape == LIGHT.shape


@pytest.mark.parametrize(
    ("frames", "cause"), [(brackets((1, 1.05)), "no brackets"), (brackets()[:3], "one focus")]
)
def test_frames_that_are_no_stack_of_brackets_are_refused(frames, cause):
    with pytest.raises(fuselab.FuselabError, match=cause):
        merged(frames)


def test_brackets_that_are_stacked_plainly_lead_to_merging():
    with pytest.warns(fuselab.FuselabWarning, match="another exposure.*use hdr=True"):
        fuselab.fuse_stack(brackets((1, 0.5, 2)))


def test_gray_brackets_merge_as_one_channel_would():
    image = merged([frame[..., 1] for frame in brackets()])
    assert np.median((image / LIGHT[..., 1])[WINDOW]) == pytest.approx(1, abs=0.03)
