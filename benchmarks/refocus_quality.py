"""How well each metric ranks stacking methods as their true PSNR does; and what refocus costs."""

from pathlib import Path

import cv2
import numpy as np
from scipy.stats import spearmanr

import fuselab
from common import DATA, decode_yardstick, median_time
from fuselab._core.arrays import Array
from fuselab.metrics._table import METRICS

INNER = np.s_[20:-20, 20:-20]
SETTINGS = [
    ("adaptive", {}),
    ("adaptive", {"sharpness": 0}),
    ("adaptive", {"sharpness": 1}),
    *((name, {}) for name in ("bs-qebif", "qebif", "gf", "lap", "fsd", "grp", "rap", "ave", "max")),
    *((name, {}) for name in ("cbf", "nsct")),
    ("lap", {"levels": 2}),
]


def results(frames: list[Array]) -> list[Array]:
    return [
        fuselab.fuse_stack(frames, method=method, align="none", **options).image
        for method, options in SETTINGS
    ]


def correlations(scene: Path, names: list[str]) -> Array:
    """For each metric: over all the settings, and over those that are not ``adaptive``."""
    frames = [fuselab.read(path) for path in sorted((scene / "frames").iterdir())]
    truth, images = fuselab.read(scene / "truth.png"), results(frames)
    true = np.array([cv2.PSNR(image[INNER], truth[INNER]) for image in images])
    inner = [frame[INNER] for frame in frames]
    scores = np.array([[*fuselab.score(i[INNER], inner, metrics=names).values()] for i in images])
    scores *= [1 if METRICS[name].higher_is_better else -1 for name in names]
    others = [method != "adaptive" for method, _ in SETTINGS]
    return np.array(
        [[spearmanr(true[rows], column[rows])[0] for rows in (..., others)] for column in scores.T]
    )


def main() -> None:
    names = [
        name for name, metric in METRICS.items() if metric.needs not in ("targets", "two sources")
    ]
    scenes = sorted([*DATA.glob("truth/clean-*"), *DATA.glob("truth/noisy-*")])
    means = np.mean([correlations(scene, names) for scene in scenes], axis=0)
    for name, (whole, others) in sorted(
        zip(names, means.tolist(), strict=True), key=lambda row: -row[1][0]
    ):
        print(f"| `{name}` | {whole:.2f} | {others:.2f} |")
    paths = sorted(DATA.glob("lytro/lytro-01-*.jpg"))
    pair = [fuselab.read(path) for path in paths]
    fused = fuselab.fuse_stack(pair, align="none").image
    seconds = median_time(lambda: fuselab.metrics.refocus(fused, pair))
    decode = decode_yardstick([*paths, paths[0]])
    print(f"A Lytro pair: {seconds:.3f} s, {seconds / decode:.1f} x decoding three JPEGs")


if __name__ == "__main__":
    main()
