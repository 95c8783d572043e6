"""A run succeeds whatever state its streams are in."""

import os
import subprocess
import sys

import pytest

import fuselab
from scenes import banded_stack, texture

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="uses a shell")]


@pytest.mark.parametrize("redirection", ["2>&-", "<&- >&- 2>&-", "2>&1 | true"])
def test_closed_streams(tmp_path, redirection):
    for index, frame in enumerate(banded_stack(texture())):
        fuselab.write(tmp_path / f"in/a/{index}.png", frame)
        fuselab.write(tmp_path / f"in/b/{index}.png", frame)
    command = f'"$0" -m fuselab stack --batch in -o out --method ave --align none {redirection}'
    subprocess.run(["sh", "-c", command, sys.executable], cwd=tmp_path, check=True)
    assert fuselab.read(tmp_path / "out/b.tif").shape == (96, 128)
