"""PSNR on the rendered stacks with wind, parallax, dust, hairs and steel, and with `local`."""

import cv2
import numpy as np

import fuselab
from common import DATA
from simulation.motion import INNER, settled_psnr


def mean_score(pattern: str, **options: str) -> str:
    scores = []
    for scene in sorted(DATA.glob(pattern)):
        image = fuselab.fuse_stack(scene / "frames", crop=False, **options).image
        truth = fuselab.read(scene / "truth.png")
        moves = scene.name.startswith(("wind", "parallax"))
        scores.append(settled_psnr(image, truth) if moves else cv2.PSNR(image[INNER], truth[INNER]))
    return f"{np.mean(scores):.2f} dB {np.round(scores, 2)}"


if __name__ == "__main__":
    for kind in ("wind", "parallax", "dust", "hairs", "steel"):
        print(f"{kind}:", mean_score(f"hard/{kind}-*"))
    for kind in ("clean", "noisy", "handheld"):
        print(f"{kind}, with align=local:", mean_score(f"truth/{kind}-*", align="local"))
