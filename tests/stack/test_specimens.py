"""Microscope stacks, whose slices differ in content, and whose values are data."""

import numpy as np
import pytest
import tifffile
from scipy import ndimage

import fuselab
from scenes import psnr
from simulation.volumes import random_specimen, seeded_specimen
from stacks import shoot, slope


def untouched(volume):
    return fuselab.fuse_stack(volume, align="none", match_exposure=False).image


def beads(count=12, seed=0, **options):
    random = np.random.default_rng(seed)
    return random_specimen(count, random, shape="beads", size=96, peak=200, **options).record(
        random
    )


def two_layers():
    random = np.random.default_rng(0)
    light = np.zeros((12, 96, 96))
    for z in (2, 9):
        light[z, *random.integers(0, 96, (2, 60))] = 8000
    return random.poisson(ndimage.gaussian_filter(light, (0.7, 1.5, 1.5)) + 20).astype(np.uint16)


@pytest.mark.parametrize(
    "volume",
    [
        beads,
        two_layers,
        lambda: beads(2, seed=3),
        lambda: beads(60, haze=1),
        lambda: (two_layers() // 2).astype(np.uint8),
        lambda: (two_layers()[..., None] * [0.1, 0.5, 0]).astype(np.uint8),
    ],
)
def test_a_still_specimen_is_left_as_it_is(volume):
    result = fuselab.fuse_stack(volume())
    assert result.dropped == ()
    np.testing.assert_array_equal(result.image, untouched(volume()))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(300, 312))
def test_no_seeded_volume_is_moved(seed):
    specimen, random = seeded_specimen(seed)
    volume = specimen.record(random)
    np.testing.assert_array_equal(fuselab.fuse_stack(volume).image, untouched(volume))


@pytest.mark.parametrize("name", ["spots", "golgi", "envelopes", "mitotic-plate"])
@pytest.mark.parametrize("as_array", [False, True])
def test_real_volumes_are_left_as_they_are(data, name, as_array):
    path = data / f"microscope/{name}.tif"
    volume = tifffile.imread(path)
    image = fuselab.fuse_stack(volume if as_array else path).image
    np.testing.assert_array_equal(image, untouched(volume))
    assert (image <= volume.max(axis=0)).all()


@pytest.mark.parametrize(
    ("name", "slices", "colour"),
    [
        ("golgi", np.s_[8:11], 255),
        ("mitotic-plate", np.s_[1:5], 255),
        ("envelopes", np.s_[3:10], [0, 255, 30]),
    ],
)
def test_so_are_a_few_of_their_slices_in_8_bits_or_in_colour(data, name, slices, colour):
    volume = tifffile.imread(data / f"microscope/{name}.tif")[slices]
    shown = np.multiply.outer(volume / volume.max(), colour).astype(np.uint8)
    np.testing.assert_array_equal(fuselab.fuse_stack(shown).image, untouched(shown))


@pytest.mark.parametrize(
    "drift",
    [np.outer(np.arange(16), [0.3, -0.2]), np.random.default_rng(1).normal(0, 2, (16, 2))],
    ids=["slide", "vibration"],
)
def test_likely_drift_is_reported_and_corrected_on_request(drift):
    random = np.random.default_rng(0)
    volume = random_specimen(150, random, shape="beads").record(random, drift)
    with pytest.warns(fuselab.FuselabWarning, match=r"seem to drift.*align='translation'"):
        np.testing.assert_array_equal(fuselab.fuse_stack(volume).image, untouched(volume))
    result = fuselab.fuse_stack(volume, align="translation")
    found = np.array([transform[:2, 2] for transform in result.transforms])
    np.testing.assert_allclose(found, drift[8] - drift, atol=0.3)


@pytest.mark.filterwarnings("ignore:.*share too little")
@pytest.mark.parametrize("seed", range(4))
def test_a_few_objects_are_never_laid_on_each_other_to_align_them(seed):
    random = np.random.default_rng(seed)
    drift = np.outer(np.arange(16) - 8, [0.3, -0.2])
    volume = random_specimen(9, random, shape="beads").record(random, drift)
    result = fuselab.fuse_stack(volume, align="translation")
    found = np.array([transform[:2, 2] for transform in result.transforms])
    assert np.abs(found + drift).max() < np.abs(drift).max() + 0.5


def test_a_stereo_microscopes_slide_is_corrected_and_nothing_is_cropped():
    shifts = np.outer(np.arange(8) - 4, [0.4, 1.3])
    frames = [
        ndimage.shift(f[..., 1], by, mode="nearest")
        for f, by in zip(slope()[0], shifts, strict=True)
    ]
    result = fuselab.fuse_stack(np.array(shoot(np.clip(frames, 0, 1))))
    assert (result.subject, result.image.shape) == ("specimen", frames[0].shape)
    np.testing.assert_allclose([t[1::-1, 2] for t in result.transforms], -shifts, atol=0.4)


def test_a_specimens_light_is_evened_out_only_on_request():
    frames = np.array(shoot(slope()[0]))[..., 1] * 16.0
    fading = (frames * np.linspace(1, 0.7, 8)[:, None, None]).astype(np.uint16)
    np.testing.assert_array_equal(fuselab.fuse_stack(fading, align="none").image, untouched(fading))
    flicker = (frames * np.array([1, 0.8, 0.95, 0.75, 1, 0.85, 1, 0.8])[:, None, None]).astype("u2")
    steady = untouched(frames.astype(np.uint16))
    np.testing.assert_array_equal(fuselab.fuse_stack(flicker).image, untouched(flicker))
    evened = fuselab.fuse_stack(flicker, match_exposure=True).image
    assert np.abs(evened / 16 - steady / 16).mean() < 1


@pytest.mark.parametrize(
    ("scale", "offset", "dtype"),
    [
        (1, 32768, np.uint16),
        (1, 900, np.uint16),
        (1, -600, np.int16),
        (1, -30000, np.int16),
        (1000, 10**9, np.int32),
        (1, -110.5, np.float32),
        (1e-3, 0, np.float32),
        (1e-25, 0, np.float32),
        (1e25, 0, np.float32),
        (1, 1e12, np.float64),
    ],
)
def test_the_result_does_not_depend_on_an_offset_or_a_scale(scale, offset, dtype):
    volume = beads(40).astype(np.float64)
    image = fuselab.fuse_stack((volume * scale + offset).astype(dtype)).image
    assert image.dtype == dtype
    expected = fuselab.fuse_stack(volume).image
    np.testing.assert_allclose((image.astype(float) - offset) / scale, expected, atol=0.6)


@pytest.mark.parametrize("method", ["lap", "gf", "bs-qebif"])
def test_other_methods_fuse_negative_values(method):
    frames = np.array(shoot(slope()[0][::3]))[..., 1]
    image = fuselab.fuse_stack(frames.astype(np.int16) - 100, method=method).image
    assert psnr(image + 100, fuselab.fuse_stack(frames, method=method).image) > 35


@pytest.mark.parametrize("method", ["adaptive", "max"])
def test_nan_stays_only_where_no_slice_has_a_value(method):
    volume = beads(40).astype(np.float32)
    expected = fuselab.fuse_stack(volume, method=method).image
    for z, plane in enumerate(volume):
        plane[:, : 4 + z] = np.nan
    volume = np.concatenate([volume, np.full_like(volume[:1], np.nan)])
    image = fuselab.fuse_stack(volume, method=method).image
    np.testing.assert_array_equal(np.isnan(image), np.isnan(volume).all(axis=0))
    assert np.abs(ndimage.uniform_filter((image - expected)[:, 32:], 9)).mean() < 1


def test_max_is_numpys():
    volume = beads().astype(np.float32) / 7 - 90
    np.testing.assert_array_equal(fuselab.fuse_stack(volume, method="max").image, volume.max(0))


def test_values_with_no_white_are_stretched_into_a_narrower_type_with_a_warning():
    volume = np.array([np.full((40, 40), -5.0), np.tile(np.linspace(-5, 15, 40), (40, 1))])
    with pytest.warns(fuselab.FuselabWarning, match="from -5 to 15 are stretched"):
        image = fuselab.fuse_stack(volume, method="max", align="none", dtype=np.uint8).image
    assert image[0, [0, 13, 39]].tolist() == [0, 85, 255]


def test_measurements_are_not_resampled_for_a_fraction_of_a_pixel():
    frames = [
        ndimage.shift(f[..., 1], (0, 0.18 * z), mode="nearest") for z, f in enumerate(slope()[0])
    ]
    counts = (np.array(frames).clip(0) * 4000).astype(np.uint16)
    np.testing.assert_array_equal(fuselab.fuse_stack(counts).image, untouched(counts))
    assert fuselab.fuse_stack(shoot(frames)).transforms[0][0, 2] > 0.2


def test_a_frame_that_ripples_is_left_out():
    frames = [frame[..., 1] for frame in shoot(slope()[0])]
    grid = np.indices(frames[0].shape)
    rippled = grid + 2 * np.sin(grid[::-1] / 6)
    frames[0] = ndimage.map_coordinates(frames[0], rippled, order=1, mode="nearest")
    with pytest.warns(fuselab.FuselabWarning, match="frame 0: does not match"):
        assert fuselab.fuse_stack(frames).dropped == (0,)
