"""The order of a folder's frames."""

import pytest
from PIL import Image

from fuselab._io.find import argument_files, frame_files

ORIGINAL, FRACTION, MODIFIED = 36867, 37521, 306


def shoot(path, second=None, tag=ORIGINAL, fraction=""):
    exif, time = Image.Exif(), f"2024:05:01 10:00:{second or 0:02}"
    if tag == MODIFIED:
        exif[tag] = time
    elif second is not None:
        exif[34665] = {tag: time, FRACTION: fraction}
    Image.new("L", (8, 8)).save(path, exif=exif.tobytes())
    return path


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".webp"])
@pytest.mark.parametrize("seconds", [(1, 2, 3, 4), (1, 2, 2, 3), (1, 1, 1, 1), (1, 1, 2, 2)])
@pytest.mark.parametrize("prefix", ["DSC_", "DSC0", "P501"])
def test_a_counter_that_wraps_is_followed(tmp_path, suffix, seconds, prefix):
    files = [
        shoot(tmp_path / f"{prefix}{number:04}{suffix}", second)
        for number, second in zip((9998, 9999, 1, 2), seconds, strict=True)
    ]
    assert frame_files(tmp_path) == files
    assert frame_files(tmp_path / f"*{suffix}") == files
    assert argument_files(sorted(files)) == files


def test_fractions_of_a_second_count_and_ties_keep_the_names_order(tmp_path):
    shots = {"z": "05", "img2": "3", "img10": "30", "a": "75"}
    files = [shoot(tmp_path / f"{name}.jpg", 1, fraction=part) for name, part in shots.items()]
    assert frame_files(tmp_path) == files


def test_a_list_made_by_hand_keeps_its_order(tmp_path):
    files = [shoot(tmp_path / f"{second}.jpg", second) for second in (2, 3, 1)]
    assert argument_files(files) == files


def test_names_decide_unless_every_frame_has_a_capture_time(tmp_path):
    files = [shoot(tmp_path / f"{n}.jpg", second) for n, second in enumerate((9, 5, None, 1))]
    assert frame_files(tmp_path) == files


def test_an_exports_date_is_no_capture_time(tmp_path):
    files = [shoot(tmp_path / f"{n}.jpg", second, MODIFIED) for n, second in enumerate((9, 5, 1))]
    assert frame_files(tmp_path) == files
