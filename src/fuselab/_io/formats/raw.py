"""Camera RAW files, developed by LibRaw into 16-bit sRGB."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError, require
from ..exif import ASCII, COLOUR_SPACE, RATIONAL, SHORT, TAKEN, Exif
from ..frame import Frame, displayed, displayed_shape, naming_failures
from ..metadata import Metadata

SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc"),
    *(".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2"),
    *(".srf", ".srw"),
)
_SRGB_CURVE = (2.4, 12.92)
_EXPOSURE_TIME, _F_NUMBER, _ISO, _FOCAL_LENGTH = 33434, 33437, 34855, 37386
_TRANSPOSED = 4


def has_raw_signature(start: bytes) -> bool:
    """Olympus, Panasonic, Fujifilm and Minolta; then Canon's three formats."""
    return (
        start.startswith((b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILM", b"\0MRM"))
        or start.startswith(b"HEAPCCDR", 6)
        or start.startswith((b"CR\x02\0", b"crx "), 8)
    )


class Developer:
    """Develops RAW files alike: at the first one's white balance, and at a fixed brightness."""

    def __init__(self) -> None:
        self._balance: Callable[[], list[float]] | None = None

    def open(self, path: Path) -> Frame:
        with _open(path) as raw:
            sizes, colour = raw.sizes, raw.num_colors > 1
        # LibRaw stretches oblong pixels square.
        height = int(sizes.height / min(sizes.pixel_aspect, 1) + 0.5)
        width = int(sizes.width * max(sizes.pixel_aspect, 1) + 0.5)
        if sizes.flip & _TRANSPOSED:
            height, width = width, height
        self._balance = self._balance or cache(partial(_white_balance, path))
        return Frame(
            str(path),
            displayed_shape(path, height, width, colour=colour),
            np.dtype(np.uint16),
            partial(_develop, path, self._balance),
            partial(_metadata, path),
            full_range=True,
        )


def _open(path: Path) -> Any:
    rawpy = require("rawpy", extra="raw", purpose=f"{path}: reading camera RAW")
    try:
        return rawpy.imread(str(path))
    except rawpy.LibRawFileUnsupportedError as error:
        raise FuselabError(
            f"{path}: is damaged, or a kind of RAW that LibRaw does not know",
            "copy it again, or export it as TIFF",
        ) from error


def _white_balance(path: Path) -> list[float]:
    with naming_failures(path), _open(path) as raw:
        as_shot = raw.camera_whitebalance
        return list(as_shot if min(as_shot[:3]) > 0 else raw.daylight_whitebalance)


def _develop(path: Path, balance: Callable[[], list[float]]) -> Array:
    with naming_failures(path), _open(path) as raw:
        # By default LibRaw takes both the white point and a gain from each frame's own pixels.
        pixels = raw.postprocess(
            user_wb=balance(),
            no_auto_bright=True,
            adjust_maximum_thr=0.0,
            gamma=_SRGB_CURVE,
            output_bps=16,
        )
    return displayed(pixels, path)


def _metadata(path: Path) -> Metadata:
    with naming_failures(path):
        with path.open("rb") as file:
            exif = Exif.load(file, path)
        if not exif.main:  # not built on TIFF, so only LibRaw can find the exposure
            with _open(path) as raw:
                shot = raw.other
            exif.photo = {
                _EXPOSURE_TIME: (RATIONAL, round(shot.shutter_speed, 7)),
                _F_NUMBER: (RATIONAL, round(shot.aperture, 1)),
                _FOCAL_LENGTH: (RATIONAL, round(shot.focal_length, 1)),
                _ISO: (SHORT, min(round(shot.iso_speed), 65535)),
            }
            if shot.timestamp.year > 1970:
                exif.photo[TAKEN] = (ASCII, f"{shot.timestamp:%Y:%m:%d %H:%M:%S}".encode())
    # The camera's colour space setting describes its own JPEG, not these pixels.
    exif.photo[COLOUR_SPACE] = (SHORT, 1)
    exif.interop = {}
    return Metadata(exif=exif.block())
