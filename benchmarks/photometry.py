"""How much of its best slice's noise-free light each simulated bead and nucleus keeps.

Half the fields mix all brightnesses side by side. To measure another release, put its
``src`` folder on PYTHONPATH. Name methods to choose them.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from itertools import pairwise, product

import numpy as np

import fuselab
from fuselab._core.arrays import Array
from simulation.volumes import Specimen, Target, photometry_field

CLASSES = (3, 5, 15, 100, 1000)  # times the noise
KINDS = list(product(("beads", "nuclei"), ("confocal", "widefield")))

Field = tuple[Array, Specimen, list[Target], float]


def fields(shape: str, microscope: str, first_seed: int) -> Iterator[Field]:
    ranges = [*pairwise(CLASSES), *[(CLASSES[0], CLASSES[-1])] * 4]
    for seed, brightness in enumerate(ranges, start=first_seed):
        random = np.random.default_rng(seed)
        made = photometry_field(shape, float(microscope == "widefield"), brightness, random)
        yield made[0].record(random), *made


def measured(fuse: Callable[[Array], Array], made: list[Field]) -> tuple[Array, Array, float]:
    """Each object's brightness and kept share, and the empty background's worst shift in noise."""
    rows, shifts = [], [0.0]
    for volume, specimen, targets, noise in made:
        light, field = fuse(volume) - (specimen.offset + specimen.background), specimen.field
        rows += [
            (t.brightness, light[t.mask].sum() / field[t.best_slice][t.mask].sum()) for t in targets
        ]
        if (empty := field.max(axis=0) < noise / 5).sum() > 2000:
            shifts.append(float((light - field.mean(axis=0))[empty].mean() / noise))
    brightness, kept = np.array(rows).T
    return brightness, kept, max(shifts, key=abs)


def row(brightness: Array, kept: Array, shift: float) -> str:
    medians = [np.median(kept[(a <= brightness) & (brightness < b)]) for a, b in pairwise(CLASSES)]
    return " | ".join(f"{value:.2f}" for value in (*medians, kept[brightness >= 5].min(), shift))


def main(methods: list[str]) -> None:
    warnings.simplefilter("ignore", fuselab.FuselabWarning)
    classes = " | ".join(f"{a} to {b}" for a, b in pairwise(CLASSES))
    print(f"| Objects | Method | {classes} | Least, from 5 | Background |")
    for shape, microscope in KINDS:
        made = list(fields(shape, microscope, first_seed=100))
        for method in methods:
            found = measured(lambda v, m=method: fuselab.fuse_stack(v, method=m).image, made)
            print(f"| {microscope.capitalize()} {shape} | `{method}` | {row(*found)} |")


if __name__ == "__main__":
    main(sys.argv[1:] or ["adaptive", "max"])
