import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hatchling.builders.wheel import WheelBuilder
from packaging.requirements import Requirement

import fuselab

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    builder = WheelBuilder(str(ROOT))
    (built,) = builder.build(directory=str(tmp_path_factory.mktemp("dist")), versions=["standard"])
    with zipfile.ZipFile(built) as archive:
        yield archive


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_the_wheel_has_the_weights_the_pages_and_all_else(wheel):
    files = (path for path in (ROOT / "src" / "fuselab").rglob("*.*") if path.is_file())
    expected = {p.relative_to(ROOT / "src").as_posix() for p in files if p.parent.name[:2] != "__"}
    assert "fuselab/_stack/qnn-live.safetensors" in expected
    assert {name for name in wheel.namelist() if name.startswith("fuselab/")} == expected


def test_the_wheel_is_for_one_system_and_every_python(wheel):
    assert re.search(r"-py3-none-(manylinux|macosx|win)_\w+\.whl$", wheel.filename)


def test_a_read_only_install_works(wheel, tmp_path):
    """A file in a folder's place cannot be written into, even by root."""
    wheel.extractall(tmp_path / "site")
    for module in list((tmp_path / "site").rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    fuselab.write(tmp_path / "a.png", np.arange(16, dtype=np.uint8).reshape(4, 4))
    command = ["-m", "fuselab", "score", tmp_path / "a.png", tmp_path / "a.png", "--metrics=mi"]
    done = python(*command, PYTHONPATH=str(tmp_path / "site"), HOME=str(tmp_path / "home"), PATH="")
    assert (done.stdout.split()[-1], done.stderr) == ("4.0000", "")


def test_importing_and_help_load_nothing_heavy():
    loaded = python("-X", "importtime", "-m", "fuselab", "--help").stderr.split()
    assert "typer" in loaded
    assert not {"numpy", "cv2", "scipy", "matplotlib", "torch"} & set(loaded)


@pytest.mark.parametrize("command", ["stack", "thermal", "view"])
def test_a_command_that_does_not_score_starts_without_the_metrics(command):
    code = f"import sys, fuselab._cli.{command}; print('fuselab.metrics' in sys.modules)"
    assert python("-c", code).stdout.strip() == "False"


def test_version(cli):
    assert cli("--version").out == f"fuselab {fuselab.__version__}\n"
    assert f"version: {fuselab.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_shell_can_complete_a_flag(cli, monkeypatch):
    monkeypatch.setenv("_FUSELAB_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "fuselab stack --sharp")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert cli().out.split() == ["--sharpness"]


@pytest.mark.parametrize(
    ("module", "extra", "command"),
    [
        ("torch", "torch", "train . -o w.safetensors"),
        ("skimage.data", "demo", "demo"),
        ("uvicorn", "view", "view"),
    ],
)
def test_a_command_names_its_missing_extra(cli, monkeypatch, module, extra, command):
    monkeypatch.setitem(sys.modules, module, None)
    cli(*command.split()).refused("pip install", f"[{extra}]")


def test_a_uv_tool_is_not_told_to_use_pip(cli, monkeypatch, tmp_path):
    (tmp_path / "uv-receipt.toml").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setitem(sys.modules, "torch", None)
    outcome = cli("train", ".", "-o", "w.safetensors")
    outcome.refused("uv tool install", "[photo,torch]")
    assert "pip" not in outcome.err


@pytest.mark.parametrize("system", ["darwin arm64", "darwin x86_64", "linux x86_64", "win32 AMD64"])
def test_the_pins_fit_the_requirements_on_every_system(system):
    """Renewing the pins from pip freeze drops their markers, which only a Mac would notice."""
    environment = dict(zip(["sys_platform", "platform_machine"], system.split(), strict=True))

    def in_force(lines):
        requirements = (Requirement(line) for line in lines if not line.startswith("#"))
        return [r for r in requirements if not r.marker or r.marker.evaluate(environment)]

    lines = (ROOT / "constraints.txt").read_text().splitlines()
    pins = {pin.name: str(pin.specifier).removeprefix("==") for pin in in_force(lines)}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for group in project["dependencies"], *project["optional-dependencies"].values():
        for wanted in in_force(group):
            assert wanted.name not in pins or pins[wanted.name] in wanted.specifier, wanted
