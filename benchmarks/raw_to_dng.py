"""Ten RAW files to a DNG, against only decoding and demosaicing them."""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

from common import FUSELAB, whole_process

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from raw_files import light_of, shoot_dng
from scenes import banded_stack, texture

DEVELOP = """
import pathlib, sys, rawpy
for file in pathlib.Path(sys.argv[1]).iterdir():
    rawpy.imread(str(file)).postprocess(output_bps=16)
"""


def main(width: int) -> None:
    random = np.random.default_rng(0)
    tile = texture((500, 750, 3))
    sharp = cv2.resize(tile, (width, 2 * width // 3), interpolation=cv2.INTER_CUBIC)
    light = light_of(np.arange(256, dtype=np.uint8)).astype(np.float32)
    with tempfile.TemporaryDirectory() as temporary:
        frames = Path(temporary, "frames")
        for index, frame in enumerate(banded_stack(sharp, 10)):
            noise = 0.003 * random.standard_normal((*frame.shape[:2], 1), np.float32)
            shoot_dng(frames / f"{index}.dng", light[frame] + noise)
        developing, _ = whole_process([sys.executable, "-c", DEVELOP, frames])
        seconds, peak = whole_process([*FUSELAB, "stack", frames, "-o", frames.with_suffix(".dng")])
    print(f"{seconds:.1f} s and {peak:.2f} GB, {seconds / developing:.2f} times developing them")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 6000)
