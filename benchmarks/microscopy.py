"""Simulated fluorescent volumes: false motion, real drift, and the intensities that come out."""

import numpy as np
from scipy import ndimage

import fuselab
from fuselab._core.arrays import Array
from simulation.volumes import SHAPES, random_drift, random_specimen, seeded_specimen

VOLUMES = 200
ENOUGH_OBJECTS = (50, 150)
PHOTONS = {"dim": 30, "medium": 300, "bright": 3000}  # in the brightest voxel


def drift_error(volume: Array, drift: Array) -> float:
    """The furthest that any slice ends up from where it belongs, in pixels."""
    result = fuselab.fuse_stack(volume, align="translation")
    found = np.array([transform[:2, 2] for transform in result.transforms])
    return float(np.linalg.norm(found + drift - drift[result.reference], axis=1).max())


def motion() -> None:
    changed, rows = [], []
    for seed in range(VOLUMES):
        specimen, random = seeded_specimen(seed)
        volume = specimen.record(random)
        plain = fuselab.fuse_stack(volume, align="none", match_exposure=False)
        if not np.array_equal(fuselab.fuse_stack(volume).image, plain.image):
            changed.append(seed)
        drift = random_drift(len(volume), random.uniform(2, 10), random)
        error = drift_error(specimen.record(random, drift), drift)
        uncorrected = np.linalg.norm(drift - drift[len(drift) // 2], axis=1).max()
        rows.append((seed % len(SHAPES), specimen.objects, error, error > uncorrected + 0.5))
    print(f"Still volumes that the defaults changed: {len(changed)} of {VOLUMES}", changed)
    shapes, objects, errors, worse = np.array(rows).T
    print(f"Drifting volumes that were made worse: {worse.sum():.0f}")
    for least in (0, *ENOUGH_OBJECTS):
        chosen = objects >= least
        parts = [
            f"{s} {np.mean(errors[chosen & (shapes == i)] <= 0.5):.0%}"
            for i, s in enumerate(SHAPES)
        ]
        within = (np.mean(errors[chosen] <= pixels) for pixels in (0.5, 1))
        print(
            f"From {least} objects ({chosen.sum()}): within 0.5 and 1 pixel",
            *map("{:.0%}".format, within),
            parts,
        )


def intensities() -> None:
    """Light above the background around the objects, against their sharpest noise-free slice."""
    print("| Objects | Light | `adaptive` | `max` |\n| --- | --- | --- | --- |")
    for shape in ("beads", "cells"):
        for label, photons in PHOTONS.items():
            sums = np.zeros(3)
            for seed in range(20):
                random = np.random.default_rng(seed)
                specimen = random_specimen(6, random, shape=shape, peak=photons)
                volume, field = specimen.record(random), specimen.field
                labels, count = ndimage.label(field.max(axis=0) > 0.03 * field.max())
                masks = [labels == label for label in range(1, count + 1)]
                sums[0] += sum(field[:, mask].sum(axis=1).max() for mask in masks)
                for column, method in enumerate(("adaptive", "max"), start=1):
                    image = fuselab.fuse_stack(volume, method=method).image[labels > 0]
                    sums[column] += np.sum(image - (specimen.offset + specimen.background))
            print(f"| {shape} | {label} | {sums[1] / sums[0]:.2f} | {sums[2] / sums[0]:.2f} |")


if __name__ == "__main__":
    intensities()
    motion()
