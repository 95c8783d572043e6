import tracemalloc

import cv2
import msgspec
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import fuselab
from fuselab._core import memory
from fuselab._filters import planes
from fuselab._stack.adaptive import collapse, finest, labels
from fuselab._stack.adaptive.noise import estimate_noise, sample_blocks
from fuselab._stack.adaptive.tuning import tuned
from plain_adaptive import plain_adaptive
from scenes import gray_lytro, psnr, texture
from stacks import SIZE, moved, shake, shoot, slope

AS_THEY_ARE = {"align": "none", "match_exposure": False}


@pytest.mark.parametrize("area", [np.s_[:, :], np.s_[:131, :77], np.s_[:, :, 1]])
@pytest.mark.parametrize("noise", [0.5, 6])
def test_streaming_equals_the_plain_formulas(area, noise, monkeypatch):
    monkeypatch.setattr(labels.Labels, "add", lambda *_: None)
    frames = [frame[area] for frame in shoot(slope()[0], noise)]
    estimate = estimate_noise(sample_blocks(frames[0]), sample_blocks(frames[-1]))
    stack = torch.tensor(np.array([np.atleast_3d(frame) for frame in frames])).movedim(-1, 1)
    expected = plain_adaptive(stack.float(), estimate, msgspec.structs.asdict(tuned()))
    image = fuselab.fuse_stack(frames, dtype=np.float32, **AS_THEY_ARE).image
    np.testing.assert_allclose(255 * np.atleast_3d(image), expected.movedim(0, -1), atol=0.05)


def test_noise_estimate_is_near_the_true_band_variance():
    frames = slope()[0]
    noise = np.random.default_rng(0).normal(0, 4, (2, *SIZE, 3)).astype(np.float32)
    band = noise[0] - cv2.pyrUp(cv2.pyrDown(noise[0]))
    found = estimate_noise(*(sample_blocks(255 * frames[i] + noise[i]) for i in (0, -1)))
    assert found.luma == pytest.approx(band.var() / 3, rel=0.2)
    assert found.chroma == pytest.approx(band.var() * 2 / 3, rel=0.2)


@given(
    st.integers(1, 40),
    st.integers(1, 40),
    st.sampled_from([(), (3,)]),
    st.sampled_from([np.uint8, np.uint16, np.float64]),
)
def test_identical_frames_of_any_size_come_back_unchanged(height, width, channels, dtype):
    image = texture((40, 40, *channels))[:height, :width]
    image = (image / 256 if dtype is np.float64 else image).astype(dtype)
    result = fuselab.fuse_stack([image] * 3, align="none")
    np.testing.assert_array_equal(result.image, image, strict=True)
    assert result.confidence.max() == 0


def test_depth_follows_the_slope_and_confidence_the_detail():
    frames = shoot(slope(name="gravel")[0])
    for frame in frames:
        frame[:60] = 90
    result = fuselab.fuse_stack(frames)
    assert np.abs(result.depth[80:] - np.linspace(0, 7, SIZE[1])).mean() < 0.35
    assert result.confidence[:20].mean() + 0.2 < result.confidence[80:].mean()


def test_sharpness_trades_noise_for_detail():
    frames = shoot(slope()[0], noise=5)
    grain = [fuselab.metrics.ag(fuselab.fuse_stack(frames, sharpness=s).image) for s in (0, 0.5, 1)]
    assert grain[0] < 0.97 * grain[1] < 0.97**2 * grain[2]


@pytest.mark.parametrize("name", ["coffee", "gravel"])
def test_a_gap_in_the_stack_is_reported_and_a_whole_stack_is_not(name):
    frames = shoot(slope(tuple(range(12)), 1.2, name, far=11)[0])
    fuselab.fuse_stack(frames)
    with pytest.warns(fuselab.FuselabWarning, match="frame 3 and frame 4: .* sharp in neither"):
        fuselab.fuse_stack(frames[:4] + frames[8:])


def test_any_number_of_threads_gives_the_same_bytes(monkeypatch):
    large = [cv2.resize(frame, (900, 700)) for frame in slope()[0][::3]]
    frames = list(map(moved, large, shake("similarity", 3, 1)))
    results = []
    for threads in "13":
        monkeypatch.setenv("FUSELAB_THREADS", threads)
        results.append(fuselab.fuse_stack(frames))
    np.testing.assert_array_equal(results[0].image, results[1].image)
    np.testing.assert_array_equal(results[0].depth, results[1].depth)


@pytest.mark.slow
def test_memory_does_not_grow_with_the_frame_count(tmp_path, monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    paths = [tmp_path / f"{index}.tif" for index in range(8)]
    for path, frame in zip(paths, shoot(slope()[0]), strict=True):
        fuselab.write(path, cv2.resize(frame, (1040, 800)))

    def peak(count):
        tracemalloc.start()
        fuselab.fuse_stack(((paths + paths[::-1]) * 3)[:count])
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(2)
    assert peak(48) < 1.1 * peak(24)  # up to that many are sampled at once


@pytest.mark.parametrize(("kind", "least"), [("clean", 42.7), ("noisy", 39), ("handheld", 40)])
def test_psnr_on_rendered_stacks(data, kind, least):
    inner = np.s_[20:-20, 20:-20]
    scores = [
        psnr(
            fuselab.fuse_stack(scene / "frames", crop=False).image[inner],
            fuselab.read(scene / "truth.png")[inner],
        )
        for scene in data.glob(f"truth/{kind}-*")
    ]
    assert np.mean(scores) >= least


def test_qg_on_lytro(data):
    pairs = gray_lytro(data)
    fused = [fuselab.fuse_stack(pair, align="none").image for pair in pairs]
    assert np.mean(list(map(fuselab.metrics.qg, fused, pairs))) >= 0.758


@pytest.mark.parametrize("scale", [1, np.uint16(200)])
def test_the_finest_level_gives_the_same_from_the_disk_and_in_any_bands(monkeypatch, scale):
    frames = [frame * scale for frame in shoot(slope()[0], 4)]
    expected = fuselab.fuse_stack(frames, **AS_THEY_ARE).image
    monkeypatch.setattr(finest, "_MOST_IN_MEMORY", 0)
    monkeypatch.setattr(planes, "_BAND_PIXELS", 23 * SIZE[1])
    monkeypatch.setattr(collapse, "_ROWS_AT_ONCE", 30)
    np.testing.assert_array_equal(fuselab.fuse_stack(frames, **AS_THEY_ARE).image, expected)


def test_a_stack_that_cannot_fit_is_refused_before_a_frame_is_read(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2e9)
    frames = [np.broadcast_to(np.uint16(value), (10_000, 10_000, 3)) for value in (1, 2)]
    with pytest.raises(fuselab.FuselabError, match=r"needs about 2\.5 GB .* 2\.0 GB is free"):
        fuselab.fuse_stack(frames)
