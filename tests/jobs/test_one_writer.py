"""A folder of results has one writer at a time."""

import subprocess
import sys
from pathlib import Path

import pytest

import fuselab
from scenes import texture

HOLDING = """
from pathlib import Path
from fuselab._jobs.runner import sole_writer
with sole_writer(Path("out/.fuselab")):
    print("held", flush=True)
    input()
"""
COMMANDS = [
    "stack --batch pairs --align=none --method=ave",
    "thermal pairs/ir pairs/vi",
    "bench pairs --methods=max --metrics=en",
]


def test_other_runs_are_refused_until_the_writer_is_killed(cli, monkeypatch):
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    for seed, name in enumerate(["ir/a", "ir/b", "vi/a", "vi/b"]):
        fuselab.write(f"pairs/{name}.png", texture((32, 32), seed))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDING], **pipes) as writer:
        try:
            assert writer.stdout.readline().strip() == b"held"
            for command in COMMANDS:
                cli(*command.split(), "-o", "out", "--overwrite").refused("another run")
            assert not list(Path("out").glob("[!.]*"))
        finally:
            writer.kill()
    assert [cli(*command.split(), "-o", "out").code for command in COMMANDS] == [0, 0, 0]


def test_a_run_holds_its_folder_while_it_works(cli):
    for seed, side in enumerate("AB"):
        fuselab.write(f"pairs/a-{side}.png", texture((32, 32), seed))

    def method(first, _):
        with pytest.raises(fuselab.FuselabError, match="another run"):
            fuselab.bench("pairs", "out", methods=["ave"], metrics=["en"])
        return first

    assert "own" in fuselab.bench("pairs", "out", own_methods={"own": method}, metrics=["en"]).means
