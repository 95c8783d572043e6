import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fuselab._align.models import project
from fuselab._align.warp import Field, warp
from scenes import texture

ONE = np.ones(1)


def waves(x, y):
    return 0.5 + 0.2 * np.sin(0.9 * x + 0.3 * y) + 0.2 * np.cos(0.2 * x - 1.1 * y)


@given(st.integers(0, 999), st.sampled_from([0.002, 0.05, 0.3]))
def test_samples_a_known_function_where_the_homography_says(seed, size):
    spread = size * np.array([[1, 1, 40], [1, 1, 40], [1e-3, 1e-3, 0]])
    transform = np.eye(3) + np.random.default_rng(seed).uniform(-spread, spread)
    y, x = np.indices((300, 420))
    u, v = project(transform, np.column_stack([x.ravel(), y.ravel()])).T.reshape(2, *x.shape)
    inside = (u > 3) & (u < 416) & (v > 3) & (v < 296)
    warped = warp(waves(x, y).astype(np.float32), transform, x.shape, ONE, (0.0, 1.0))[0]
    assert np.abs(warped - waves(u, v))[inside].max() < 0.03


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_whole_pixel_shifts_copy_and_edges_repeat(dtype):
    planes = texture((3, 40, 50)).astype(dtype)
    shift = np.array([[1, 0, 7], [0, 1, -4], [0, 0, 1.0]])
    expected = np.pad(planes, [(0, 0), (4, 0), (0, 7)], mode="edge")[:, :40, 7:]
    np.testing.assert_array_equal(
        warp(np.dstack(list(planes)), shift, (40, 50), np.ones(3), (0.0, 255.0)), expected
    )


def test_gains_round_and_saturate():
    image = np.full((4, 4, 3), 101, np.uint8)
    gained = warp(image, np.eye(3), (4, 4), np.array([0.7, 1, 3]), (0.0, 250.0))
    assert gained[:, 0, 0].tolist() == [71, 101, 250]


def test_a_coarse_field_is_added_before_the_transform():
    y, x = np.indices((300, 420))

    def offsets(x, y):
        return np.dstack([3 * np.sin(y / 50 + x / 90), 4 * np.cos(x / 60)]).astype(np.float32)

    coarse_y, coarse_x = 2 * np.indices((160, 220)) - 6
    field = Field(offsets(coarse_x, coarse_y), step=0.5, left=3, top=3)
    transform = np.array([[1.01, 0.02, -3], [-0.02, 0.99, 4], [1e-5, 0, 1]])
    warped = warp(waves(x, y).astype(np.float32), transform, x.shape, ONE, (0.0, 1.0), field)
    places = project(transform, (np.dstack([x, y]) + offsets(x, y)).reshape(-1, 2))
    error = warped[0] - waves(*places.T).reshape(x.shape)
    assert np.abs(error[25:-25, 25:-25]).max() < 0.01
