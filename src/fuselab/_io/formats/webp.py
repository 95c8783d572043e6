"""WebP files."""

from functools import partial
from pathlib import Path

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError
from ..exif import Exif
from ..frame import Frame, displayed, displayed_shape, naming_failures, opaque_in
from ..metadata import Metadata


def open_webp(path: Path) -> Frame:
    from PIL.WebPImagePlugin import WebPImageFile

    with WebPImageFile(path) as image:
        if image.n_frames > 1:
            raise FuselabError(f"{path}: is an animated WebP", "save each frame as its own file")
        orientation = Exif.parse(image.info.get("exif"), path).orientation
        shape = displayed_shape(path, *image.size[::-1], colour=True, orientation=orientation)
        has_alpha = image.mode == "RGBA"
    return Frame(
        str(path),
        shape,
        np.dtype(np.uint8),
        lambda: displayed(_decoded(path), path, orientation),
        partial(_metadata, path),
        orientation=orientation,
        opaque=(lambda: opaque_in(_decoded(path), path, orientation)) if has_alpha else None,
    )


def _metadata(path: Path) -> Metadata:
    from PIL.WebPImagePlugin import WebPImageFile

    with naming_failures(path), WebPImageFile(path) as image:
        info = image.info
    return Metadata(exif=info.get("exif"), icc=info.get("icc_profile"), xmp=info.get("xmp"))


def _decoded(path: Path) -> Array:
    from PIL.WebPImagePlugin import WebPImageFile

    with naming_failures(path), WebPImageFile(path) as image:
        return np.array(image)
