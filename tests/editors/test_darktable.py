"""The plug-in in a real darktable, on a display of its own."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile

import fuselab
from raw_files import write_dng
from stacks import shoot, slope

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (shutil.which("darktable") and shutil.which("xvfb-run")),
        reason="darktable and Xvfb are not installed",
    ),
]
PLUGIN = Path(__file__).parents[2] / "plugins" / "darktable"
AWKWARD = '-it\'s "a" $(touch ran) `touch ran` $HOME %s [1] é'

# Each step selects a folder's files, presses the button, and notes the report and the selection.
DRIVER = """
local dt = require "darktable"
local panel = require "fuselab"
local function step(name, program, paths)
  local images = {}
  for index, path in ipairs(paths) do images[index] = dt.database.import(path) end
  dt.control.sleep(300)
  dt.preferences.write("fuselab", "program", "string", program)
  dt.gui.selection(images)
  panel.button.clicked_callback(panel.button)
  local file = io.open(name .. ".txt", "w")
  local first = dt.gui.selection()[1]
  file:write(first.path, "/", first.filename, "\\n", panel.report.text)
  file:close()
end
dt.control.dispatch(function()
  local ok, problem = pcall(function()
    assert(dt.gui.libs.fuselab.visible)
    STEPS
  end)
  if not ok then io.stderr:write(tostring(problem), "\\n") end
  os.exit(ok)
end)
"""


def in_lua(text):
    return f"[==[{text}]==]"


@pytest.fixture(scope="module")
def pressed(tmp_path_factory):
    """Gives a step's frames, the file that was selected afterwards, and the panel's text."""
    home = tmp_path_factory.mktemp("darktable")
    for name in AWKWARD, "raw", "odd":
        (home / name).mkdir()
    tiffs = [home / AWKWARD / f"{AWKWARD}{number}.tif" for number in (8, 9, 10)]
    for path, frame in zip(tiffs, shoot(slope((0, 3.5, 7))[0]), strict=True):
        fuselab.write(path, frame)
    raws = [home / "raw" / f"IMG_{number}.dng" for number in (1, 2)]
    for path in raws:
        write_dng(path, 1000)
    twin, small = raws[0].with_suffix(".jpg"), home / "odd" / "small.tif"
    for path in twin, small:
        fuselab.write(path, np.zeros((40, 60, 3), np.uint8))
    with_a_dud = [home / "odd" / f"shot{number}.tif" for number in range(4)]
    for frame, copy in zip(tiffs, with_a_dud, strict=False):
        shutil.copy(frame, copy)
    fuselab.write(with_a_dud[3], np.zeros_like(fuselab.read(tiffs[0])))
    result = tiffs[0].with_name(f"{tiffs[0].stem}-stacked.tif")
    program = shutil.which("fuselab", path=Path(sys.executable).parent)
    steps = {
        "tiffs": (program, tiffs[::-1]),
        "again": (program, [*tiffs, result]),
        "raws": (program, [*raws, twin]),
        "dud": (program, with_a_dud),
        "one": (program, tiffs[:1]),
        "sizes": (program, [small, tiffs[0]]),
        "no-program": ("/no/fuselab", tiffs),
    }
    calls = (
        f"step('{name}', {in_lua(program)}, {{{', '.join(map(in_lua, paths))}}})"
        for name, (program, paths) in steps.items()
    )
    shutil.copytree(PLUGIN, home / "config" / "lua")
    (home / "config" / "luarc").write_text(DRIVER.replace("STEPS", "\n".join(calls)), "utf-8")
    (home / "cache").mkdir()
    command = ["xvfb-run", "-a", "darktable", "--configdir", home / "config", "-d", "lua"]
    command += ["--cachedir", home / "cache", "--library", ":memory:", "--disable-opencl"]
    command += ["--conf", "ui/show_welcome_screen=FALSE"]
    alone = {"HOME": str(home), "DBUS_SESSION_BUS_ADDRESS": "disabled:", "GDK_BACKEND": "x11"}
    with subprocess.Popen(command, cwd=home, env=os.environ | alone, start_new_session=True) as run:
        try:
            run.wait(300)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(run.pid, signal.SIGTERM)

    def step(name):
        selected, _, report = (home / f"{name}.txt").read_text("utf-8").partition("\n")
        return steps[name][1], Path(selected), report

    return step


def test_the_result_is_imported_beside_frames_whose_names_stay_text(pressed, cli):
    frames, result, report = pressed("tiffs")
    assert result == frames[0].with_name(f"{AWKWARD}8-stacked.tif")
    assert report.startswith(f"imported {result.name}")
    cli("stack", *frames[::-1], "-o", "plain.tif")
    assert np.array_equal(fuselab.read(result), fuselab.read("plain.tif"))
    assert not list(result.parents[1].rglob("ran"))
    assert not list(result.parents[1].glob("cache/fuselab-*"))


def test_a_second_result_neither_replaces_nor_uses_the_first(pressed):
    (*_, first), second, _ = pressed("again")
    assert second.name == f"{AWKWARD}8-stacked-2.tif"
    assert np.array_equal(fuselab.read(first), fuselab.read(second))


def test_raw_frames_give_a_linear_dng(pressed):
    frames, result, report = pressed("raws")
    assert result == frames[0].with_name("IMG_1-stacked.dng"), report
    with tifffile.TiffFile(result) as file:
        pages = [file.pages[0], *(file.pages[0].pages or [])]
        assert tifffile.PHOTOMETRIC.LINEAR_RAW in [page.photometric for page in pages]


def test_a_warning_is_shown(pressed):
    _, result, report = pressed("dud")
    assert result.name == "shot0-stacked.tif"
    assert "\nwarning: " in report


@pytest.mark.parametrize(
    ("name", "words"), [("one", "two or more"), ("sizes", "small.tif"), ("no-program", "its path")]
)
def test_a_failure_is_shown(pressed, name, words):
    frames, selected, report = pressed(name)
    assert selected in frames
    assert report.startswith("error: ")
    assert words in report
