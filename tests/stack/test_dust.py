"""Dust, hot pixels and burnt-in labels, which stay on the sensor while the subject moves."""

import json
import warnings
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from scipy import ndimage

import fuselab
from fuselab._core.work import no_progress
from fuselab._retouch.file import read_record, write_record
from fuselab._retouch.sources import BrushSources, open_for_retouching
from fuselab._stack.sensor.hot_pixels import spikes
from fuselab._stack.sensor.marks import SensorMarks
from fuselab._stack.settings import StackSettings
from simulation import sensor

shoot = cache(sensor.shoot)
SHAKEN = 4  # a seed whose frames move by several pixels everywhere


def saved(frames):
    files = [Path(f"frames/{index}.png") for index in range(len(frames))]
    Path("frames").mkdir()
    for file, frame in zip(files, frames, strict=True):
        fuselab.write(file, frame)
    return files


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_a_dirty_sensor_gives_what_a_clean_one_would(dtype):
    stack = shoot(SHAKEN)
    scale = {np.uint8: 1, np.uint16: 257, np.float32: 1 / 255}[dtype]
    dirty = [frame.astype(dtype) * dtype(scale) for frame in stack.dirty]
    before = np.array(dirty)
    clean = fuselab.fuse_stack(stack.clean, crop=False).image
    kept, removed = (
        fuselab.fuse_stack(dirty, crop=False, dust=dust, dtype=np.uint8) for dust in (False, True)
    )
    assert cv2.PSNR(kept.image, clean) < 42 < 48 < cv2.PSNR(removed.image, clean)
    assert kept.spots == ()
    for place in (*stack.dust, *stack.hot_pixels):
        assert np.hypot(*(removed.spots - place).T).min() < 1
    np.testing.assert_array_equal(dirty, before)


@pytest.mark.slow
def test_spots_are_placed_in_large_frames_as_in_small_ones():
    stack = shoot(SHAKEN)

    def fused(frames):
        large = [cv2.resize(f, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC) for f in frames]
        return fuselab.fuse_stack(large, crop=False)

    clean, dirty = fused(stack.clean), fused(stack.dirty)
    misses = [np.hypot(*(dirty.spots - (5 * place + 2)).T).min() for place in stack.dust]
    assert np.median(misses) < 0.5
    assert clean.spots == ()


@pytest.mark.parametrize("seed", [2, 3, 145, 153, 188])
def test_specks_on_the_subject_stay(seed):
    assert fuselab.fuse_stack(sensor.shoot(seed, specks=40).clean).spots == ()


def test_nothing_is_removed_from_frames_that_do_not_move():
    assert fuselab.fuse_stack([shoot(SHAKEN).dirty[5]] * 6).spots == ()
    with pytest.warns(fuselab.FuselabWarning, match="is not what its frames show"):
        assert fuselab.fuse_stack(shoot(SHAKEN).dirty, align="none").spots == ()


@pytest.mark.parametrize("colour", [0, 255])
def test_a_burnt_in_date_and_scale_bar_stay_legible(colour):
    ink = np.zeros(sensor.SIZE, np.uint8)
    cv2.putText(ink, "24.05.2026", (190, 215), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 255, 1)
    ink[28:32, 30:90] = 255
    share = ink[..., None] / 255
    frames = [np.uint8(f + share * (colour - f.astype(float))) for f in shoot(SHAKEN).clean]
    result = fuselab.fuse_stack(frames, crop=False)
    with warnings.catch_warnings(action="ignore"):  # the check sees the smear too
        smeared = fuselab.fuse_stack(frames, crop=False, dust=False).image
    near = cv2.dilate(ink, np.ones((5, 5))) > 0
    errors = [np.abs(i - frames[5].astype(float))[near].mean() for i in (result.image, smeared)]
    assert errors[0] < 4 < 12 < errors[1]
    assert result.spots == ()


@pytest.mark.parametrize("shape", [(30, 41), (30, 41, 3)])
def test_spikes_are_the_peaks_that_stand_above_their_ring(shape):
    frame = (255 * np.random.default_rng(0).random(shape) ** 30).astype(np.uint8) // 2
    frame = np.where(np.random.default_rng(1).random(shape) < 0.3, frame, 0).astype(np.uint8)
    values = np.atleast_3d(frame).astype(float)
    ring = np.pad(np.zeros((3, 3)), 1, constant_values=1)[..., None]
    stands = values - ndimage.maximum_filter(values, footprint=ring) > 0.05 * 255
    peaks = stands & (values == ndimage.maximum_filter(values, (3, 3, 1)))
    expected = {(x + 2, y + 2) for y, x in np.argwhere(peaks.any(axis=2)[2:-2, 2:-2]).tolist()}
    assert len(expected) > 10
    assert spikes(frame, 255) == expected


def test_one_line_says_what_was_done(cli):
    saved(shoot(SHAKEN).dirty)
    line = (
        "photo: aligned (similarity), removed 10 dust spots, removed 10 hot pixels, cropped 9% of"
    )
    assert cli("stack", "frames", "-o", "a.png").err.splitlines()[-1].startswith(line)
    assert line in cli("stack", ".", "--batch", "-o", "results").err
    assert "removed" not in cli("stack", "frames", "-o", "b.png", "--no-dust").err
    plain = cli("stack", "frames", "-o", "c.png", "--align", "none", "--no-match-exposure")
    assert plain.err.endswith("photo: fused as it is\n")


def test_a_retouch_file_replays_its_own_corrections(cli):
    stack = shoot(SHAKEN)
    opened = open_for_retouching(saved(stack.dirty), StackSettings(), None)
    sources = BrushSources(opened, no_progress)
    rows, columns = fuselab.fuse_stack(stack.dirty).crop
    assert cv2.PSNR(sources[5][0], stack.clean[5][rows, columns]) > 48
    write_record(Path("a.json"), sources.record)
    stored = json.loads(Path("a.json").read_text())
    Path("b.json").write_text(json.dumps(stored | {"marks": {}}))
    for name, dust in {"a": True, "b": False}.items():
        cli("stack", "frames", "-o", f"{name}.png", "--retouch", f"{name}.json")
        expected = fuselab.fuse_stack(stack.dirty, dust=dust).image
        np.testing.assert_array_equal(fuselab.read(f"{name}.png"), expected)


def test_a_retouch_file_of_release_1_has_no_corrections():
    stored = Path(__file__).parents[1] / "release/stored"
    (file,) = (
        f for f in stored.rglob("*retouch*.json") if json.loads(f.read_text())["version"] == 1
    )
    record = read_record(file)
    assert (record.result.dust, record.marks) == (False, SensorMarks())


@pytest.mark.slow
def test_the_rendered_dusty_stack(data):
    scene, inner = data / "hard/dust-19", np.s_[20:-20, 20:-20]
    image = fuselab.fuse_stack(scene / "frames", crop=False).image
    assert cv2.PSNR(image[inner], fuselab.read(scene / "truth.png")[inner]) >= 40


@pytest.mark.parametrize("channel", [0, 2])
def test_the_hue_that_jpeg_spreads_around_a_hot_pixel_goes_with_it(channel):
    frame = np.full((48, 48, 3), 60, np.uint8)
    frame[22:25, 22:25, channel] += np.uint8(180 * np.outer([0.5, 1, 0.5], [0.5, 1, 0.5]))
    saved = cv2.imdecode(cv2.imencode(".jpg", frame[..., ::-1])[1], -1)[..., ::-1]
    mended = SensorMarks(hot_pixels=((23, 23),)).removed_from(saved)
    assert np.ptp(saved, axis=2)[19:28, 19:22].max() >= 20
    assert np.ptp(mended, axis=2).max() < 16
