"""How long fuselab takes to start, beside importing NumPy and OpenCV."""

import subprocess
import sys
from functools import partial

from common import FUSELAB, median_time, write_bytecode


def seconds(*command: str) -> float:
    return median_time(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL))


def main() -> None:
    write_bytecode()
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
