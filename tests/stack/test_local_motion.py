"""Wind, parallax and legs."""

from unittest import mock

import cv2
import numpy as np
import pytest

import fuselab
from fuselab._core.work import no_progress
from fuselab._retouch.file import write_record
from fuselab._retouch.sources import BrushSources, open_for_retouching
from fuselab._simulate.defocus import Layer, render
from fuselab._stack.adaptive.labels import Labels
from fuselab._stack.open import open_source
from fuselab._stack.run import Run
from fuselab._stack.settings import StackSettings
from scenes import psnr
from simulation.motion import displaced, seen_from, settled_psnr, sway
from stacks import SIZE, flat, photo, shoot, slope

LOCAL = StackSettings(align="local")


def windy():
    random = np.random.default_rng(0)
    frames = slope()[0]
    return shoot(
        [displaced(f, sway(SIZE, 1.2 * (i != 4), random)).clip(0, 1) for i, f in enumerate(frames)]
    )


def fused(frames, **options):
    return fuselab.fuse_stack(frames, crop=False, **options).image


def test_wind_is_followed_by_default():
    truth = slope()[1].round().astype(np.uint8)
    plain = settled_psnr(fused(windy(), align="homography"), truth)
    assert settled_psnr(fused(windy()), truth) > plain + 3


@pytest.mark.slow
def test_parallax_is_followed_by_default():
    disc = cv2.circle(flat(0), (130, 100), 60, 1, cv2.FILLED)
    scene = [Layer(photo("gravel"), flat(1), flat(1)), Layer(photo(), disc, flat(6))]
    steps = np.random.default_rng(0).normal(0, 0.35, (8, 2)) * (np.arange(8) != 4)[:, None]
    frames = shoot([render(seen_from(scene, step), z, 0.7) for z, step in enumerate(steps)])
    truth = (255 * render(scene, 0, 0)).round().astype(np.uint8)
    plain = settled_psnr(fused(frames, align="homography"), truth)
    assert settled_psnr(fused(frames), truth) > plain + 1.5


@pytest.mark.parametrize("name", ["coffee", "astronaut"])
def test_defocus_is_not_read_as_motion(name):
    frames = shoot(slope(aperture=1.5, name=name)[0])
    np.testing.assert_array_equal(fused(frames, align="local"), fused(frames))
    assert Run.start(open_source(frames, LOCAL), LOCAL).plan.local is None


def test_two_frames_are_followed_on_request():
    frames = slope((2, 5))[0]
    bump = 3 * np.exp(-np.square(np.indices(SIZE).T - (100, 130)).sum(axis=2).T / 1500)
    frames = shoot(
        [displaced(frames[0], np.dstack([bump, bump]).astype(np.float32)).clip(0, 1), frames[1]]
    )
    local = Run.start(open_source(frames, LOCAL), LOCAL).plan.local
    np.testing.assert_allclose(np.abs(local.fields[0][100, 130]), 3, atol=0.7)


def with_leg(tip, focus):
    leg = cv2.line(flat(0), (130, 190), tip, 1, 6)
    scene = [Layer(photo("chelsea"), flat(1), flat(2)), Layer(np.zeros((*SIZE, 3)), leg, flat(3))]
    return render(scene, focus, 0.6)


def without_labels(frames):
    with mock.patch.object(Labels, "add", return_value=None):
        return fused(frames, align="none")


def test_a_leg_that_jumps_is_taken_from_one_frame():
    poses = [(80, 110)] * 3 + [(180, 110)] * 4
    frames = shoot([with_leg(tip, focus) for focus, tip in enumerate(poses)])
    image, blended = fused(frames), without_labels(frames)

    def has_leg(image, tip):
        x, y = np.mean([tip, tip, (130, 190)], axis=0).astype(int)
        return image[y, x].mean() < 0.7 * 255 * photo("chelsea")[y, x].mean()

    assert [has_leg(blended, tip) for tip in set(poses)] == [True, True]
    assert sorted(has_leg(image, tip) for tip in set(poses)) == [False, True]
    assert psnr(image[:80], blended[:80]) > 45


@pytest.mark.slow
def test_any_number_of_threads_gives_the_same_bytes(monkeypatch):
    images = []
    for threads in (1, 3):
        monkeypatch.setenv("FUSELAB_THREADS", str(threads))
        before = cv2.getNumThreads()
        cv2.setNumThreads(threads)
        images.append(fused(windy()))
        cv2.setNumThreads(before)
    np.testing.assert_array_equal(*images)


def test_a_retouch_file_replays_the_local_alignment(tmp_path):
    files = [tmp_path / f"{index}.png" for index in range(8)]
    for file, frame in zip(files, windy(), strict=True):
        fuselab.write(file, frame)
    painted = BrushSources(open_for_retouching(files, StackSettings(), None), no_progress)
    write_record(tmp_path / "strokes.json", painted.record)
    reopened = open_for_retouching(files, StackSettings(), tmp_path / "strokes.json")
    assert reopened.record.local_motion == "all over"
    np.testing.assert_array_equal(BrushSources(reopened, no_progress)[0][0], painted[0][0])


def test_a_retouch_file_finds_its_frames_though_they_come_in_another_order(tmp_path):
    files = [tmp_path / f"{index}.png" for index in range(3)]
    for file, frame in zip(files, shoot(slope()[0][3:6]), strict=True):
        fuselab.write(file, frame)
    painted = BrushSources(open_for_retouching(files, StackSettings(), None), no_progress)
    write_record(tmp_path / "strokes.json", painted.record)
    as_taken = [files[2], *files[:2]]
    reopened = open_for_retouching(as_taken, StackSettings(), tmp_path / "strokes.json")
    assert list(reopened.source.files) == files
