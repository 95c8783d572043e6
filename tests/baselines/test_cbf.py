import numpy as np
import pytest

from fuselab._baselines.cbf import CbfOptions, fuse_cbf
from fuselab._core.arrays import to_gray
from fuselab._filters.cross_bilateral import cross_bilateral


def noise(*shape):
    return np.random.default_rng(0).uniform(0, 255, shape).astype(np.float32)


def plain_weights(image, other):
    detail = np.pad(image - cross_bilateral(image, other, 5, 1.8, 25), 2, "reflect")
    weights = np.zeros(image.shape)
    for y, x in np.ndindex(image.shape):
        window = detail[y : y + 5, x : x + 5]
        weights[y, x] = sum(np.linalg.eigvalsh(np.cov(w)).sum() for w in (window, window.T))
    return weights


def test_weights_are_the_sums_of_the_eigenvalues():
    a, b = noise(2, 13, 16)
    plain = np.average([a, b], 0, [plain_weights(a, b), plain_weights(b, a)])
    np.testing.assert_allclose(fuse_cbf([a, b], CbfOptions()), plain, atol=1e-3)


def test_colour_takes_the_weights_of_its_gray():
    sources = list(noise(3, 20, 21, 3))
    gray = fuse_cbf([to_gray(source) for source in sources], CbfOptions())
    np.testing.assert_allclose(to_gray(fuse_cbf(sources, CbfOptions())), gray, atol=1e-2)


def test_detail_wins_over_none_and_flat_sources_share():
    dark, light = (np.full((15, 15), level, np.float32) for level in (10, 201))
    np.testing.assert_array_equal(fuse_cbf([dark, light], CbfOptions()), 105.5)
    textured = noise(15, 15)
    np.testing.assert_allclose(fuse_cbf([dark, textured, light], CbfOptions()), textured, atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7, 3), (3, 1), (19, 22, 3)])
@pytest.mark.parametrize(
    "options",
    [
        CbfOptions(),
        CbfOptions(radius=1, sigma_space=0.1, sigma_range=0.1, covariance_radius=1),
        CbfOptions(radius=25, sigma_space=100, sigma_range=1e4, covariance_radius=25),
    ],
)
def test_the_result_lies_between_the_sources(shape, options):
    a, b = noise(2, *shape)
    np.testing.assert_array_equal(fuse_cbf([a, a], options), a, strict=True)
    fused = fuse_cbf([a, b], options)
    assert (np.abs(fused - (a + b) / 2) <= np.abs(a - b) / 2 + 1e-3).all()
