import numpy as np
import pytest

from fuselab._simulate.defocus import Layer, render
from scenes import texture
from simulation.scenes import flatten, random_scene


def test_a_point_spreads_its_light_evenly_over_a_disc():
    colour, ones = np.zeros((41, 41, 3), np.float32), np.ones((41, 41), np.float32)
    colour[20, 20] = 1
    light = render([Layer(colour, ones, 3 * ones)], focus=1, aperture=4)[..., 0] ** 2.2
    assert light.sum() == pytest.approx(1, abs=1e-3)
    assert light[20, 13:28] == pytest.approx(1 / (np.pi * 8**2), rel=0.01)
    assert light[20, 29] < 1e-6


def test_a_sharp_near_object_hides_the_blur_behind_it_and_a_blurred_one_veils():
    ones = np.ones((20, 40), np.float32)
    left = ones * (np.arange(40) < 20)
    white = np.ones((20, 40, 3), np.float32)
    scene = [Layer(white, ones, 0 * ones), Layer(0 * white, left, ones)]
    np.testing.assert_allclose(render(scene, 1, 5)[..., 0], 1 - left, atol=1e-3)
    assert (render(scene, 0, 5)[10, 19:21, 0] ** 2.2).mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_flattened_scene_has_the_same_truth(seed):
    layers = random_scene([texture((90, 90, 3))], 48, 5, np.random.default_rng(seed))
    assert np.median(np.abs(render(layers, 0, 0) - render([flatten(layers)], 0, 0))) < 1e-4
