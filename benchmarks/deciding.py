"""The time that measuring, deciding and checking take, and their memory in a long stack."""

import sys
import warnings

import numpy as np

from common import DATA, median_time, whole_process
from fuselab._stack.check import check
from fuselab._stack.decide.planning import decide
from fuselab._stack.fusion import Observer
from fuselab._stack.measure.reading import measure
from fuselab._stack.open import open_source
from fuselab._stack.run import Run
from fuselab._stack.settings import StackSettings

SETTINGS = StackSettings()
LONG = """
import sys, fuselab
files = sys.argv[2:]
fuselab.fuse_stack(((files + files[::-1]) * 50)[: int(sys.argv[1])])
"""


def shares(name: str) -> None:
    source = open_source(DATA / name, SETTINGS)
    evidence = measure(source)
    plan = decide(evidence, SETTINGS)
    image = np.float32(Run(plan).fuse(source, SETTINGS, Observer(), maps=False).image)
    deciding = median_time(lambda: Run.start(source, SETTINGS))
    fusing = median_time(lambda: Run(plan).fuse(source, SETTINGS, Observer(), maps=False))
    checking = median_time(lambda: check(np.asarray(image), source, evidence, plan))
    print(f"{name}: deciding {deciding:.2f} s, fusing {fusing:.2f} s, checking {checking:.2f} s")


def memory() -> None:
    files = sorted((DATA / "truth/handheld-03/frames").iterdir())
    for count in (100, 1000):
        seconds, peak = whole_process([sys.executable, "-c", LONG, str(count), *files])
        print(f"{count} frames: {seconds:.1f} s, {peak:.3f} GB")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for stack in ("stacks/insect", "stacks/pcb"):
        shares(stack)
    memory()
