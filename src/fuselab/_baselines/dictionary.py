"""The dictionary of 8x8 patches that ``sr`` and ``nsct-sr`` share.

``benchmarks/learn_dictionary.py`` learns it from the public-domain photos of H. R. Sheikh, Z. Wang,
L. Cormack and A. C. Bovik, "LIVE Image Quality Assessment Database Release 2".
"""

from functools import cache
from pathlib import Path

import numpy as np

from .._core.arrays import Array
from .._core.errors import FuselabError

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("dictionary-live.npz")
PATCH = 8


def save_dictionary(path: Path, atoms: Array) -> None:
    np.savez(path, version=FORMAT_VERSION, atoms=atoms)


@cache
def load_dictionary(path: Path = SHIPPED) -> Array:
    """Rows of ``PATCH * PATCH`` values, each of mean 0 and length 1."""
    with np.load(path) as file:
        if file["version"] != FORMAT_VERSION:
            raise FuselabError(
                f"{path}: has dictionary format {file['version']}, and this fuselab reads "
                f"{FORMAT_VERSION}; reinstall fuselab"
            )
        return np.asarray(file["atoms"])
