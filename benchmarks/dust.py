"""What dust removal gains, what it takes from a clean stack, and what its search costs."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

import fuselab
from common import DATA, enlarge, median_time
from fuselab._stack.open import open_source
from fuselab._stack.run import Run
from fuselab._stack.settings import StackSettings
from simulation.sensor import shoot

INNER = np.s_[20:-20, 20:-20]


def quality() -> None:
    scene = DATA / "hard/dust-19"
    truth = fuselab.read(scene / "truth.png")
    for dust in False, True:
        result = fuselab.fuse_stack(scene / "frames", crop=False, dust=dust)
        psnr = cv2.PSNR(result.image[INNER], truth[INNER])
        print(f"dust={dust}: {psnr:.2f} dB, {len(result.spots)} spots")


def found() -> None:
    dust, hot = [], []
    for stack in map(shoot, range(200, 220)):
        spots = np.array(fuselab.fuse_stack(stack.dirty).spots).reshape(-1, 2)
        dust += [(np.hypot(*(spots - place).T) < 3).any() for place in stack.dust]
        hot += [(spots == place).all(axis=1).any() for place in stack.hot_pixels]
    print(f"Found {np.mean(dust):.0%} of the dust spots and {np.mean(hot):.0%} of the hot pixels")


def harm() -> None:
    spots = {s: fuselab.fuse_stack(shoot(s, specks=40).clean).spots for s in range(300, 400)}
    print("Removed from 100 clean stacks:", {seed: at for seed, at in spots.items() if at})


def cost() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for seed, file in enumerate(sorted((DATA / "stacks/pcb").iterdir())):
            enlarge(file, Path(folder, file.name), seed=seed)
        source = open_source(folder, StackSettings())
        whole = median_time(lambda: fuselab.fuse_stack(folder, dust=False))
        searching = median_time(lambda: Run.start(source, StackSettings()))
        plain = median_time(lambda: Run.start(source, StackSettings(dust=False)))
    print(f"10 x 24 MP: the search adds {(searching - plain) / whole:.1%} to {whole:.1f} s")


if __name__ == "__main__":
    quality()
    found()
    harm()
    cost()
