"""Finding stacks by what the shots show, and by the order in which they were taken."""

from datetime import datetime, timedelta
from itertools import accumulate

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from fuselab import FuselabWarning
from fuselab._jobs import scenes
from fuselab._jobs.groups import find_groups
from fuselab._viewer.card import stacks_under
from scenes import texture

pytestmark = pytest.mark.filterwarnings("error")
SHAPE = (120, 160)


def sweep(seed, count=5):
    """The focus moves from the left to the right."""
    sharp = texture(SHAPE, seed)
    blurred = cv2.GaussianBlur(sharp, (0, 0), 3)
    depth = np.linspace(0, 1, SHAPE[1])
    shares = (np.exp(-(((depth - focus) / 0.4) ** 2)) for focus in np.linspace(0, 1, count))
    return [(share * sharp + (1 - share) * blurred).astype(np.uint8) for share in shares]


def snapshots(*seeds):
    return [texture(SHAPE, seed) for seed in seeds]


def card(folder, frames, pauses=1, names=None, orientations=None):
    """``pauses`` are the seconds between shots, or ``None`` for files with no capture time."""
    names = names or [f"IMG_{number:04}.jpg" for number in range(len(frames))]
    steps = np.broadcast_to(pauses or 0, len(frames) - 1).tolist()
    for index, seconds in enumerate(accumulate([0, *steps])):
        exif = Image.Exif()
        exif[274] = orientations[index] if orientations else 1
        if pauses is not None:
            fired = datetime(2024, 5, 1, 10) + timedelta(seconds=seconds)
            exif[34665] = {36867: f"{fired:%Y:%m:%d %H:%M:%S}"}
        (folder / names[index]).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(frames[index]).save(folder / names[index], exif=exif, quality=95)
    return [folder / name for name in names]


def found(folder, gap=None):
    return [list(group.files) for group in find_groups(folder, gap, [])]


@pytest.mark.parametrize("pauses", [0, 1, 20, None])
@pytest.mark.parametrize("lengths", [(2, 2, 2), (3, 4, 5), (7, 2, 6)])
def test_a_new_scene_starts_a_stack_whatever_the_pauses(tmp_path, pauses, lengths):
    frames = [frame for seed, count in enumerate(lengths) for frame in sweep(seed, count)]
    files = card(tmp_path, frames, pauses)
    first, second, _ = accumulate(lengths)
    assert found(tmp_path) == [files[:first], files[first:second], files[second:]]


@pytest.mark.parametrize("pauses", [2, None])
def test_snapshots_around_a_stack_are_named(tmp_path, pauses):
    other_size = texture((90, 160), 9)
    files = card(tmp_path, [*snapshots(1, 2), *sweep(0, 3), other_size, *snapshots(3)], pauses)
    with pytest.warns(FuselabWarning, match="0000.jpg, IMG_0001.jpg, IMG_0005.jpg, IMG_0006.jpg:"):
        assert found(tmp_path) == [files[2:5]]
    stack, everything = stacks_under(tmp_path)
    assert (list(stack.files), list(everything.files)) == (files[2:5], files)
    assert "IMG_0006.jpg" in stack.remarks[0].cause


@pytest.mark.parametrize(
    ("pace", "pause", "takes"),
    [(1, 30, 2), (0, 11, 2), (12, 300, 2), (60, 900, 2), (0, 8, 1), (3, 32, 1), (12, 40, 1)],
)
def test_a_long_pause_tells_two_sweeps_of_one_scene_apart(tmp_path, pace, pause, takes):
    files = card(tmp_path, sweep(0) * 2, [pace] * 4 + [pause] + [pace] * 4)
    assert found(tmp_path) == ([files] if takes == 1 else [files[:5], files[5:]])


@pytest.mark.parametrize("after", range(7))
def test_a_sweep_that_goes_on_after_a_pause_is_one_stack(tmp_path, after):
    files = card(tmp_path, sweep(0, 8), [90 if step == after else 1 for step in range(7)])
    assert found(tmp_path) == [files]


def test_a_frame_that_has_lost_its_capture_time_stays_in_its_stack(tmp_path):
    files = card(tmp_path, sweep(0) * 2, [1] * 4 + [60] + [1] * 4)
    for index in 0, 7:
        Image.fromarray(sweep(0)[index % 5]).save(files[index], quality=95)
    assert found(tmp_path) == [files[:5], files[5:]]


def test_a_given_gap_goes_by_pauses_alone(tmp_path):
    files = card(tmp_path, sweep(0, 4) + sweep(1, 2), [1, 6, 1, 1, 1])
    assert found(tmp_path, gap=5) == [files[:2], files[2:]]


def test_brackets_that_are_focused_by_hand_are_one_stack(tmp_path):
    frames = [cv2.convertScaleAbs(f, alpha=gain) for f in sweep(0, 4) for gain in (1, 0.4, 1.8)]
    files = card(tmp_path, frames, ([0, 0, 20] * 4)[:-1])
    assert found(tmp_path) == [files]


@pytest.mark.parametrize("place", [1, 2, 3, 4])
def test_a_hand_and_a_failed_flash_break_nothing(tmp_path, place):
    frames = sweep(0)
    hand = cv2.GaussianBlur(texture(SHAPE, 7), (0, 0), 9)
    frames[place:place] = [hand, np.zeros(SHAPE, np.uint8)]
    files = card(tmp_path, frames)
    assert found(tmp_path) == [files]


def test_a_finger_on_each_end_does_not_join_two_stacks(tmp_path):
    frames = sweep(0) + sweep(1)
    for index in 0, 4, 5, 9:
        frames[index] = cv2.line(frames[index].copy(), (70, 120), (80, 70), 170, 16)
    files = card(tmp_path, frames)
    assert found(tmp_path) == [files[:5], files[5:]]


def test_a_hand_held_camera_may_move_and_turn_its_tag(tmp_path):
    frames = []
    for index, frame in enumerate(sweep(0, 4)):
        motion = cv2.getRotationMatrix2D((80, 60), 2 * index, 1 + 0.04 * index)
        motion[:, 2] += 7 * index
        frames.append(cv2.warpAffine(frame, motion, SHAPE[::-1], borderMode=cv2.BORDER_REFLECT))
    files = card(tmp_path, frames, orientations=[1, 6, 8, 3])
    assert found(tmp_path) == [files]


@pytest.mark.parametrize("gap", [None, 5])
@pytest.mark.parametrize("given", ["", "DCIM"])
def test_a_stack_runs_on_in_a_cameras_next_folder(tmp_path, gap, given):
    names = [f"DCIM/100NIKON/DSC_{number}.JPG" for number in (9997, 9998, 9999)]
    names += [f"DCIM/101NIKON/DSC_000{number}.JPG" for number in (1, 2, 3, 4)]
    files = card(tmp_path, sweep(0) + sweep(1, 2), [1, 0, 0, 1, 9, 1], names)
    groups = find_groups(tmp_path / given, gap, [])
    assert {group.name: list(group.files) for group in groups} == {
        "100NIKON-DSC_9997": files[:5],
        "101NIKON-DSC_0003": files[5:],
    }
    assert [list(stack.files) for stack in stacks_under(tmp_path)] == [files[:5], files[5:]]


@pytest.mark.parametrize("folders", [("100_GRAM", "200_GRAM"), ("20240501", "20340501"), "ab"])
def test_folders_that_a_person_made_stay_apart(tmp_path, folders):
    names = [f"{folder}/{number}.jpg" for folder in folders for number in range(3)]
    files = card(tmp_path, sweep(0, 6), names=names)
    groups = find_groups(tmp_path, None, [])
    assert [(g.name, list(g.files)) for g in groups] == [
        (folders[0], files[:3]),
        (folders[1], files[3:]),
    ]


@pytest.mark.parametrize("channels", [("c1", "c2"), ("DAPI", "GFP")])
def test_names_that_may_hide_channels_are_not_stacked(tmp_path, channels):
    names = [f"cells {z} {channel}.png" for z in range(3) for channel in channels]
    card(tmp_path, sweep(0, 6), None, names)
    (group,) = find_groups(tmp_path, None, [])
    assert "has no capture time (nor do 5 more)" in group.problem.cause


def test_a_damaged_stray_fails_by_itself(tmp_path):
    *files, broken = card(tmp_path, sweep(0, 3) + snapshots(1))
    broken.write_bytes(broken.read_bytes()[:2000])
    stack, failure = find_groups(tmp_path, None, [])
    assert (list(stack.files), stack.problem, failure.files) == (files, None, (broken,))
    assert "damaged" in failure.problem.cause


def test_most_frames_of_a_stack_are_not_decoded(tmp_path, monkeypatch):
    files, read, miniature = card(tmp_path, sweep(0, 31)), [], scenes._miniature
    monkeypatch.setattr(scenes, "_miniature", lambda path: read.append(path) or miniature(path))
    assert found(tmp_path) == [files]
    assert len(read) == 11


def test_raw_files_are_compared_by_their_previews(tmp_path):
    pytest.importorskip("rawpy")
    files = [tmp_path / f"{number}.dng" for number in range(5)]
    for file, frame in zip(files, sweep(0, 2) + sweep(1, 3), strict=True):
        with tifffile.TiffWriter(file) as tiff:
            camera = [(271, "s", 0, "Acme"), (272, "s", 0, "One"), (50706, "B", 4, (1, 4, 0, 0))]
            sensor = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
            tiff.write(np.dstack([frame] * 3), subfiletype=1, subifds=1, extratags=camera)
            tiff.write(np.full((64, 96), 1000, np.uint16), photometric="cfa", extratags=sensor)
    assert found(tmp_path) == [files[:2], files[2:]]
