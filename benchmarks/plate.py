"""A whole plate against one of its fields: the files written, the peak memory and the time."""

import sys
import tempfile
from itertools import product
from pathlib import Path

import cv2
import numpy as np
import tifffile

from common import FUSELAB, whole_process

CHANNELS, SLICES = 2, 5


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
        shapes = [tifffile.imread(file).shape for file in out.glob("*.tif")]
    print(f"{len(shapes)} files, {shapes.count((CHANNELS, side, side))} of full size")
    print(f"one field: {one:.3f} GB; the plate: {whole:.3f} GB ({whole / one:.2f})")
    print(f"the plate: {seconds:.0f} s; finding it finished takes {again / seconds:.2f} of that")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 256)
