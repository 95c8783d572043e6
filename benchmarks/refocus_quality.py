"""How well each metric ranks stacking methods as their true PSNR does; and what refocus costs.

Name metrics on the command line to measure only those.
"""

import sys
from functools import partial
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.stats import spearmanr

import fuselab
from common import DATA, decode_yardstick, median_time
from fuselab._core.arrays import Array
from fuselab.metrics._table import METRICS
from simulation.rivals import GOOD, Contest, Settings, Stack, contest, rival_stack

INNER = np.s_[20:-20, 20:-20]
FRESH_SEEDS = range(1000, 1012)  # tune_refocus.py uses none of these
SETTINGS: Settings = [
    *GOOD,
    *((name, {}) for name in ("bs-qebif", "qebif", "lap", "fsd", "grp", "rap", "ave", "max")),
    ("nsct", {}),
    ("lap", {"levels": 2}),
]
GAPS = (0, 0.1, 0.2, 0.3, 0.5, 0.75, 1, 1.5, np.inf)


def stored_stack(scene: Path) -> Stack:
    frames = [fuselab.read(path) for path in sorted((scene / "frames").iterdir())]
    return frames, fuselab.read(scene / "truth.png")


def scored(scene: Contest, names: list[str]) -> Array:
    """A row of true PSNR and one for each metric, signed so that higher wins. The truth is last."""
    frames, truth, results = scene
    inner, images = [frame[INNER] for frame in frames], [i[INNER] for i in (*results, truth)]
    signs = [1 if METRICS[name].higher_is_better else -1 for name in names]
    scores = np.array([[*fuselab.score(image, inner, metrics=names).values()] for image in images])
    return np.vstack([[cv2.PSNR(image, truth[INNER]) for image in images], (scores * signs).T])


def agreement(scenes: list[Array], row: int) -> str:
    whole, good = (
        np.mean([spearmanr(scene[0, :count], scene[row, :count])[0] for scene in scenes])
        for count in (len(SETTINGS), len(GOOD))
    )
    first = sum(scene[row, -1] > scene[row, :-1].max() for scene in scenes)
    return f"{whole:.2f} | {good:.2f} | {first} of {len(scenes)}"


def print_resolution(scenes: list[Array], row: int) -> None:
    """How often a lead between two good methods is a lead in true PSNR too, by its size."""
    first, second = np.triu_indices(len(GOOD), 1)
    true, lead = np.hstack(
        [scene[[0, row]][:, first] - scene[[0, row]][:, second] for scene in scenes]
    )
    for low, high in pairwise(GAPS):
        within = (low <= np.abs(lead)) & (np.abs(lead) < high)
        print(f"| {low} to {high} dB | {(true * lead > 0)[within].sum()} of {within.sum()} |")


def print_cost() -> None:
    paths = sorted(DATA.glob("lytro/lytro-01-*.jpg"))
    pair = [fuselab.read(path) for path in paths]
    fused = fuselab.fuse_stack(pair, align="none").image
    seconds = median_time(lambda: fuselab.metrics.refocus(fused, pair))
    decode = decode_yardstick([*paths, paths[0]])
    print(f"A Lytro pair: {seconds:.3f} s, {seconds / decode:.1f} x decoding three JPEGs")


def main() -> None:
    others = sys.argv[1:] or [
        name for name, metric in METRICS.items() if metric.needs not in ("targets", "two sources")
    ]
    names = list(dict.fromkeys(["refocus", *others]))
    stacks = {
        kind: {path.name: partial(stored_stack, path) for path in sorted(DATA.glob(kind))}
        for kind in ("truth/clean-*", "truth/noisy-*", "hard/hairs-09")
    } | {"simulated": {str(seed): partial(rival_stack, seed) for seed in FRESH_SEEDS}}
    groups = {
        kind: [scored(contest(name, stack, SETTINGS), names) for name, stack in group.items()]
        for kind, group in stacks.items()
    }
    for kind, scenes in groups.items():
        print(f"| `refocus` on {kind} | {agreement(scenes, 1)} |")
    every = [scene for scenes in groups.values() for scene in scenes]
    for row, name in enumerate(names, 1):
        print(f"| `{name}` | {agreement(every, row)} |")
    print_resolution(every, 1)
    print_cost()


if __name__ == "__main__":
    main()
