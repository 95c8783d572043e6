"""HEIF files, through libheif, which turns the pixels upright itself."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import require
from ..exif import Exif
from ..frame import Frame, displayed, displayed_shape, naming_failures
from ..metadata import Metadata

SUFFIXES = (".heic", ".heif", ".hif")
BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")


def open_heif(path: Path) -> Frame:
    image = _primary_image(path)
    width, height = image.size
    return Frame(
        str(path),
        displayed_shape(path, height, width, colour=image.mode.startswith("RGB")),
        np.dtype(np.uint16 if ";" in image.mode else np.uint8),
        partial(_load, path),
        partial(_metadata, path),
        full_range=True,
    )


def _primary_image(path: Path) -> Any:
    reader = require("pi_heif", extra="raw", purpose=f"{path}: reading HEIF")
    return reader.open_heif(path, convert_hdr_to_8bit=False)


def _metadata(path: Path) -> Metadata:
    with naming_failures(path):
        info = _primary_image(path).info
        Exif.parse(info.get("exif"), path)  # for its warning
    return Metadata(exif=info.get("exif"), icc=info.get("icc_profile"))


def _load(path: Path) -> Array:
    with naming_failures(path):
        return displayed(np.array(_primary_image(path)), path)
