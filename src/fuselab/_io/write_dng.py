"""Writing a linear DNG, which a RAW editor treats as one more of the camera's files."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .._core.arrays import Array, convert_depth
from .._core.errors import Advice, FuselabError
from .._core.light import to_srgb
from .camera import DNG_1_6_TAGS, Camera, DngTag
from .exif import (
    ASCII,
    BYTE,
    COLOUR_SPACE,
    LONG,
    MAKE,
    MAKER_NOTE,
    ORIENTATION,
    RATIONAL,
    SHORT,
    SIGNED_RATIONAL,
    Exif,
)
from .formats.tiff import DNG_VERSION
from .frame import turned_back
from .planes import Planes
from .write_tiff import append_directories, tag_options

_SUBFILE_TYPE, _LINEAR_RAW = 254, 34892
_MODEL, _BACKWARD_VERSION, _UNIQUE_MODEL, _WHITE_LEVEL = 272, 50707, 50708, 50717
_CROP_ORIGIN, _CROP_SIZE, _AS_SHOT_NEUTRAL, _BASELINE_EXPOSURE = 50719, 50720, 50728, 50730
_PREVIEW_SPACE, _SRGB = 50970, 2
_PREVIEW_SIDE, _TILE = 1024, 256
_OF_THE_SOURCE = (MAKER_NOTE, COLOUR_SPACE, 40962, 40963, 41730)  # also its size and its mosaic
_EXPOSURE = (33434, 33437, 34855, 36867, 37386)  # older cameras keep them in the first directory
_MOST_BYTES = 2**32 - 2**25


def write_dng(temporary: Path, planes: Planes, path: Path) -> None:
    import tifffile

    if not (camera := planes.metadata.camera):
        raise FuselabError(
            f"{path}: a DNG holds a camera's own colours, which only a stack of RAW frames has",
            "use .tif",
            Advice("in Python, stack with {raw}, and write the result's metadata", raw=True),
        )
    if planes.dtype == np.uint8:
        raise FuselabError(f"{path}: a DNG needs 16 bits or floats")
    image = turned_back(next(planes.images), path, camera.orientation)
    if image.nbytes > _MOST_BYTES:
        raise FuselabError(f"{path}: would be over 4 GB, which is too large for a DNG", "use .tif")
    exif, (height, width) = _exif(planes, camera), image.shape[:2]
    options = tag_options(replace(planes.metadata, icc=None), exif, path, big=False)
    options["extratags"] += _camera_tags(camera, exif, is_float=image.dtype.kind == "f")
    sensor: list[DngTag] = [(_SUBFILE_TYPE, LONG, 1, 0), (_CROP_ORIGIN, LONG, 2, (0, 0))]
    sensor.append((_CROP_SIZE, LONG, 2, (width, height)))
    white = (1 if image.dtype.kind == "f" else 65535,) * len(camera.neutral)
    sensor.append((_WHITE_LEVEL, LONG, len(white), white))
    layout: dict[str, Any] = {}
    if image.dtype.kind == "f":  # which would otherwise double the size
        side = min(_TILE, 16 * math.ceil(width / 32))  # LibRaw cannot read a lone tile
        layout = {"tile": (side, side), "compression": "zlib", "predictor": True}
    with tifffile.TiffWriter(temporary, byteorder="<") as tiff:
        tiff.write(_preview(image, camera), subfiletype=1, subifds=1, metadata=None, **options)
        tiff.write(
            image if layout else iter([image.tobytes()]),  # NumPy's tofile overlooks a full disk
            shape=image.shape,
            dtype=image.dtype,
            photometric="rgb" if image.ndim == 3 else "minisblack",
            extratags=[(*tag, True) for tag in sensor],
            software=False,
            metadata=None,
            **layout,
        )
    append_directories(temporary, exif)
    # tifffile's releases disagree on how many samples linear RAW has, so it is only named now.
    with tifffile.TiffFile(temporary, mode="r+") as written:
        for page in written.pages.first.pages or ():
            page.aspage().tags["PhotometricInterpretation"].overwrite(_LINEAR_RAW)


def _exif(planes: Planes, camera: Camera) -> Exif:
    """Without the maker's note, from which readers would take the mosaic's black and white."""
    exif = Exif.parse(planes.metadata.exif)
    exif.main[ORIENTATION] = (SHORT, camera.orientation)
    for tag in _OF_THE_SOURCE:
        exif.photo.pop(tag, None)
    exif.photo |= {tag: exif.main.pop(tag) for tag in _EXPOSURE if tag in exif.main}
    return exif


def _camera_tags(camera: Camera, exif: Exif, *, is_float: bool) -> list[DngTag]:
    name = f"{exif.text(MAKE)} {exif.text(_MODEL)}".strip() or "Unknown camera"
    minor = 6 if any(tag[0] in DNG_1_6_TAGS for tag in camera.tags) else 4
    tags: dict[int, tuple[int, int, Any]] = {
        DNG_VERSION: (BYTE, 4, (1, minor, 0, 0)),
        _BACKWARD_VERSION: (BYTE, 4, (1, 4 if is_float else 1, 0, 0)),
        _UNIQUE_MODEL: (ASCII, 0, name.encode()),
        _PREVIEW_SPACE: (LONG, 1, _SRGB),
    }
    tags |= {tag[0]: tag[1:] for tag in camera.tags}
    if len(camera.neutral) == 3:
        parts = [part for value in camera.neutral for part in (round(1e6 * value), 10**6)]
        tags[_AS_SHOT_NEUTRAL] = (RATIONAL, 3, parts)
    if camera.stops:
        top, bottom = tags.get(_BASELINE_EXPOSURE, (0, 0, (0, 1)))[2]
        stops = top / (bottom or 1) + camera.stops
        tags[_BASELINE_EXPOSURE] = (SIGNED_RATIONAL, 1, (round(1000 * stops), 1000))
    return [(tag, *entry) for tag, entry in tags.items()]


def _preview(image: Array, camera: Camera) -> Array:
    share = min(_PREVIEW_SIDE / max(image.shape), 1)
    size = [max(1, round(share * length)) for length in image.shape[1::-1]]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    values = small if small.dtype.kind == "f" else small / np.float32(65535)
    return convert_depth(to_srgb(camera.linear_srgb(values)), np.uint8, 1.0)
