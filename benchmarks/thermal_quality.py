"""The ``salient`` method's figures: scores, other masks, the rim, noise and speed.

Its constants were chosen on every third MSRS pair, starting with the first.
"""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

import fuselab
from common import DATA, decode_yardstick, median_time
from fuselab._core.arrays import Array, cast

METRICS = ["tbc", "qg", "vif"]
MASKS = [{"percentile": 95}, {"percentile": 99.5}, {"ring": 3}, {"ring": 9}, {"ring": 15}]
METHODS = ("salient", "max", "ave")


def read_pair(ir: Path) -> tuple[Array, Array]:
    return fuselab.read(ir), fuselab.read(ir.parents[1] / "vi" / ir.name)


def fuse(ir: Array, visible: Array, method: str) -> Array:
    return fuselab.fuse_thermal(ir, visible, method=method).image


def scores(fused: Array, ir: Array, visible: Array) -> list[float]:
    return list(fuselab.score(fused, ir=ir, visible=visible, metrics=METRICS).values())


def show(label: str, values: Iterable[float]) -> None:
    print(f"{label}: {' '.join(f'{value:.4f}' for value in values)}")


def rim(ours: Array, plain: Array, ir: Array) -> float:
    """How much brighter TBC's ring is than the band outside it, beyond the maximum rule's."""
    target = (ir >= np.percentile(ir, 98)).astype(np.uint8)
    near, far = (cv2.dilate(target, np.ones((side, side), np.uint8)) for side in (5, 9))
    change = ours.astype(float) - plain
    return change[near > target].mean() - change[far > near].mean()


def noise_passed(ir: Array, visible: Array, method: str, seed: int) -> float:
    """The RMS change in the result, so lost detail counts as noise."""
    noise = np.random.default_rng(seed).normal(0, 0.05 * 255, visible.shape)
    noisy = fuse(ir, cast(visible + noise, np.uint8), method)
    return np.sqrt(np.mean((noisy.astype(float) - fuse(ir, visible, method)) ** 2))


def msrs(files: list[Path]) -> None:
    rows, masks, rims, noise = [], [], [], []
    for seed, file in enumerate(files):
        ir, visible = read_pair(file)
        fused = [fuse(ir, visible, method) for method in METHODS]
        rows.append([scores(image, ir, visible) for image in fused])
        masks.append([[fuselab.metrics.tbc(f, ir, **mask) for mask in MASKS] for f in fused[:2]])
        rims.append(rim(fused[0], fused[1], ir))
        if file.stem.endswith("N"):
            noise.append([noise_passed(ir, visible, method, seed) for method in METHODS[:2]])
    table, tuning = np.array(rows), np.arange(len(rows)) % 3 == 0
    for method, means in zip(METHODS, table.mean(axis=0), strict=True):
        show(f"MSRS, {len(table)} pairs, {method}, {METRICS}", means)
    show("salient, tuning third", table[tuning, 0].mean(axis=0))
    show("salient, the rest", table[~tuning, 0].mean(axis=0))
    show(f"TBC over max's at {MASKS}", np.divide(*np.mean(masks, axis=0)))
    show("ring minus outer band, against max", [np.mean(rims)])
    ours, plain = np.mean(noise, axis=0)
    show(
        f"noise passed on {len(noise)} night pairs: salient, max, ratio",
        [ours, plain, ours / plain],
    )


def vifb() -> None:
    rows: dict[str, list[list[float]]] = {}
    for file in sorted((DATA / "vifb" / "ir").iterdir()):
        ir, visible = read_pair(file)
        results = {method: fuse(ir, visible, method) for method in METHODS[:2]}
        for folder in sorted((DATA / "vifb" / "fused").iterdir()):
            results[folder.name] = fuselab.read(next(folder.glob(f"{file.stem}.*")))
        for name, image in results.items():
            rows.setdefault(name, []).append(scores(image, ir, visible))
    for name, values in rows.items():
        show(f"VIFB, {name}", np.mean(values, axis=0))


def speed() -> None:
    times, ratios = [], []
    for file in sorted((DATA / "msrs-colour" / "ir").iterdir()):
        pair = read_pair(file)
        seconds = median_time(lambda pair=pair: fuselab.fuse_thermal(*pair))
        times.append(seconds)
        ratios.append(seconds / decode_yardstick([file, file.parents[1] / "vi" / file.name]))
    show("640x480 colour, median seconds", [np.median(times)])
    show("640x480 colour, time over decode: median, worst", [np.median(ratios), max(ratios)])


if __name__ == "__main__":
    speed()
    vifb()
    msrs(sorted((DATA / "msrs" / "ir").iterdir()))
