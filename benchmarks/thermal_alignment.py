"""How well a known rig is found, and how well its warning tells, in simulation, MSRS and VIFB."""

import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

import fuselab
from common import DATA
from fuselab._align.models import corners, project
from fuselab._align.rig import Rig, estimate_rig
from fuselab._align.rig.geometry import centre, distances, grid, magnification, overlap, similarity
from fuselab._core.arrays import Array
from fuselab._core.work import ordered_map
from fuselab._simulate.night import night_pair
from simulated_rigs import simulated_rig

KINDS = ("smaller image", "black border", "replicated border")
POOLED = 8
RIG_SEEDS = range(1000, 1120)  # the constants were chosen on seeds under 1000


class Placed(NamedTuple):
    """Where an estimate puts the undisturbed infrared image's corners, and where they were."""

    corners: Array
    published: Array
    doubted: bool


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


def corner_error(found: Array, truth: Array) -> float:
    """The mean over an image's four corners, in visible pixels."""
    return float(np.linalg.norm(found - truth, axis=1).mean())


def placed(rig: Rig, disturbance: Array) -> Placed:
    frame = corners(rig.visible_size)
    return Placed(rig.to_visible(project(disturbance, frame)), frame, rig.doubt is not None)


def trial(images: Iterable[tuple[Array, Array]], seed: int) -> Placed:
    """One estimate from pairs all disturbed in one way, with that disturbance taken out again."""
    cases = [(*disturbed(ir, KINDS[seed % len(KINDS)], seed), visible) for ir, visible in images]
    return placed(estimate_rig((ir, visible) for ir, _, visible in cases), cases[0][1])


def undisturbed(files: Sequence[Path]) -> Placed:
    return placed(estimate_rig(pairs(files)), np.eye(3))


def report(name: str, rigs: Sequence[Placed], others: Sequence[Placed] = ()) -> None:
    truths = [other.corners for other in others] or [rig.published for rig in rigs]
    errors = np.array([corner_error(r.corners, t) for r, t in zip(rigs, truths, strict=True)])
    doubted = np.array([rig.doubted for rig in rigs])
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
    own = dict(zip(names, ordered_map(lambda file: undisturbed([file]), names), strict=True))
    others = [own[file] for file in files[::every]]
    report("  against the undisturbed pair's estimate", rigs[::every], others)


def simulated_rigs() -> None:
    """An error is the root mean square over what both cameras see, in thermal pixels."""

    def outcome(seed: int) -> tuple[float, float, bool, float, float]:
        ir, photo, truth = simulated_rig(seed)
        rig = estimate_rig([(ir, photo)])
        error = np.sqrt(np.square(distances(truth, rig, grid(overlap(truth)))).mean())
        pixel = magnification(truth.matrix, truth.ir_size)
        return error / pixel, (rig.error or 0) / error, bool(rig.doubt), truth.lens, rig.lens

    errors, stated, doubted, lens, found = np.array(list(ordered_map(outcome, RIG_SEEDS))).T
    print(f"simulated rigs, {len(errors)}: median {np.median(errors):.2f} thermal pixels")
    bands = {"within 1": errors <= 1, "1 to 3": (errors > 1) & (errors <= 3), "over 3": errors > 3}
    for band, at in bands.items():
        print(f"  {band}: warned {doubted[at].sum():.0f} of {at.sum()}")
    print(f"  the stated error is within a factor of 2 for {(abs(np.log2(stated)) <= 1).sum()}")
    for kind, at in {"none": lens == 0, "over 0.1": lens > 0.1}.items():
        print(
            f"  true lens term {kind}: fitted for {(found[at] != 0).sum()} of {at.sum()}",
            flush=True,
        )


def from_stored(files: Sequence[Path], width: int) -> None:
    """A small sensor whose stored alignment is 23 pixels off, with its own photo and another's."""
    irs, photos = zip(*pairs(files), strict=True)
    size, step = (width * 3 // 4, width), photos[0].shape[1] / width
    truth = similarity(step, 0, centre(size), centre(photos[0].shape[:2]))
    start = similarity(1, 0, np.zeros(2), np.array([20, -12])) @ truth

    frame = corners(size)

    def estimate(ir: Array, photo: Array) -> Array:
        small = cv2.resize(ir, size[::-1], interpolation=cv2.INTER_AREA)
        return estimate_rig([(small, photo)], start=start).to_visible(frame)

    right, stored = project(truth, frame), project(start, frame)
    errors = np.array([corner_error(found, right) for found in map(estimate, irs, photos)])
    before = corner_error(stored, right)
    unrelated = [not np.allclose(found, stored) for found in map(estimate, irs, photos[::-1])]
    print(
        f"from a stored alignment, {width}x{size[0]}, {len(irs)}: median {np.median(errors):.1f} px"
        f", {(errors < before - 0.01).sum()} better, {(errors > before + 0.01).sum()} worse; "
        f"{sum(unrelated)} replaced with an unrelated photo",
        flush=True,
    )


def main() -> None:
    simulated_rigs()
    for width in (160, 80, 32):
        from_stored(held_out("msrs")[::12], width)
    single_pairs("vifb", [file for file in held_out("vifb") for _ in KINDS], every=1)
    single_pairs("msrs", held_out("msrs")[::6], every=2)
    report("simulated", list(ordered_map(lambda seed: trial([night_pair(seed)], seed), range(12))))
    files = held_out("msrs")
    groups = len(files) // POOLED
    rigs = [trial(pairs(files[seed::groups]), seed) for seed in range(0, groups, 5)]
    report(f"msrs, {POOLED} pairs at a time", rigs)
    whole = undisturbed(files)
    report("msrs, undisturbed, all pairs at once", [whole])
    report(f"msrs, {POOLED} at a time, against that", rigs, [whole] * len(rigs))


if __name__ == "__main__":
    main()
