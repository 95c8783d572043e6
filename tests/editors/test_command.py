"""The Lua that both plug-ins share, and what can be checked of Lightroom's without it."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

from fuselab._io.formats import raw

PLUGINS = Path(__file__).parents[2] / "plugins"
SHARED = PLUGINS / "darktable" / "fuselab_command.lua"


def test_the_plugins_know_the_same_raw_files():
    lists = re.search(r'RAW_SUFFIXES = "(.*)"\s+\.\. "(.*)"', SHARED.read_text())
    assert {f".{suffix}" for suffix in "".join(lists.groups()).split()} == set(raw.SUFFIXES)


@pytest.mark.skipif(not shutil.which("luac5.1"), reason="Lua 5.1 is not installed")
def test_lightrooms_version_of_lua_compiles_its_files():
    files = [SHARED, *PLUGINS.glob("fuselab.lrplugin/*.lua")]
    assert subprocess.run(["luac5.1", "-p", *files], check=False).returncode == 0
