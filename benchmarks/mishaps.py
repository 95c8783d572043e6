"""How often a shoot with mishaps comes out as well as its tidy twin, or else gets a warning."""

import argparse
import multiprocessing
import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import groupby

import cv2
import numpy as np

import fuselab
from fuselab._core.arrays import Array
from simulation.mishaps import MISHAPS, SEEDS_A_SCENE, Shoot, tidy_shoot, troubled_shoot
from simulation.motion import INNER, settled

FAIR_GAINS = (0.8, 1.25)
"""On stored values: two thirds of a stop from the middle exposure, which is short of a bracket."""


@dataclass(frozen=True)
class Outcome:
    """A refusal has a PSNR of NaN, and its error is among what was ``said``."""

    psnr: float
    said: tuple[str, ...]


@dataclass(frozen=True)
class Trial:
    seed: int
    motion: str
    mishaps: tuple[str, ...]
    outcome: Outcome
    twin: Outcome

    @property
    def loss(self) -> float:
        return float(np.nan_to_num(self.twin.psnr - self.outcome.psnr, nan=np.inf, posinf=np.inf))

    @property
    def is_right(self) -> bool:
        return self.loss <= 1

    @property
    def is_silently_wrong(self) -> bool:
        return self.loss > 3 and not self.outcome.said

    def __str__(self) -> str:
        return (
            f"{self.seed}: {self.motion}, {' + '.join(self.mishaps) or 'tidy'}: "
            f"{self.outcome.psnr:.1f} dB, twin {self.twin.psnr:.1f}; "
            + ("; ".join(self.outcome.said)[:160] or "no warning")
        )


def score(image: Array, shoot: Shoot, reference: int, *, settle: bool = False) -> float:
    """PSNR in the reference's geometry, after one gain a channel that keeps the exposure fair.

    A scene that sways has no one true shape, so there the truth may ``settle`` onto the result.
    """
    seen, middle = image[INNER].astype(float), shoot.truth(reference)[INNER].astype(float)
    errors = []
    # Under a tone curve, no gain turns the middle exposure into the reference's own.
    truths = [shoot.truth(reference, as_exposed=exposed) for exposed in (False, True)]
    truths += [settled(truth, image) for truth in truths] if settle else []
    for truth in (truth[INNER].astype(float) for truth in truths):
        fair = np.outer(FAIR_GAINS, middle.mean((0, 1)) / truth.mean((0, 1)))
        if fair[0].max() > 1 or fair[1].min() < 1:  # a bracket, whose clipping is no truth
            continue
        gains = np.clip((seen * truth).sum((0, 1)) / (truth**2).sum((0, 1)), *fair)
        errors.append(np.mean((seen - np.minimum(gains * truth, 255)) ** 2))
    return float(10 * np.log10(255**2 / min(errors)))


def fuse(shoot: Shoot, *, settle: bool) -> Outcome:
    frames = shoot.frames()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = fuselab.fuse_stack(frames, crop=False)
        except fuselab.FuselabError as error:
            return Outcome(np.nan, (f"refused: {error}",))
    said = (str(w.message) for w in caught if issubclass(w.category, fuselab.FuselabWarning))
    return Outcome(score(result.image, shoot, result.reference, settle=settle), tuple(said))


def run(seeds: Sequence[int], first_tidy: int, kinds: Sequence[str] | None) -> list[Trial]:
    cv2.setNumThreads(1)
    trials = []
    for seed in seeds:
        shoot = troubled_shoot(seed, kinds if seed < first_tidy else ())
        try:
            outcome = fuse(shoot, settle=(sways := "wind" in shoot.mishaps))
            twin = fuse(tidy_shoot(seed), settle=sways) if shoot.mishaps else outcome
        except Exception as error:
            error.add_note(f"with seed {seed}")
            raise
        trials.append(Trial(seed, shoot.motion, shoot.mishaps, outcome, twin))
    return trials


def report_troubled(trials: Sequence[Trial], listed: int) -> None:
    def share(label: str, flags: Sequence[bool]) -> None:
        print(f"{label}: {sum(flags)} of {len(flags)} ({np.mean(flags):.1%})")

    share("Within 1 dB of the twin", [trial.is_right for trial in trials])
    share("Over 3 dB worse, with no warning", [trial.is_silently_wrong for trial in trials])
    share("Twins with a warning", [bool(trial.twin.said) for trial in trials])
    print(f"The twins' mean PSNR: {np.nanmean([trial.twin.psnr for trial in trials]):.2f} dB\n")
    worst_first = sorted(trials, key=lambda trial: -trial.loss)
    print("Mishap        Shoots  Within 1 dB  Warned  Silently wrong  Median loss  Worst seeds")
    for kind in MISHAPS:
        if some := [trial for trial in worst_first if kind in trial.mishaps]:
            worst = [f"{trial.seed} ({trial.loss:.1f})" for trial in some[:3] if not trial.is_right]
            print(
                f"{kind:<14}{len(some):>6}{sum(trial.is_right for trial in some):>13}"
                f"{sum(bool(trial.outcome.said) for trial in some):>8}"
                f"{sum(trial.is_silently_wrong for trial in some):>16}"
                f"{np.median([trial.loss for trial in some]):>13.1f}  {', '.join(worst)}"
            )
    print("", *[trial for trial in worst_first[:listed] if not trial.is_right], "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--shoots", type=int, default=300, help="how many have mishaps")
    parser.add_argument("--tidy", type=int, default=100, help="how many more have none")
    parser.add_argument("--kind", choices=MISHAPS, action="append", help="give each only this")
    parser.add_argument("--worst", type=int, default=10, help="how many shoots to describe")
    parser.add_argument("--processes", type=int, default=2)
    options = parser.parse_args()
    first_tidy = options.first_seed + options.shoots
    seeds = range(options.first_seed, first_tidy + options.tidy)
    by_scene = [list(group) for _, group in groupby(seeds, lambda seed: seed // SEEDS_A_SCENE)]
    os.environ["FUSELAB_THREADS"] = "1"
    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn")) as pool:
        groups = pool.map(partial(run, first_tidy=first_tidy, kinds=options.kind), by_scene)
        trials = [trial for group in groups for trial in group]
    if options.shoots:
        report_troubled(trials[: options.shoots], options.worst)
    warned = [trial for trial in trials[options.shoots :] if trial.outcome.said]
    print(f"Tidy shoots with a warning: {len(warned)} of {options.tidy}", *warned, sep="\n")


if __name__ == "__main__":
    main()
