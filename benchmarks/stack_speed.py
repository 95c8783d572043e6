"""Whole-process time and memory of ``fuselab stack``, beside focusweave and by frame count.

Name the cases to run, or none for all. focusweave is installed from PyPI into ``.venv-focusweave``
unless that exists. ``--beside`` adds another fuselab's ``src`` folder to the comparison.
"""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import fuselab
from common import (
    DATA,
    FUSELAB,
    decode_yardstick,
    enlarge,
    whole_process,
    write_bytecode,
)

PEER = Path(__file__).parents[1] / ".venv-focusweave"
RUNS = 5
CASES = ("insect", "pcb", "first-run", "large", "corrections", "scaling")


def install_peer() -> Path:
    program = PEER / "bin" / "focusweave"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER], check=True)
        subprocess.run([PEER / "bin" / "pip", "install", "-q", "focusweave==2.0.0"], check=True)
    return program


def compare(name: str, folder: Path, output: Path, other: str | None) -> None:
    commands = {
        "fuselab": [*FUSELAB, "stack", folder, "-o", output, "--overwrite"],
        "focusweave": [install_peer(), folder, "--output", output],
    }
    if other:
        commands[other] = ["env", f"PYTHONPATH={other}", *commands["fuselab"]]
    for command in commands.values():
        whole_process(command)  # so that all find the frames in the disk's cache
    # Taking turns spreads the machine's changing speed over all.
    runs = [[whole_process(command) for command in commands.values()] for _ in range(RUNS)]
    decode = decode_yardstick(sorted(folder.iterdir()))
    medians = []
    for tool, results in zip(commands, zip(*runs, strict=True), strict=True):
        seconds, peak = map(statistics.median, zip(*results, strict=True))
        medians.append(seconds)
        print(f"{name}, {tool}: {seconds:.2f} s, {seconds / decode:.1f} x decode, {peak:.2f} GB")
    for tool, seconds in list(zip(commands, medians, strict=True))[1:]:
        print(f"{name}: fuselab is {seconds / medians[0]:.2f} times as fast as {tool}")


def corrections(folder: Path, output: Path) -> None:
    """A named model and no dust removal leave out the checks that the default makes."""
    choices = ["", "--align similarity --no-dust", "--align local", "--refine"]
    command = [*FUSELAB, "stack", folder, "-o", output, "--overwrite"]
    runs = np.median(
        [[whole_process(command + flags.split()) for flags in choices] for _ in range(3)], axis=0
    )
    for flags, (seconds, peak) in zip(choices, runs, strict=True):
        ratio = seconds / runs[0, 0]
        print(f"{flags or 'default'}: {seconds:.1f} s, {ratio:.2f} x the default, {peak:.2f} GB")


def scaling(frames: list[Path], output: Path) -> None:
    there_and_back = (frames + frames[::-1]) * 10
    short, long = (
        whole_process([*FUSELAB, "stack", *there_and_back[:count], "-o", output, "--overwrite"])
        for count in (20, 200)
    )
    for count, (seconds, peak) in {20: short, 200: long}.items():
        print(f"{count} frames: {seconds:.1f} s, {peak:.3f} GB")
    print(f"200 against 20: {long[0] / short[0]:.1f} x time, {long[1] / short[1]:.3f} x memory")


def compare_first_run(folder: Path, output: Path) -> None:
    """Each first run is that of a new copy of the package, with an empty home folder."""
    runs = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as home:
            write_bytecode(str(shutil.copytree(fuselab.__path__[0], Path(home, "fuselab"))))
            command = ["env", f"PYTHONPATH={home}", f"HOME={home}", *FUSELAB, "stack", folder]
            runs.append([whole_process([*command, "-o", output, "--overwrite"])[0] for _ in "12"])
    first, later = np.median(runs, axis=0)
    print(f"{folder.name}, first run: {first:.2f} s, {first / later:.2f} x a later one")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=", ".join(CASES))
    parser.add_argument("--beside", metavar="SRC")
    given = parser.parse_args()
    cases = given.cases or CASES
    if unknown := set(cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    for source in filter(None, (fuselab.__path__[0], given.beside)):
        write_bytecode(source)
    pcb = DATA / "stacks" / "pcb"
    frames = sorted(pcb.iterdir())
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        output = folder / "out.jpg"
        for stack in "insect", "pcb":
            if stack in cases:
                compare(stack, DATA / "stacks" / stack, output, given.beside)
        if "first-run" in cases:
            compare_first_run(pcb, output)
        if {"large", "corrections"} & set(cases):
            for seed, frame in enumerate(frames):
                enlarge(frame, folder / "large" / frame.name, seed=seed)
        if "large" in cases:
            compare("10 x 24 MP", folder / "large", output, given.beside)
        if "corrections" in cases:
            corrections(folder / "large", output)
        if "scaling" in cases:
            scaling(frames, output)


if __name__ == "__main__":
    main()
