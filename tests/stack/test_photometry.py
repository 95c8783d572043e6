"""A specimen's objects keep their light, and the projections are NumPy's."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import fuselab
from simulation.volumes import photometry_field
from stacks import moved, shake, shoot, slope


@pytest.mark.parametrize("haze", [0, 1], ids=["confocal", "widefield"])
@pytest.mark.parametrize("shape", ["beads", "nuclei"])
def test_dim_and_bright_objects_keep_the_light_of_their_best_slice(shape, haze):
    random = np.random.default_rng(7)
    specimen, targets, _ = photometry_field(shape, haze, (10, 600), random)
    light = fuselab.fuse_stack(specimen.record(random)).image - (100 + specimen.background)
    kept = [light[t.mask].sum() / specimen.field[t.best_slice][t.mask].sum() for t in targets]
    assert np.median(kept) == pytest.approx(1, abs=0.05)
    assert min(kept) > 0.75


def test_a_bright_nucleus_cuts_no_seam_into_a_dim_one_beneath_it():
    y, x = np.indices((96, 96))
    light = np.full((14, 96, 96), 20.0)
    light[2:5] += 4000 * (np.hypot(x - 40, y - 48) < 10)
    light[9:12] += 300 * (dim := np.hypot(x - 54, y - 48) < 10)
    image = fuselab.fuse_stack(np.random.default_rng(0).poisson(light).astype(np.uint16)).image
    beside = dim & (np.hypot(x - 40, y - 48) > 12)
    assert image[beside].min() > 240


def test_the_background_is_not_raised_by_its_noise():
    volume = np.random.default_rng(0).normal(500, 10, (30, 128, 128)).round().astype(np.uint16)
    volume[12, 10:14, 10:14] += 900
    image = fuselab.fuse_stack(volume).image
    assert abs(image[40:].mean() - 500) < 2 < (volume.max(axis=0)[40:].mean() - 500) / 5
    np.testing.assert_array_equal(image[10:14, 10:14], volume[12, 10:14, 10:14])


def test_a_beads_height_is_found_between_slices_and_empty_space_has_none():
    z, y, x = np.indices((12, 64, 64))
    light = 900 * np.exp(-((z - 4.3) ** 2) / 4 - ((y - 20) ** 2 + (x - 30) ** 2) / 8)
    volume = np.random.default_rng(0).poisson(light + 30).astype(np.uint16)
    height = fuselab.fuse_stack(volume, z_step=2).height
    assert height[20, 30] == pytest.approx(8.6, abs=0.4)
    assert np.isnan(height[40:]).mean() > 0.99


@pytest.mark.parametrize("focus", [3.0, 6.4])
def test_a_clear_cells_height_is_where_its_contrast_reverses(focus):
    random, inside = np.random.default_rng(0), np.hypot(*(np.indices((96, 96)) - 48)) < 25
    phase = ndimage.gaussian_filter(inside * random.uniform(0, 1.5, inside.shape), 1)
    squared = np.add.outer(*[np.fft.fftfreq(96) ** 2] * 2)
    wave = np.fft.fft2(np.exp(1j * phase))
    light = [abs(np.fft.ifft2(wave * np.exp(-9j * (z - focus) * squared))) ** 2 for z in range(11)]
    result = fuselab.fuse_stack(random.poisson(8000 * np.array(light)).astype(np.uint16), z_step=1)
    assert result.dropped == ()
    assert np.median(result.height[inside]) == pytest.approx(focus, abs=0.3)


@pytest.mark.parametrize("method", ["sum", "min", "max"])
@pytest.mark.parametrize("dtype", ["u1", "u2", "i2", "u4", "i8", "f4", "f8"])
def test_projections_are_numpys(method, dtype):
    random = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        volume = random.normal(1e4, 1 / 3, (9, 40, 50)).astype(dtype)
    else:
        limits = np.iinfo(dtype)
        volume = random.integers(
            max(limits.min, -(2**58)), min(limits.max, 2**58), (9, 40, 50), dtype
        )
    volume[:, :12, :20] = 0
    image = fuselab.fuse_stack(volume, method=method).image
    np.testing.assert_array_equal(image, getattr(np, method)(volume, axis=0))
    np.testing.assert_array_equal(fuselab.project(volume, method=method), image)


def test_a_projection_of_photos_is_aligned_only_on_request():
    frames = shoot(map(moved, slope()[0], shake("similarity", 8, 1)))
    frames[2] //= 8
    plain = fuselab.fuse_stack(frames, method="max")
    np.testing.assert_array_equal(plain.image, np.max(frames, axis=0))
    del frames[2]
    assert fuselab.fuse_stack(frames, method="max", align="similarity").image.size < frames[0].size


def test_best_is_the_sharpest_slice_as_it_is():
    random = np.random.default_rng(0)
    spots = 4e4 * (random.random((64, 64)) > 0.99)
    volume = random.poisson([ndimage.gaussian_filter(spots, 1 + abs(z - 5)) + 50 for z in range(8)])
    np.testing.assert_array_equal(fuselab.fuse_stack(volume, method="best").image, volume[5])


def test_a_sum_is_written_whole_or_refused(tmp_path, cli):
    volume = np.full((4, 20, 20), 60000, np.uint16)
    tifffile.imwrite(tmp_path / "z.tif", volume, photometric="minisblack")
    assert cli("stack", tmp_path / "z.tif", "--method", "sum", "-o", tmp_path / "a.tif").code == 0
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif"), volume.sum(axis=0))
    refused = cli("stack", tmp_path / "z.tif", "--method", "sum", "-o", tmp_path / "a.png")
    assert "its sum reaches 240000" in refused.err
