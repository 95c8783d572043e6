"""The paper's tables, and those that test its claims, as lines of Markdown."""

import csv
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import fuselab
from common import DATA, matmul_yardstick, median_time
from fuselab._core.arrays import Array

from .runs import ABLATIONS, CLASSIC, LYTRO, METHODS, fused, pair

TABLE_3 = {
    "Baseline": (0.6992, 0.9074, 0.8284),
    "Baseline+CM": (0.7118, 0.9650, 0.8314),
    "Baseline+Norm": (0.7487, 1.1713, 0.8435),
    "BS-QEBIF": (0.7532, 1.1756, 0.8436),
}
# The pair, its box (left, top, right, bottom), and the column from which B, not A, is in focus.
REGIONS = {
    "lab, head": ("lab", (445, 80, 545, 180), 0),
    "pepsi, lettering": ("pepsi", (60, 100, 160, 220), 512),
    "pepsi, boundary": ("pepsi", (205, 40, 270, 240), 236),
}
KINDS = ("clean", "noisy", "handheld")
_SCORES = ("Q_G", "Paper", "Q_NMI", "Paper", "NCIE", "Paper")
_INNER = np.s_[20:-20, 20:-20]


def table_2() -> Iterator[str]:
    with Path(__file__).with_name("table2.csv").open() as file:
        _, *rows = csv.reader(file)
    published = {(pairs, method): list(map(float, values)) for pairs, method, *values in rows}
    for block, names in {"lytro": LYTRO, **{name: [name] for name in CLASSIC}}.items():
        yield from _head(f"Table II, {block}", *_SCORES)
        for method, options in METHODS.items():
            yield _beside(method, _mean_scores(names, options), published.get((block, method)))


def table_3() -> Iterator[str]:
    yield from _head("Table III, all 25 pairs", *_SCORES)
    for name, options in ABLATIONS.items():
        yield _beside(name, _mean_scores([*CLASSIC, *LYTRO], options), TABLE_3[name])


def residues() -> Iterator[str]:
    yield from _head("Mean absolute difference from the focused frame, in levels", *REGIONS)
    for method, options in METHODS.items():
        cells = []
        for name, (left, top, right, bottom), split in REGIONS.values():
            near, far = pair(name)
            focused = np.where(np.arange(near.shape[1]) < split, near, far)
            cells.append(
                cv2.absdiff(fused(name, **options), focused)[top:bottom, left:right].mean()
            )
        yield _row(method, *(f"{cell:.2f}" for cell in cells))


def truth() -> Iterator[str]:
    """Every method gets the same alignment and exposure matching, so only the fusing differs."""
    yield from _head("PSNR against the truth, in dB", *KINDS)
    for method, options in METHODS.items():
        means = []
        for kind in KINDS:
            scenes = sorted(DATA.glob(f"truth/{kind}-*"))
            means.append(np.mean([_psnr(scene, options) for scene in scenes]))
        yield _row(method, *(f"{mean:.2f}" for mean in means))


def speed() -> Iterator[str]:
    yield from _head("A gray 520x520 pair", "Seconds", "Times the matmul yardstick")
    for method, options in METHODS.items():
        seconds = median_time(partial(fuselab.fuse_stack, pair(LYTRO[0]), align="none", **options))
        yield _row(method, f"{seconds:.3f}", f"{seconds / matmul_yardstick():.2f}")


def _psnr(scene: Path, options: dict[str, Any]) -> float:
    image = fuselab.fuse_stack(scene / "frames", crop=False, match_exposure=True, **options).image
    return cv2.PSNR(image[_INNER], fuselab.read(scene / "truth.png")[_INNER])


def _mean_scores(names: Sequence[str], options: dict[str, Any]) -> Array:
    scores = [fuselab.score(fused(n, **options), pair(n), metrics="qg,qnmi,ncie") for n in names]
    return np.mean([list(row.values()) for row in scores], axis=0)


def _beside(name: str, ours: Array, theirs: Sequence[float] | None) -> str:
    printed = [f"{value:.4f}" for value in theirs] if theirs else [""] * len(ours)
    return _row(name, *(c for a, b in zip(ours, printed, strict=True) for c in (f"{a:.4f}", b)))


def _head(title: str, *columns: str) -> list[str]:
    return [f"\n## {title}\n", _row("Method", *columns), _row("---", *["--:"] * len(columns))]


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
