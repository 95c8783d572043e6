"""How long fuselab takes to start, beside importing NumPy and OpenCV.

With ``--demo SRC``, the first run of the demo instead, beside that of another version's source.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial

from common import FUSELAB, first_run, median_time, write_bytecode


def seconds(*command: str) -> float:
    return median_time(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))


def compare_demo(other_source: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        ours = first_run([*FUSELAB, "demo", "-o", f"{folder}/ours"])
        theirs = first_run(
            [f"PYTHONPATH={other_source}", *FUSELAB, "demo", "-o", f"{folder}/other"]
        )
    print(f"demo, empty cache: {ours:.1f} s, {ours / theirs:.2f} times the other's {theirs:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--demo", metavar="SRC")
    write_bytecode()
    if other_source := parser.parse_args().demo:
        write_bytecode(other_source)
        compare_demo(other_source)
        return
    yardstick = seconds(sys.executable, "-c", "import numpy, cv2")
    for name, command in {
        "import fuselab": [sys.executable, "-c", "import fuselab"],
        "from fuselab import fuse_stack": [sys.executable, "-c", "from fuselab import fuse_stack"],
        "fuselab --help": [*FUSELAB, "--help"],
        "fuselab stack --help": [*FUSELAB, "stack", "--help"],
    }.items():
        took = seconds(*command)
        print(f"{name}: {took:.2f} s, {took / yardstick:.2f} times {yardstick:.2f} s")


if __name__ == "__main__":
    main()
