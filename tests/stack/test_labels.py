"""Glints, things that move and smooth objects, which contrast alone gets wrong."""

import cv2
import numpy as np
import pytest

import fuselab
from fuselab._simulate.defocus import Layer, expose, render
from scenes import psnr
from stacks import SIZE, flat, photo

BACKDROP = Layer(photo("gravel"), flat(1), flat(0))
STEEL = np.full((*SIZE, 3), (0.3, 0.32, 0.4), np.float32)


def stacked(scenes, aperture, order=1, noise=1):
    """The result of one scene a frame, focused on depths 0, 1, 2 and so on."""
    random = np.random.default_rng(0)
    frames = [expose(render(s, i, aperture), noise, random) for i, s in enumerate(scenes)]
    return fuselab.fuse_stack(frames[::order], align="none", match_exposure=False, subject="photo")


def truth(scene):
    return expose(render(scene, 0, 0), 0, np.random.default_rng(0))


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("depth", [0, 3])
def test_a_clipped_glint_keeps_its_size_and_its_depth(order, depth):
    colour = cv2.circle(STEEL.copy(), (100, 90), 2, (6, 6, 6), cv2.FILLED)
    scene = [Layer(colour, flat(1), flat(depth))]
    result, around = stacked([scene] * 7, 2, order), np.s_[70:110, 80:120]
    assert np.count_nonzero(result.image[around][..., 1] > 110) in range(13, 18)  # it has 13
    assert psnr(result.image[around], truth(scene)[around]) > 35
    assert np.abs(result.depth[84:97, 94:107] - range(7)[::order][depth]).mean() < 1


def test_the_frame_with_the_sharp_glints_is_no_intruder():
    colour = photo("chelsea") / 3
    for place in (40, 40), (95, 75), (130, 35), (200, 150):
        cv2.circle(colour, place, 2, (6, 6, 6), cv2.FILLED)
    random, scene = np.random.default_rng(0), [Layer(colour, flat(1), flat(3))]
    frames = [expose(render(scene, focus, 2.5), 1, random) for focus in range(7)]
    result = fuselab.fuse_stack(frames, subject="photo")
    assert np.count_nonzero(result.image[..., 1] > 200) < 4 * 18


def test_a_white_subject_that_hides_no_light_gets_no_dark_rim():
    disc = cv2.circle(flat(0), (120, 100), 40, 1, cv2.FILLED)
    scene = [Layer(STEEL, flat(1), flat(0)), Layer(np.ones_like(STEEL), disc, flat(3))]
    assert np.abs(stacked([scene] * 7, 1.5).image.astype(int) - truth(scene)).max() < 25


@pytest.mark.parametrize("order", [1, -1])
def test_swaying_blades_are_as_one_frame_shows_them(order):
    def tuft(moment):
        blades, random = flat(0), np.random.default_rng(moment)
        for x in range(90, 160, 12):
            cv2.line(blades, (x, 150), (x + int(random.integers(-7, 8)), 80), 1, 2)
        return [Layer(STEEL, flat(1), flat(1)), Layer(2.5 * STEEL, blades, flat(1))]

    scenes, tips = [tuft(moment) for moment in range(3)], np.s_[75:125, 75:170]
    image = stacked(scenes, 0.5, order).image
    frames = [255 * render(scene, focus, 0.5) for focus, scene in enumerate(scenes)]
    assert max(psnr(image[tips], frame[tips]) for frame in frames) > 28


def test_a_walker_is_whole_or_left_out():
    def street(x):
        body = cv2.ellipse(flat(0), (x, 100), (10, 26), 0, 0, 360, 1, cv2.FILLED)
        return [BACKDROP, Layer(photo("chelsea") * np.float32([1, 0.3, 0.3]), body, flat(0))]

    scenes = [street(x) for x in (100, 112, 124)]
    image, path = stacked(scenes, 0.4).image, np.s_[65:135, 80:145]
    assert max(psnr(image[path], truth(scene)[path]) for scene in [*scenes, [BACKDROP]]) > 30


@pytest.mark.parametrize("noise", [5, 10])
def test_plain_areas_keep_an_even_grain(noise):
    scene = [Layer(STEEL, flat(1), flat(0)), Layer(photo("gravel"), flat(0), flat(3))]
    scene[1].alpha[:, :80] = 1
    gray = stacked([scene] * 8, 1, noise=noise).image.mean(axis=2)
    grain = gray - cv2.blur(gray, (5, 5))
    beside, far = grain[:, 86:92].std(), grain[:, 150:].std()
    one_frame = noise * np.sqrt(0.5 + 0.34) / np.sqrt(3)
    assert 0.15 * one_frame < far < 0.45 * one_frame
    assert beside == pytest.approx(far, rel=0.4)
