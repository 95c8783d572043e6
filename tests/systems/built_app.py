"""The built app from end to end, moved, and with no Python on the PATH. See ``make test-app``."""

import io
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from PIL import Image

import fuselab
from raw_files import light_of, shoot_dng
from scenes import banded_stack, psnr, texture
from viewing import Viewer

BUILD = Path(__file__).parents[2] / "build"
SHARP = texture((120, 160))
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


@dataclass
class App:
    folder: Path
    command: list
    variables: dict
    pictures: Path
    drive: str = ""

    def start(self, *arguments):
        named = [f"{self.drive}{each}" if isinstance(each, Path) else each for each in arguments]
        return subprocess.Popen(
            [*self.command, *named], cwd=self.folder, env=self.variables, **PIPES
        )

    def opened(self):
        """What the browser has been given."""
        return Path(self.variables["HOME"], "opened").read_text()

    def run(self, *arguments):
        process = self.start(*arguments)
        try:
            out, err = process.communicate(timeout=300)
        finally:
            process.kill()
        return process.returncode, (out + err).decode(errors="replace")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


def prepare_wine(prefix, wine, variables):
    """Wine 8 lacks a library that Windows 10 has. It goes into Wine, and not into the app."""
    library = prefix / "drive_c/windows/system32/bcryptprimitives.dll"
    if not prefix.exists():
        subprocess.run([wine, "winecfg", "-v", "win10"], env=variables, check=True)
    if not library.exists():
        flags = ["-target", "x86_64-windows-gnu", "-O3", "-g0", "-mcpu=x86_64_v2", "-shared", "-s"]
        source = Path(__file__).with_name("random_bytes.c")
        zig = [sys.executable, "-m", "ziglang", "cc"]
        subprocess.run([*zig, *flags, source, "-o", library], check=True)


@pytest.fixture(scope="module", params=["linux", "windows"])
def app(request, tmp_path_factory):
    home = tmp_path_factory.mktemp(request.param)
    folder, programs = home / "Мои программы" / "fuselab 1", home / "bin"
    for made in folder.parent, programs, home / "Pictures":
        made.mkdir()
    for name in "sh", "readlink":
        (programs / name).symlink_to(shutil.which(name))
    script(programs / "browser", f'echo "$1" >> "{home}/opened"')
    variables = {"HOME": str(home), "PATH": str(programs), "LC_ALL": "C.UTF-8"}
    variables |= {"PYTHONHOME": "another-python", "BROWSER": "browser"}
    if request.param == "linux":
        app = App(folder, [folder / "fuselab"], variables, home / "Pictures")
    else:
        wine = shutil.which("wine")
        assert wine, "install Wine"
        prefix = BUILD / "app-wine"
        (home / "browser.bat").write_text('@echo %1>> "%~dp0opened"\n')
        variables |= {
            "PATH": os.defpath,  # for Debian's script; Wine gives programs a PATH of its own
            "BROWSER": f"Z:{home}/browser.bat".replace("/", "\\"),
            "FUSELAB_HOME": f"Z:{home}/data",
            "WINEPREFIX": str(prefix),
            "WINEDEBUG": "-all",
            # Microsoft's libraries, from the app. With Wine 8's OpenMP, LibRaw's pixels are wrong.
            "WINEDLLOVERRIDES": "ucrtbase,vcomp140=n,b;mscoree,mshtml=",
        }
        prepare_wine(prefix, wine, variables)
        (user,) = (path for path in prefix.glob("drive_c/users/*") if path.name != "Public")
        app = App(folder, [wine, folder / "fuselab.exe"], variables, user / "Pictures", "Z:")
    built = BUILD / "app" / f"fuselab-{request.param}"
    shutil.move(built, folder)  # not copied, or it could still use the files where it was built
    yield app
    shutil.move(folder, built)


@pytest.fixture
def frames(tmp_path):
    folder = tmp_path / "Съёмка в поле" / "жук & 100% 1"
    for index, frame in enumerate(banded_stack(SHARP)):
        fuselab.write(folder / f"кадр {index}.png", frame)
    return folder


def is_sharp(path):
    best_frame = max(psnr(frame, SHARP) for frame in banded_stack(SHARP))
    return psnr(fuselab.read(path), SHARP) > best_frame + 6


def test_a_dropped_folder_is_stacked(app, frames):
    earlier = frames.with_name(f"{frames.name}-stacked.tif")
    earlier.write_bytes(b"edited")
    code, said = app.run(frames)
    assert code == 0, said
    assert is_sharp(frames.with_name(f"{frames.name}-stacked-2.tif"))
    assert earlier.read_bytes() == b"edited"


def test_it_reads_raw_and_heif(app, tmp_path, cli):
    (tmp_path / "raw").mkdir()
    (tmp_path / "heif").mkdir()
    heif = Path(__file__).parents[1] / "io/files/turned.heic"
    for index, frame in enumerate(banded_stack(texture((120, 160, 3)))):
        shoot_dng(tmp_path / f"raw/{index}.dng", 0.5 * light_of(frame))
        shutil.copy(heif, tmp_path / f"heif/{index}.heic")
    for name in "raw", "heif":
        code, said = app.run("stack", tmp_path / name, "-o", tmp_path / f"{name}.tif")
        assert code == 0, said
    assert cli("stack", "raw", "-o", "here.tif").code == 0
    assert psnr(fuselab.read("raw.tif"), fuselab.read("here.tif"), white=65535) > 50
    assert psnr(fuselab.read(tmp_path / "heif.tif"), fuselab.read(heif)) > 40


def test_a_failure_is_left_to_read(app, tmp_path):
    (tmp_path / "empty").mkdir()
    assert app.run(tmp_path / "empty")[0] == 1
    assert "holds no images" in (tmp_path / "fuselab-messages.txt").read_text()
    assert "fuselab-messages.txt" in app.opened()


def test_it_is_the_command_too(app, tmp_path):
    code, said = app.run("demo", "-o", tmp_path / "my demo")
    assert code == 0, said
    assert fuselab.read(tmp_path / "my demo/before-and-after.png").std() > 10


class AppViewer(Viewer):
    def __init__(self, app):
        self.process = app.start()
        self.address = self.process.stdout.readline().decode().strip()
        assert self.address, self.process.stderr.read()
        self.host, self.root = urlsplit(self.address)[1:3]

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate(timeout=60)  # the pipes stay open if Python outlives the launcher


def test_starting_it_serves_the_viewer(app, frames):
    with AppViewer(app) as viewer:
        status, page = viewer.request("GET", viewer.root)
        assert (status, page.lower().startswith(b"<!doctype html>")) == (200, True)
        viewer.drop(frames)
        status, tile = viewer.request("GET", f"{viewer.root}api/tiles/frame-0/0/0/0")
        assert (status, Image.open(io.BytesIO(tile)).size) == (200, (160, 120))
        assert "saved" in viewer.post("export", kind="tif")
    exported = app.pictures / "кадр 0-stacked.tif"
    try:
        assert is_sharp(exported)
    finally:
        exported.unlink()
    assert viewer.address in app.opened()


# What a file manager does with a drop, in the library that GNOME's, Xfce's and others use.
LAUNCH = """
import ctypes as c, os, sys
gio = c.CDLL("libgio-2.0.so.0")
def call(name, *arguments):
    gio_function = gio[name]
    gio_function.restype = c.c_void_p
    return c.c_void_p(gio_function(*arguments))
entry = call("g_desktop_app_info_new_from_filename", os.fsencode(sys.argv[1]))
files = call("g_list_append", None, call("g_file_new_for_path", os.fsencode(sys.argv[2])))
sys.exit(not gio.g_app_info_launch(entry, files, None, None))
"""


@pytest.mark.parametrize("app", ["linux"], indirect=True)
def test_a_drop_on_the_desktop_entry(app, frames):
    script(Path(app.variables["PATH"], "xterm"), 'shift; exec "$@"')
    launch = [sys.executable, "-I", "-c", LAUNCH, app.folder / "fuselab.desktop", frames]
    # The pipes close when the launched program has ended.
    done = subprocess.run(launch, env=app.variables, input=b"", capture_output=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert is_sharp(frames.with_name(f"{frames.name}-stacked.tif"))


def test_it_has_its_libraries_licences_and_no_video_codecs(app):
    licences = app.folder / "licences"
    installed = [path.name.removesuffix(".dist-info") for path in app.folder.rglob("*.dist-info")]
    folders = {path.name.lower().replace("_", "-") for path in licences.iterdir()}
    assert {name.lower().replace("_", "-") for name in installed} < folders
    assert "PYTHON SOFTWARE FOUNDATION" in next(licences.glob("python-3*/LICENSE")).read_text()
    assert "LESSER GENERAL" in next(licences.glob("rawpy-*/**/LICENSE.LibRaw")).read_text()
    for gpl in "*x264*", "*x265*", "libreadline*", "av":
        assert not list(app.folder.rglob(gpl))
