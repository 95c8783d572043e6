"""What ``refine`` gains: on simulated cameras, on the stacks with a known truth, and on Lytro."""

import cv2
import numpy as np

import fuselab
from common import DATA, gray_lytro
from fuselab._core.arrays import Array
from fuselab._simulate.defocus import Layer
from fuselab._simulate.samples import motorcycle_scene
from simulation.lenses import photograph
from simulation.scenes import flatten, random_scene

INNER = np.s_[20:-20, 20:-20]
SIZE, STACKS = 224, 24


def simulated(photos: list[Array], real: Layer, seed: int) -> tuple[list[Array], Array]:
    """Even seeds have an ideal camera. The scenes are layered, flattened and real in turn."""
    random = np.random.default_rng(seed)
    count = int(random.choice([6, 10, 12, 12]))
    layers = random_scene(photos, SIZE, count - 1, random)
    if seed % 3 == 1:
        layers = [flatten(layers)]
    elif seed % 3 == 2:
        top, left = (random.integers(length - SIZE) for length in real.depth.shape)
        area = np.s_[top : top + SIZE, left : left + SIZE]
        layers = [Layer(real.colour[area], real.alpha[area], real.depth[area] * (count - 1))]
    return photograph(layers, count, random.choice([0.5, 1, 1, 2, 5]), seed % 2 == 0, random)


def before_and_after(frames: object, truth: Array) -> list[float]:
    images = (fuselab.fuse_stack(frames, crop=False, refine=on).image for on in (False, True))
    return [cv2.PSNR(image[INNER].astype("f4"), truth[INNER].astype("f4")) for image in images]


def main() -> None:
    photos = [fuselab.read(path) for path in sorted((DATA / "live/refimgs").iterdir())]
    real = motorcycle_scene(1)
    scores = [before_and_after(*simulated(photos, real, seed)) for seed in range(STACKS)]
    for camera, gains in zip(("ideal", "other"), np.diff(scores).reshape(-1, 2).T, strict=True):
        print(f"{camera} cameras: {gains.mean():+.2f} dB, at least {gains.min():+.2f}")
    for scene in sorted([*DATA.glob("truth/*-*"), *DATA.glob("hard/*-*")]):
        before, after = before_and_after(scene / "frames", fuselab.read(scene / "truth.png"))
        print(f"{scene.name}: {before:.2f} dB, refined {after:.2f}")
    pairs = gray_lytro()
    for refine in (False, True):
        fused = [fuselab.fuse_stack(pair, align="none", refine=refine).image for pair in pairs]
        quality = np.mean(list(map(fuselab.metrics.qg, fused, pairs)))
        print(f"gray Lytro, refine={refine}: Q_G {quality:.4f}")


if __name__ == "__main__":
    main()
