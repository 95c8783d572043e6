import numpy as np
import pytest

import fuselab
from fuselab._align.models import corners, project
from scenes import psnr, texture
from stacks import SIZE, moved, shake, shoot, slope

MODELS = ["translation", "similarity", "affine", "homography"]


def simplest_model(transforms):
    t = np.array(transforms)
    if not np.allclose(t[:, 2, :2], 0, atol=1e-12):
        return "homography"
    if not np.allclose(t[:, 0, :2], t[:, 1, 1::-1] * (1, -1), atol=1e-9):
        return "affine"
    return "translation" if np.allclose(t[:, :2, :2], np.eye(2), atol=1e-9) else "similarity"


def corner_errors(found, true, shape=SIZE):
    points = corners(shape)
    pairs = zip(found, true, strict=True)
    return [
        np.linalg.norm(project(a, points) - project(b, points), axis=1).mean() for a, b in pairs
    ]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("asked", [True, False])
def test_each_model_is_found_to_a_fraction_of_a_pixel(model, asked):
    true = shake(model, 8, reference=4)
    frames = shoot(map(moved, slope()[0], true))
    result = fuselab.fuse_stack(frames, align=model if asked else "auto")
    assert simplest_model(result.transforms) == model
    assert np.mean(corner_errors(result.transforms, true)) < 0.3


def test_large_frames_are_measured_reduced_and_placed_at_full_size():
    scene = texture((1500, 1700)) / np.float32(255)
    true = [np.array([[1.03, 0.01, -90.3], [-0.01, 1.03, 61.6], [0, 0, 1]]), np.eye(3)]
    frames = [moved(scene, transform) for transform in true]
    with pytest.warns(fuselab.FuselabWarning, match="turn or zoom.*subject='photo'"):
        assert fuselab.fuse_stack(frames).subject == "specimen"
    result = fuselab.fuse_stack(frames, subject="photo")
    assert max(corner_errors(result.transforms, true, scene.shape)) < 0.1


def test_a_drift_too_slow_to_see_between_neighbours_is_followed():
    scene = texture((100, 120)) / np.float32(255)
    true = [np.array([[1, 0, 0.08 * (i - 30)], [0, 1, 0], [0, 0, 1]]) for i in range(60)]
    result = fuselab.fuse_stack(shoot([moved(scene, t) for t in true], noise=4))
    assert max(corner_errors(result.transforms, true, scene.shape)) < 0.3


@pytest.mark.parametrize("method", ["adaptive", "bs-qebif"])
def test_the_crop_is_what_every_frame_covers(method):
    scene = texture((140, 160))
    frames = [
        scene[10 + dy : 130 + dy, 10 + dx : 150 + dx] for dy, dx in [(5, -7), (0, 0), (-3, 2)]
    ]
    cropped = fuselab.fuse_stack(frames, method=method)
    assert cropped.crop == (slice(5, 117), slice(2, 133))
    assert psnr(cropped.image, frames[1][cropped.crop]) > 45
    assert psnr(fuselab.fuse_stack(frames, method=method, crop=False).image, frames[1]) > 42


@pytest.mark.parametrize("stranger", [0, 2, 4, 7])
def test_a_frame_of_something_else_is_left_out_by_name(stranger):
    frames = shoot(slope()[0])
    frames[stranger] = texture((*SIZE, 3))
    with pytest.warns(fuselab.FuselabWarning) as told:
        result = fuselab.fuse_stack(frames, crop=False)
    assert str(told[0].message).startswith(f"frame {stranger}: does not match")
    assert result.dropped == (stranger,)
    assert result.reference != stranger
    assert np.median(result.depth[:, 218:228]) == pytest.approx(6, abs=0.3)


@pytest.mark.parametrize("shape", [(96, 128), (96, 128, 3)])
def test_frames_that_share_nothing_are_refused(shape):
    with pytest.raises(fuselab.FuselabError, match=r"no other frame shows the same.*align='none'"):
        fuselab.fuse_stack([texture(shape, seed) for seed in range(3)])


@pytest.mark.filterwarnings("ignore:.*is not what its frames show")
@pytest.mark.parametrize(
    ("options", "matched"),
    [
        ({"align": "none"}, True),
        ({"match_exposure": False}, False),
        ({"method": "bs-qebif"}, False),
        ({"method": "bs-qebif", "match_exposure": True}, True),
    ],
)
def test_exposure_and_white_balance_are_matched_when_they_should_be(options, matched):
    frames, truth = slope()
    tinted = [
        frame * np.float32([0.8, 0.9, 1]) if i < 2 else frame for i, frame in enumerate(frames)
    ]
    image = fuselab.fuse_stack(shoot(tinted), crop=False, **options).image
    red = image[:, :40, 0].mean() / truth[:, :40, 0].mean()
    assert (abs(red - 1) < 0.015) == matched
