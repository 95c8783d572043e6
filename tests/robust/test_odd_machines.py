"""A run succeeds whatever state its cache and its streams are in."""

import os
import subprocess
import sys

import pytest

import fuselab
from scenes import banded_stack, texture

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name != "posix", reason="uses a shell")]


def test_a_spoiled_kernel_cache_is_compiled_again(tmp_path):
    (tmp_path / "tiny.py").write_text(
        "from fuselab._core.jit import kernel\n@kernel\ndef twice(x):\n    return 2 * x\n"
    )

    def run(before=""):
        command = [sys.executable, "-c", f"import tiny; {before}print(tiny.twice(4))"]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        return subprocess.check_output(command, cwd=tmp_path, env=environment)

    full_disk = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (0, 0)); "
    assert run(full_disk) == run() == b"8\n"
    for pattern in "*.nbc", "*.nbi":
        (file,) = tmp_path.rglob(pattern)
        file.write_bytes(b"")
        assert run() == b"8\n"
        assert file.stat().st_size > 0


@pytest.mark.parametrize("redirection", ["2>&-", "<&- >&- 2>&-", "2>&1 | true"])
def test_closed_streams(tmp_path, redirection):
    for index, frame in enumerate(banded_stack(texture())):
        fuselab.write(tmp_path / f"in/a/{index}.png", frame)
        fuselab.write(tmp_path / f"in/b/{index}.png", frame)
    command = f'"$0" -m fuselab stack --batch in -o out --method ave --align none {redirection}'
    subprocess.run(["sh", "-c", command, sys.executable], cwd=tmp_path, check=True)
    assert fuselab.read(tmp_path / "out/b.tif").shape == (96, 128)
