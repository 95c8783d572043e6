"""``ThermalStream`` on 640x512 counts and a 1080p frame: its speed, memory and steadiness."""

import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import fuselab
from common import DATA, decode_yardstick, median_time

RIG = np.array([[2.0, 0.01, 320], [-0.01, 2.0, 30], [0, 0, 1]])
HOT = np.s_[40:140, 40:140]


def main() -> None:
    scene = sorted((DATA / "msrs-colour").rglob("*D.png"))
    ir, visible = fuselab.read(scene[0]), cv2.resize(fuselab.read(scene[-1]), (1920, 1080))
    counts = 7000 + 4 * cv2.resize(np.atleast_3d(ir)[..., 0], (640, 512)).astype(np.uint16)
    entered = counts.copy()
    entered[HOT] = 30000
    with tempfile.TemporaryDirectory() as folder:
        fuselab.write(Path(folder) / "frame.jpg", visible)
        decoding = decode_yardstick([Path(folder) / "frame.jpg"])
    for method in ("salient", "overlay", "detail"):
        stream = fuselab.ThermalStream(method=method, transform=RIG)
        seconds = median_time(partial(stream.fuse, counts, visible), runs=15)
        before, most, peaks = stream.fuse(counts, visible), 0, []
        tracemalloc.start()
        for _ in range(60):
            after = stream.fuse(entered, visible)
            most, before = max(most, cv2.absdiff(before, after)[500:].max()), after
            peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        print(
            f"{method}: {1000 * seconds:.0f} ms, {seconds / decoding:.1f} x decode; "
            f"{most} levels a frame; {peaks[-1] / peaks[5]:.2f} x memory after 10 x the frames"
        )


if __name__ == "__main__":
    main()
