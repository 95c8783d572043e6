import json
import os
import shutil
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from fuselab._cli import main
from fuselab._simulate.night import night_pair
from viewing import browser_program

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_configure():
    # Each of xdist's workers has one core, on which BLAS's and PyTorch's idle threads would spin.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    in_a_browser = [item for item in items if item.get_closest_marker("browser")]
    for item in items:
        if item in in_a_browser or "data" in item.fixturenames:
            item.add_marker(pytest.mark.slow)
    if in_a_browser and not os.environ.get("CI") and not browser_program():
        for item in in_a_browser:
            item.add_marker(pytest.mark.skip("no browser: install Chromium, or set CHROMIUM"))


@pytest.fixture(scope="session", autouse=True)
def own_data_folder(tmp_path_factory):
    """No test may touch the user's recent work."""
    os.environ["FUSELAB_HOME"] = str(tmp_path_factory.mktemp("data-folder"))


@pytest.fixture(scope="session")
def data():
    """The folder of public test images."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("FUSELAB_DATA", default)).absolute()
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop(f"no real data in {folder}; set FUSELAB_DATA")
    return folder


@pytest.fixture(scope="session")
def night():
    """The simulated infrared and visible pair."""
    return night_pair(0)


@pytest.fixture
def symlink(tmp_path_factory):
    """``os.symlink``, which Windows allows only some users, and Wine 8 only pretends to do."""
    link = tmp_path_factory.mktemp("link") / "link"
    with suppress(OSError):
        link.symlink_to(".")
    if not link.is_symlink():
        pytest.skip("symbolic links cannot be made here")
    return os.symlink


class Printed(str):
    """Text in which a path is found whichever way its slashes lean, as they differ on Windows."""

    def __contains__(self, words):
        return words.replace(os.sep, "/") in self.replace(os.sep, "/")


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def complaints(self):
        """The lines on stderr but a stack's summary."""
        return [x for x in self.err.splitlines() if not x.startswith(("photo: ", "specimen: "))]

    def refused(self, *words):
        """The command failed with one line that has all these words, and printed no result."""
        assert self.code == 1, self
        assert self.out == ""
        assert len(self.err.splitlines()) == 1, self.err
        assert all(str(word) in self.err for word in words), self.err


@pytest.fixture
def cli(capfd, tmp_path, monkeypatch):
    """Run the command line in an empty folder, catching what C libraries print too."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Outcome(stopped.value.code, *map(Printed, capfd.readouterr()))

    return run


@pytest.fixture(scope="session")
def exiftool():
    """Gives a file's tags as ExifTool reads them, after setting any that are given."""
    if not shutil.which("exiftool"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("ExifTool is not installed")

    def tags(path, *assignments):
        if assignments:
            subprocess.run(
                ["exiftool", "-q", "-overwrite_original", *assignments, path], check=True
            )
        printed = subprocess.check_output(["exiftool", "-json", "-G0", "-a", "-n", path])
        return json.loads(printed)[0]

    return tags


@pytest.fixture
def dji_program(monkeypatch):
    """Puts on the PATH the one that ``.ci/run`` installs."""
    monkeypatch.setenv("PATH", str(Path(__file__).parents[1] / "build/dji/bin"), os.pathsep)
    if not shutil.which("dji-thermal-cli"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("dji-thermal-cli is not installed")


@pytest.fixture
def no_dji_program(monkeypatch):
    folders = os.environ["PATH"].split(os.pathsep)
    others = (folder for folder in folders if not shutil.which("dji-thermal-cli", path=folder))
    monkeypatch.setenv("PATH", os.pathsep.join(others))
