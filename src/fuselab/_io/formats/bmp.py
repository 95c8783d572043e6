"""BMP files."""

import io
from functools import partial
from pathlib import Path

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import warn
from ..colour import is_srgb
from ..frame import Frame, displayed_shape, naming_failures, opaque_in
from ..metadata import metadata_for
from ..planes import Planes


def open_bmp(path: Path) -> Frame:
    from PIL.BmpImagePlugin import BmpImageFile

    with BmpImageFile(path) as image:
        colour = image.mode not in ("1", "L")
        shape = displayed_shape(path, image.height, image.width, colour=colour)
        has_alpha = image.mode == "RGBA"
    return Frame(
        str(path),
        shape,
        np.dtype(np.uint8),
        partial(_decoded, path, "RGB" if colour else "L"),
        opaque=(lambda: opaque_in(_decoded(path, "RGBA"), path)) if has_alpha else None,
    )


def _decoded(path: Path, mode: str) -> Array:
    from PIL.BmpImagePlugin import BmpImageFile

    with naming_failures(path), BmpImageFile(path) as image:
        return np.array(image.convert(mode))


def write_bmp(temporary: Path, planes: Planes, path: Path) -> None:
    from PIL import Image

    image, metadata = next(planes.images), planes.metadata
    _, icc = metadata_for(metadata, image.shape)
    if metadata.cicp or (icc and not is_srgb(icc)):
        warn(f"{path}: BMP cannot state colours, so it will be shown as sRGB", "write a PNG")
    # Given a real file, Pillow can overlook a full disk.
    Image.fromarray(image).save(encoded := io.BytesIO(), "BMP")
    temporary.write_bytes(encoded.getbuffer())
