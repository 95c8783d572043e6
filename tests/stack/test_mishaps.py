"""Shoots that go wrong come out as if they had not, or else are warned of."""

import warnings
from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image

import fuselab
from fuselab._stack import run
from fuselab._stack.adaptive import labels
from fuselab._stack.decide import motion
from scenes import psnr
from stacks import SIZE, flat, moved, shake, shoot, slope

Y, X = np.indices(SIZE)
DIM = [0.8 * frame for frame in slope()[0]]


def fused(frames, **options):
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        result = fuselab.fuse_stack(frames, crop=False, **options)
    return result, [str(warning.message) for warning in told]


def quality(result):
    return psnr(result.image, 0.8 * slope()[1])


@cache
def tidy():
    return quality(fuselab.fuse_stack(shoot(DIM)))


def covered(frame, shape):
    opacity = cv2.GaussianBlur(shape, (0, 0), 1.5)[..., None]
    return frame * (1 - opacity) + opacity * np.float32([0.2, 0.5, 0.8])


def finger():
    marker = covered(DIM[0], cv2.line(flat(0), (100, 200), (110, 60), 1, 60))
    return [marker, *DIM], (0,)


def fly():
    return [*DIM[:2], covered(DIM[2], cv2.circle(flat(0), (200, 60), 5, 1, -1)), *DIM[3:]], ()


def brackets():
    frames = [
        (frame**power * gain).clip(0, 1)
        for frame in DIM
        for power, gain in ((1.2, 0.6), (1, 1), (0.8, 1.5))
    ]
    return frames, tuple(index for index in range(24) if index % 3 != 1)


def bands():
    waves = (1 + 0.08 * np.sin(Y / 7 + 3 * np.pi * index / 4) for index in range(8))
    return [frame * wave[..., None] for frame, wave in zip(DIM, waves, strict=True)], ()


def cloud():
    shade = 1 - 0.1 * (1 + np.tanh((X + Y - 200) / 80))[..., None]
    return [frame * shade if index in (1, 2) else frame for index, frame in enumerate(DIM)], ()


def composite():
    zoom = np.array([[0.88, 0, 15], [0, 0.88, 12], [0, 0, 1]])
    return [*DIM, moved(np.float32(0.8 * slope()[1] / 255), zoom)], (8,)


def high_iso():
    return [*DIM[:3], DIM[3] + np.random.default_rng(0).normal(0, 0.04, DIM[3].shape), *DIM[3:]], (
        3,
    )


def restart():
    return [*DIM[:5], *DIM], ()


@pytest.mark.parametrize(
    "mishap", [finger, fly, brackets, bands, cloud, composite, high_iso, restart]
)
def test_it_is_as_good_as_the_tidy_shoot(mishap):
    frames, dropped = mishap()
    result, told = fused(shoot(np.clip(frames, 0, 1)))
    assert result.dropped == dropped
    assert quality(result) > tidy() - 1
    assert len(told) == bool(dropped)
    assert all(f"frame {index}" in told[0] for index in dropped)


@pytest.mark.parametrize("has_alpha", [False, True])
def test_black_and_transparent_borders_count_as_not_seen(tmp_path, has_alpha):
    for index, frame in enumerate(shoot(DIM)):
        shown = (SIZE[1] - 8 * (4 - index) > X) & (8 * (index - 4) <= X)
        pixels = frame * shown[..., None]
        if has_alpha:  # what lies under it is anything at all
            pixels = np.dstack(
                [np.where(shown[..., None], frame, 255 - frame), np.uint8(255 * shown)]
            )
        Image.fromarray(pixels).save(tmp_path / f"{index}.png")
    result = fuselab.fuse_stack(tmp_path)
    assert result.image.shape[:2] == SIZE
    assert quality(result) > tidy() - 1


def test_a_lamps_bands_do_not_lead_the_alignment_astray():
    true = shake("translation", 8, 4)
    waves = (1 + 0.15 * np.sin(Y / 6 + 0.8 * index)[..., None] for index in range(8))
    faint = (0.4 + 0.15 * moved(frame, pose) for frame, pose in zip(DIM, true, strict=True))
    result, _ = fused(shoot([frame * wave for frame, wave in zip(faint, waves, strict=True)]))
    np.testing.assert_allclose(
        np.array(result.transforms)[:, :2, 2], np.array(true)[:, :2, 2], atol=1
    )


def test_a_frame_may_have_two_reasons_to_go():
    hand = covered(DIM[0], cv2.line(flat(0), (100, 200), (110, 60), 1, 60))
    result, _ = fused(shoot([0.6 * hand, *DIM]))
    assert result.dropped == (0,)


def test_what_a_long_exposure_clipped_does_not_count():
    frames = [
        (frame * (2.2 if index in (5, 6) else 1)).clip(0, 1) for index, frame in enumerate(DIM)
    ]
    result, _ = fused(shoot(frames))
    bright = cv2.erode(np.uint8(DIM[5].min(axis=2) > 0.55), np.ones((5, 5))) > 0
    assert result.dropped == ()
    assert bright.sum() > 300
    assert np.abs(result.image - 0.8 * slope()[1])[bright].mean() < 4


def test_a_thing_that_is_in_another_place_in_every_frame_is_found_and_named():
    frames = [
        covered(frame, cv2.circle(flat(0), (40 + 24 * index, 150), 16, 1, 3))
        for index, frame in enumerate(DIM)
    ]
    result, told = fused(shoot(frames), align="translation")
    left, top, right, bottom = result.findings[0].box
    assert left < 100 < 150 < right
    assert 110 < top < 150 < bottom < 190
    assert f"from ({left}, {top}) to ({right}, {bottom})" in told[0]
    assert result.findings[0].cause in told[0]
    assert all(f"frame {index}" in told[0] for index in result.findings[0].frames)


def test_a_finding_is_in_the_pixels_of_the_cropped_result(monkeypatch):
    monkeypatch.setattr(labels.Labels, "add", lambda *_: None)  # so that the rings pile up
    rings = [
        covered(frame, cv2.circle(flat(0), (100 + 10 * index, 100), 16, 1, 3))
        for index, frame in enumerate(DIM)
    ]
    frames = shoot(
        map(
            moved,
            rings,
            [np.array([[1, 0, 6.0 * (i - 4)], [0, 1, 0], [0, 0, 1]]) for i in range(8)],
        )
    )
    with pytest.warns(fuselab.FuselabWarning, match="not what its frames show"):
        whole, cropped = (
            fuselab.fuse_stack(frames, align="translation", crop=on) for on in (False, True)
        )
    assert cropped.crop[1].start > 12
    assert whole.findings[0].box[0] - cropped.findings[0].box[0] == pytest.approx(
        cropped.crop[1].start, abs=6
    )


def test_a_tidy_shoot_has_no_finding():
    result = fuselab.fuse_stack(shoot(map(moved, DIM, shake("homography", 8, 4))))
    assert (result.subject, result.findings) == ("photo", ())


def test_a_correction_that_harms_is_given_up(monkeypatch):
    def bend(placed, extent, insist):
        bent = follow(placed, extent, insist=insist)
        for index in bent.frames:
            bent.fields[index] = np.dstack([4 * np.sin(Y / 9 + 2 * index), 0 * Y])
        return bent

    follow = motion.follow
    monkeypatch.setattr(motion, "find_extent", lambda placed, insist: ("in places", ""))
    monkeypatch.setattr(motion, "follow", bend)
    assert quality(fuselab.fuse_stack(shoot(DIM))) > tidy() - 1
    monkeypatch.setattr(run, "_without_suspects", lambda plan, settings: None)
    assert quality(fused(shoot(DIM))[0]) < tidy() - 6


@pytest.mark.parametrize(
    ("name", "least"),
    [
        ("finger-marker/frames", 35.9),
        ("exposure-brackets/frames", 35.6),
        ("led-bands/frames", 35),
        ("hugin-alpha/frames", 36.9),
        ("long-skewed-rail/still", 32.3),
    ],
)
@pytest.mark.slow
def test_reported_shoots(data, name, least):
    folder = data / "awkward/shoots" / name
    assert psnr(fused(folder)[0].image, fuselab.read(folder.parent / "truth.png")) > least


def test_nuclei_that_do_not_move_are_untouched(data):
    result = fuselab.fuse_stack(data / "microscope/nuclei.tif")
    assert (result.subject, result.image.shape) == ("specimen", (118, 132))
    assert (np.array(result.transforms) == np.eye(3)).all()


def test_a_sheared_slices_padding_never_reaches_the_result():
    volume = np.array(shoot(DIM))[..., 1].astype(np.uint16) * 10 + 500
    for z, plane in enumerate(volume):
        plane[:, : 10 * z] = plane[:, 180 + 10 * z :] = 0
    image = fuselab.fuse_stack(volume).image
    assert image[:, :245].min() > 450
    assert not image[:, 250:].any()
