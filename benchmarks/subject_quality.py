"""What the labels gain on simulated subjects, from still ones to glints, grass and walkers."""

import warnings
from unittest import mock

import numpy as np

import fuselab
from common import DATA
from fuselab._stack.adaptive.labels import Labels
from simulation.subjects import SUBJECTS, Shoot, shoot

SHOOTS = 14


def psnr(stack: Shoot) -> float:
    options = {"align": "none", "match_exposure": False, "subject": "photo"}
    return stack.psnr(fuselab.fuse_stack(stack.frames, **options).image)


def main() -> None:
    warnings.simplefilter("ignore", fuselab.FuselabWarning)
    photos = [fuselab.read(path) for path in sorted((DATA / "live/refimgs").iterdir())]
    for number, subject in enumerate(SUBJECTS):
        stacks = [shoot(subject, photos, 1000 + 100 * number + seed) for seed in range(SHOOTS)]
        with mock.patch.object(Labels, "add", return_value=None):
            plain = np.array([psnr(stack) for stack in stacks])
        gains = [psnr(stack) for stack in stacks] - plain
        print(f"{subject}: {gains.mean():+.1f} dB, and at worst {gains.min():+.1f}")


if __name__ == "__main__":
    main()
