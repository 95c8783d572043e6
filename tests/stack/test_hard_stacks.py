"""Stacks that users report other tools getting wrong."""

import warnings

import cv2
import numpy as np
import pytest
from scipy.ndimage import distance_transform_edt

import fuselab
from fuselab._simulate.defocus import Layer, render
from scenes import psnr
from stacks import SIZE, flat, moved, photo, shake, shoot, slope

INNER = np.s_[15:-15, 15:-15]


def quality(frames, **options):
    image = fuselab.fuse_stack(frames, crop=False, **options).image
    return psnr(image[INNER], slope()[1][INNER])


@pytest.fixture(scope="module")
def tidy():
    score = quality(shoot(slope()[0]))
    assert score > psnr(np.mean(slope()[0], axis=0) * 255, slope()[1]) + 6
    return score


def perfectly_aligned(frames, transforms):
    """The quality that is left after shaking and undoing it exactly, which resamples twice."""
    pairs = zip(frames, transforms, strict=True)
    return quality(shoot(moved(moved(f, t), np.linalg.inv(t)) for f, t in pairs), align="none")


def test_a_bright_subject_leaves_no_halo_on_a_dark_blurred_background():
    subject = cv2.circle(flat(0), (130, 100), 45, 1, -1)
    dark = np.dstack([flat(0.04) + np.linspace(0, 0.06, SIZE[1], dtype=np.float32)] * 3)
    scene = [Layer(dark, flat(1), flat(-6)), Layer(0.6 + 0.4 * photo("gravel"), subject, flat(3))]
    frames = [render(scene, focus, aperture=3) for focus in range(7)]
    error = fuselab.fuse_stack(shoot(frames), crop=False).image - 255 * frames[3]
    distance = distance_transform_edt(subject == 0)
    glow = [error[np.rint(distance) == ring].mean() for ring in range(1, 40)]
    assert np.abs(glow[:3]).max() < 6  # the other frames glow by over 100 levels there
    assert np.abs(glow[3:]).max() < 2
    assert np.percentile(np.abs(error[distance > 4]), 99.9) < 6


@pytest.mark.filterwarnings("ignore:.*is not what its frames show")
@pytest.mark.parametrize("near", ["first", "last"])
def test_near_hairs_can_be_made_to_win_over_far_detail(near):
    hairs = flat(0)
    hairs[:, np.arange(SIZE[1]) % 24 < 4] = 1
    scene = [
        Layer(photo("gravel"), flat(1), flat(0)),
        Layer(np.dstack([flat(0.3)] * 3), hairs, flat(4)),
    ]
    frames = shoot([render(scene, focus, aperture=2) for focus in range(5)])
    frames = frames[::-1] if near == "first" else frames

    def showing_through(**options):
        return fuselab.fuse_stack(frames, near=near, **options).image[hairs > 0].std()

    assert showing_through(prefer_near=True) < 0.3 * showing_through()


@pytest.mark.parametrize(("odd", "gain"), [(2, 0.7), (4, 0.7), (6, 1.15)])
def test_one_frame_exposed_differently_leaves_no_patch(odd, gain):
    frames = [0.8 * frame * (gain if i == odd else 1) for i, frame in enumerate(slope()[0])]
    even = fuselab.fuse_stack(shoot(0.8 * frame for frame in slope()[0]), crop=False).image
    image = fuselab.fuse_stack(shoot(frames), crop=False).image
    assert np.abs(cv2.blur(image.astype(float) - even, (25, 25))).max() < 1.5


def test_nothing_is_brighter_than_the_sources():
    frames = [np.minimum(frame, 0.7) for frame in slope()[0]]
    frames = shoot((np.minimum(f, 0.7) for f in map(moved, frames, shake("similarity", 8, 4))), 0)
    assert fuselab.fuse_stack(frames).image.max() <= np.max(frames)


@pytest.mark.parametrize("scale", [1, 16])
def test_16_bit_files_with_a_small_range_give_the_full_range_result(scale):
    frames = np.array(shoot(map(moved, slope()[0], shake("similarity", 8, 4))), np.uint16)
    small, full = (fuselab.fuse_stack(frames * np.uint16(k)) for k in (scale, 257))
    np.testing.assert_allclose(small.transforms, full.transforms, atol=0.01)
    assert psnr(small.image / scale, full.image / 257) > 52


def test_an_aligned_stack_with_sensor_dust_is_not_resampled():
    dust = flat(1)
    for x, y in np.random.default_rng(0).integers(0, 200, (25, 2)).tolist():
        cv2.circle(dust, (x, y), 2, 0.4, -1)
    frames = shoot(frame * dust[..., None] for frame in slope()[0])
    aligned, untouched = (fuselab.fuse_stack(frames, align=a).image for a in ("auto", "none"))
    np.testing.assert_array_equal(aligned, untouched)


def test_end_frames_with_nothing_in_focus_do_not_drag_the_rest():
    frames = slope((-30, -15, -6, *range(8), 13, 22, 37))[0]
    transforms = shake("similarity", 14, 7)
    best = perfectly_aligned(frames[3:11], transforms[3:11])
    with warnings.catch_warnings(record=True) as told:
        warnings.simplefilter("always")
        result = fuselab.fuse_stack(shoot(map(moved, frames, transforms)), crop=False)
    assert psnr(result.image[INNER], slope()[1][INNER]) > best - 1.5
    assert result.dropped == (0, 13)
    (left_out,) = (str(w.message) for w in told if "left out" in str(w.message))
    assert left_out.startswith("frame 0: ")
    assert left_out.endswith("frame 13")


@pytest.mark.parametrize("order", [(5, 0, 7, 2, 4, 1, 6, 3), (0, 0, 1, 2, 3, 3, 3, 4, 5, 6, 7, 7)])
def test_shuffled_or_repeated_frames_do_as_well(tidy, order):
    frames = shoot(slope()[0])
    assert quality([frames[index] for index in order]) > tidy - 0.4  # labels are made in one pass


@pytest.mark.parametrize("place", [0, 4])
@pytest.mark.parametrize("align", ["auto", "none"])
def test_a_nearly_black_frame_is_left_out(tidy, place, align):
    frames = list(slope()[0])
    frames.insert(place, 0.02 * frames[place])
    with pytest.warns(fuselab.FuselabWarning, match=f"frame {place}: .* left out"):
        assert quality(shoot(frames), align=align) > tidy - 0.2


def test_handheld_frames_leave_no_ghosts():
    transforms = shake("homography", 8, 4)
    frames = shoot(map(moved, slope()[0], transforms))
    assert quality(frames) > perfectly_aligned(slope()[0], transforms) - 1.5


@pytest.mark.parametrize("denoise", [True, False])
def test_dark_areas_have_less_noise_than_one_frame(denoise):
    frames = [frame.copy() for frame in slope()[0]]
    for frame in frames:
        frame[:100] = 0.1
    frames = shoot(frames, noise=6)
    image = fuselab.fuse_stack(frames, denoise=denoise).image
    assert image[:60].std() < 0.6 * frames[0][:60].std()
