"""Simulated fluorescent volumes: false motion, and real drift."""

import numpy as np

import fuselab
from fuselab._core.arrays import Array
from simulation.volumes import SHAPES, random_drift, seeded_specimen

VOLUMES = 200
ENOUGH_OBJECTS = (50, 150)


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


if __name__ == "__main__":
    motion()
