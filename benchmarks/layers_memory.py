"""The peak memory of writing a layered file, with few layers and with many."""

import sys
import tempfile
from pathlib import Path

import numpy as np

from fuselab import Metadata
from fuselab._core.arrays import Array
from fuselab._io.output import Drafts
from fuselab._io.write_layers import write_layers

SHAPE = (1500, 2000, 3)
COUNTS = (10, 100)


def frame(index: int) -> Array:
    """Noise, which no compression can make small enough to hide in memory."""
    return np.random.default_rng(index).integers(0, 65536, SHAPE, np.uint16)


def write(count: int) -> None:
    layers = ((str(index), frame(index)) for index in range(count))
    with tempfile.TemporaryDirectory() as folder, Drafts(overwrite=False) as drafts:
        write_layers(drafts, Path(folder, "layers.psb"), frame(count), layers, Metadata())


def main() -> None:
    from common import whole_process

    for count in COUNTS:
        seconds, peak = whole_process([sys.executable, __file__, count])
        print(f"{count} layers: {peak:.3f} GB, {seconds:.0f} s")


if __name__ == "__main__":
    write(int(sys.argv[1])) if sys.argv[1:] else main()
