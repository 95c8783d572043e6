"""How well the masks find pasted targets, and how closely tbc_n follows tbc without noise."""

import warnings

import cv2
import numpy as np
from skimage import data

import fuselab
from common import DATA
from fuselab._core.arrays import Array, cast
from fuselab.metrics import tbc, tbc_n
from fuselab.metrics._targets import PERCENTILE, find_target
from simulation.warm_targets import paste_targets

COVERAGES = (0.0005, 0.002, 0.005, 0.02, 0.05, 0.15)
TEXTURES = ("brick", "grass", "gravel", "camera", "coins", "moon")


def overlaps(frames: list[Array], coverage: float, margin: tuple[float, float]) -> Array:
    """The mean IoU of the adaptive mask and of the fixed percentile's."""
    rows = []
    for seed, frame in enumerate(frames):
        ir, truth = paste_targets(frame, coverage, seed, margin)
        masks = [find_target(ir, "", level, False, None) for level in ("auto", PERCENTILE)]
        rows.append([(mask & truth).sum() / (mask | truth).sum() for mask in masks])
    return np.mean(rows, axis=0)


def texture_ratios(name: str) -> list[float]:
    """Halving a photo averages away its camera's noise and leaves finer texture than before."""
    texture = cv2.resize(getattr(data, name)(), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    scenes = [paste_targets(cast(texture * 0.6, np.uint8), 0.02, seed) for seed in range(10)]
    return [tbc_n(scene, mask=mask) / tbc(scene, mask=mask) for scene, mask in scenes]


if __name__ == "__main__":
    frames = [fuselab.read(file) for file in sorted((DATA / "msrs" / "ir").iterdir())]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for frame in frames:
            find_target(frame, "", PERCENTILE, False, None)
        print(f"The fixed mask warns on {len(caught)} of {len(frames)} frames")
        for margin in (20, 80), (-20, 20):
            print(f"Targets {margin[0]} to {margin[1]} levels above the frame's 99.9th percentile")
            table = [overlaps(frames[1::4], coverage, margin) for coverage in COVERAGES]
            for coverage, (adaptive, fixed) in zip(COVERAGES, table, strict=True):
                print(f"  {coverage:6.2%}: adaptive {adaptive:.3f}, fixed {fixed:.3f}")
            print("    mean: adaptive {:.3f}, fixed {:.3f}".format(*np.mean(table, axis=0)))
    for name in TEXTURES:
        print(f"tbc_n / tbc on {name}: at least {min(texture_ratios(name)):.3f}")
