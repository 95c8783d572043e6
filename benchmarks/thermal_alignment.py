"""How well a known scale, shift and rotation of the infrared image is found, on MSRS and VIFB."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import repeat
from pathlib import Path

import cv2
import numpy as np

import fuselab
from common import DATA
from fuselab._align.models import corners, project
from fuselab._align.rig import Rig, estimate_rig
from fuselab._align.rig.geometry import Size, centre, similarity
from fuselab._core.arrays import Array
from fuselab._core.work import ordered_map
from fuselab._simulate.night import night_pair

KINDS = ("smaller image", "black border", "replicated border")
POOLED = 8


def pairs(files: Sequence[Path]) -> Iterator[tuple[Array, Array]]:
    return ((fuselab.read(ir), fuselab.read(ir.parents[1] / "vi" / ir.name)) for ir in files)


def disturbed(ir: Array, kind: str, seed: int) -> tuple[Array, Array]:
    """The image scaled, shifted and turned at random, and the matrix that did it."""
    random = np.random.default_rng(seed)
    scale, degrees = random.uniform(0.5, 1), random.uniform(-3, 3)
    height, width = ir.shape[:2]
    middle = centre((height, width))
    shrinks = kind == "smaller image"
    matrix = similarity(
        1 if shrinks else scale, degrees, middle, middle + random.uniform(-30, 30, 2)
    )
    border = cv2.BORDER_REPLICATE if kind == "replicated border" else cv2.BORDER_CONSTANT
    image = cv2.warpAffine(ir, matrix[:2], (width, height), borderMode=border)
    if shrinks:
        small = round(width * scale), round(height * scale)
        image = cv2.resize(image, small, interpolation=cv2.INTER_AREA)
        x, y = small[0] / width, small[1] / height
        matrix = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]]) @ matrix
    return image, matrix


def corner_error(found: Array, truth: Array, size: Size) -> float:
    """The mean over the undisturbed image's four corners, in visible pixels."""
    misses = project(found, corners(size)) - project(truth, corners(size))
    return float(np.linalg.norm(misses, axis=1).mean())


def trial(images: Iterable[tuple[Array, Array]], seed: int) -> Rig:
    """One estimate from pairs all disturbed in one way, with that disturbance taken out again."""
    cases = [(*disturbed(ir, KINDS[seed % len(KINDS)], seed), visible) for ir, visible in images]
    rig = estimate_rig((ir, visible) for ir, _, visible in cases)
    return replace(rig, matrix=rig.matrix @ cases[0][1])


def report(name: str, rigs: Sequence[Rig], truths: Iterable[Array] = repeat(np.eye(3))) -> None:
    errors = np.array(
        [corner_error(r.matrix, t, r.visible_size) for r, t in zip(rigs, truths, strict=False)]
    )
    doubted = np.array([rig.doubt is not None for rig in rigs])
    bands = {"under 2": errors < 2, "2 to 5": (errors >= 2) & (errors <= 5), "over 5": errors > 5}
    bands["over 20"] = errors > 20
    counts = ", ".join(f"{doubted[at].sum()} of {at.sum()} {band}" for band, at in bands.items())
    print(f"{name}, {len(errors)}: median {np.median(errors):.2f} px; warned {counts}", flush=True)


def held_out(dataset: str) -> list[Path]:
    """The constants were chosen on the other third."""
    files = sorted((DATA / dataset / "ir").iterdir())
    return [file for index, file in enumerate(files) if index % 3]


def single_pairs(dataset: str, files: Sequence[Path], every: int) -> None:
    start = time.process_time()
    rigs = list(ordered_map(lambda seed: trial(pairs([files[seed]]), seed), range(len(files))))
    report(f"{dataset}, against the published alignment", rigs)
    print(f"  {(time.process_time() - start) / len(files):.2f} s of CPU a pair")
    # The published pairs are not exactly aligned. This takes their own offset out.
    names = sorted(set(files[::every]))
    found = ordered_map(lambda file: estimate_rig(pairs([file])).matrix, names)
    own = dict(zip(names, found, strict=True))
    report(
        "  against the undisturbed pair's estimate",
        rigs[::every],
        (own[file] for file in files[::every]),
    )
    both = sum(
        corner_error(rig.matrix, own[file], rig.visible_size) < 2
        and corner_error(rig.matrix, np.eye(3), rig.visible_size) > 5
        for rig, file in zip(rigs[::every], files[::every], strict=True)
    )
    print(f"  {both} are under 2 px by this measure and over 5 by the first")


def from_stored(files: Sequence[Path], width: int) -> None:
    """A small sensor whose stored alignment is 23 pixels off, with its own photo and another's."""
    irs, photos = zip(*pairs(files), strict=True)
    size, step = (width * 3 // 4, width), photos[0].shape[1] / width
    truth = similarity(step, 0, centre(size), centre(photos[0].shape[:2]))
    start = similarity(1, 0, np.zeros(2), np.array([20, -12])) @ truth

    def estimate(ir: Array, photo: Array) -> Array:
        small = cv2.resize(ir, size[::-1], interpolation=cv2.INTER_AREA)
        return estimate_rig([(small, photo)], start=start).matrix

    errors = np.array([corner_error(m, truth, size) for m in map(estimate, irs, photos)])
    before = corner_error(start, truth, size)
    unrelated = [not np.allclose(m, start) for m in map(estimate, irs, photos[::-1])]
    print(
        f"from a stored alignment, {width}x{size[0]}, {len(irs)}: median {np.median(errors):.1f} px"
        f", {(errors < before - 0.01).sum()} better, {(errors > before + 0.01).sum()} worse; "
        f"{sum(unrelated)} replaced with an unrelated photo",
        flush=True,
    )


def main() -> None:
    for width in (160, 80, 32):
        from_stored(held_out("msrs")[::12], width)
    single_pairs("vifb", [file for file in held_out("vifb") for _ in KINDS], every=1)
    single_pairs("msrs", held_out("msrs")[::2], every=4)
    report("simulated", list(ordered_map(lambda seed: trial([night_pair(seed)], seed), range(12))))
    files = held_out("msrs")
    groups = len(files) // POOLED
    rigs = [trial(pairs(files[seed::groups]), seed) for seed in range(0, groups, 5)]
    report(f"msrs, {POOLED} pairs at a time", rigs)
    whole = estimate_rig(pairs(files))
    report("msrs, undisturbed, all pairs at once", [whole])
    report(f"msrs, {POOLED} at a time, against that", rigs, repeat(whole.matrix))


if __name__ == "__main__":
    main()
