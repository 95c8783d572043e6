"""Causes, remedies, and where a warning points."""

import re
import threading
from pathlib import Path

import numpy as np
import pytest

import fuselab
from fuselab._cli.terminal import as_flag
from fuselab._core.errors import Advice, warn, warnings_to, worded
from fuselab._core.work import ordered_map
from fuselab._viewer.wording import for_the_page
from scenes import banded_stack, texture


def test_each_front_end_words_its_own_remedy():
    error = fuselab.FuselabError("a.tif: drifts", "shoot again", Advice("use {crop}", crop=False))
    assert error.cause == "a.tif: drifts"
    assert str(error) == "a.tif: drifts; shoot again, or use crop=False"
    assert worded(error, as_flag) == "a.tif: drifts; shoot again, or use --no-crop"
    assert for_the_page(error) == "a.tif: drifts; shoot again"


def test_only_the_command_line_names_flags():
    package = Path(fuselab.__file__).parent
    library = [file for file in package.rglob("*.py") if "_cli" not in file.parts]
    assert package / "_core" / "errors.py" in library
    library.remove(package / "_io" / "dji.py")  # its flags are those of the program that it runs
    for file in library:
        without_quoted_commands = re.sub(r"``.*?``", "", file.read_text(encoding="utf-8"))
        assert not re.search(r"--[a-z]{2,}", without_quoted_commands), file


def test_a_warning_points_at_the_callers_line():
    frames = [*banded_stack(texture(), 3), np.zeros((96, 128), np.uint8)]
    with pytest.warns(fuselab.FuselabWarning) as caught:
        fuselab.fuse_stack(frames)
    assert {warning.filename for warning in caught} == {__file__}


def test_a_listener_hears_its_own_work_and_no_other_threads():
    mine, theirs = [], []
    other = threading.Thread(target=warnings_to(theirs.append)(lambda: warn("theirs")))
    with warnings_to(mine.append):
        other.start()
        other.join()
        list(ordered_map(warn, ["a", "b", "c"]))
    assert [list(map(str, heard)) for heard in (mine, theirs)] == [["a", "b", "c"], ["theirs"]]
