"""BMP files."""

from functools import partial
from pathlib import Path

import numpy as np

from ..._core.arrays import Array
from ..frame import Frame, displayed_shape, naming_failures


def open_bmp(path: Path) -> Frame:
    from PIL.BmpImagePlugin import BmpImageFile

    with BmpImageFile(path) as image:
        colour = image.mode not in ("1", "L")
        shape = displayed_shape(path, image.height, image.width, colour=colour)
    return Frame(str(path), shape, np.dtype(np.uint8), partial(_load, path, colour))


def _load(path: Path, colour: bool) -> Array:
    from PIL.BmpImagePlugin import BmpImageFile

    with naming_failures(path), BmpImageFile(path) as image:
        return np.array(image.convert("RGB" if colour else "L"))
