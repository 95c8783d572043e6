"""A whole plate against one of its fields and against reading it, here and on a cluster."""

import sys
import tempfile
from itertools import product
from pathlib import Path

import cv2
import distributed
import numpy as np
import tifffile

from common import FUSELAB, whole_process

CHANNELS, SLICES = 2, 5
READ = """
import pathlib, sys, tifffile
for file in pathlib.Path(sys.argv[1]).iterdir():
    tifffile.imread(file)
"""


def save_plate(folder: Path, rows: int, columns: int, fields: int, side: int) -> None:
    """Spots at random depths, with shot noise, named as Opera Phenix names them."""
    folder.mkdir()
    random = np.random.default_rng(0)
    for place in product(*(range(1, count + 1) for count in (rows, columns, fields, CHANNELS))):
        spots = np.zeros((SLICES, side, side), np.float32)
        spots[tuple(random.integers(0, spots.shape, (side * side // 400, 3)).T)] = 2e4
        for z in range(SLICES):
            light = sum(
                cv2.GaussianBlur(s, (0, 0), 1.5 + abs(z - at)) for at, s in enumerate(spots)
            )
            name = "r{:02}c{:02}f{:02}p{z:02}-ch{}sk1fk1fl1.tiff".format(*place, z=z + 1)
            tifffile.imwrite(folder / name, random.poisson(100 + light).astype(np.uint16))


def main(side: int) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        field, plate, out = (Path(temporary, name) for name in ("field", "plate", "out"))
        save_plate(field, 1, 1, 1, side)
        save_plate(plate, 8, 12, 4, side)
        batch = [*FUSELAB, "stack", "--batch"]
        for _ in range(2):  # the first run warms the disk's cache
            _, one = whole_process([*batch, field, "-o", field / "out", "--overwrite"])
        seconds, whole = whole_process([*batch, plate, "-o", out])
        again, _ = whole_process([*batch, plate, "-o", out])
        reading, _ = whole_process([sys.executable, "-c", READ, plate])
        results = {file.name: file.read_bytes() for file in out.glob("*.*") if file.is_file()}
        with distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, dashboard_address=None
        ) as c:
            on_cluster = ["-o", plate.with_name("spread"), "--scheduler", c.scheduler_address]
            spread, _ = whole_process([*batch, plate, *on_cluster])
        alike = sum(
            plate.with_name("spread").joinpath(n).read_bytes() == b for n, b in results.items()
        )
    print(f"one field: {one:.3f} GB; the plate: {whole:.3f} GB a process ({whole / one:.2f})")
    print(f"the plate: {seconds:.0f} s, {seconds / reading:.1f} times reading it")
    print(f"finding it finished takes {again / seconds:.2f} of that")
    print(f"on a cluster: {spread:.0f} s, and {alike} of {len(results)} files have the same bytes")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 256)
