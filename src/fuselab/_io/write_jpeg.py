"""Writing JPEG files, with their metadata."""

import struct
from pathlib import Path

import numpy as np

from .._core.arrays import Array, size_text
from .._core.errors import FuselabError, warn
from .exif import MAKER_NOTE, Exif
from .metadata import Metadata, metadata_for, photoshop_block, warn_if_colours_are_lost
from .xmp import JPEG_PREFIX, xmp_for

_JPEG_SIDE, _JPEG_SEGMENT = 65500, 65533
_ICC_PREFIX, _PHOTOSHOP_PREFIX = b"ICC_PROFILE\0", b"Photoshop 3.0\0"


def write_jpeg(temporary: Path, image: Array, metadata: Metadata, quality: int, path: Path) -> None:
    """simplejpeg needs no copy of the pixels, unlike Pillow and OpenCV, but writes no metadata."""
    import simplejpeg

    if max(image.shape) > _JPEG_SIDE:
        raise FuselabError(f"{path}: {size_text(image.shape)} is too large for JPEG", "use TIFF")
    pixels = np.ascontiguousarray(np.atleast_3d(image))
    space, sampling = ("RGB", "444") if image.ndim == 3 else ("GRAY", "Gray")
    data = memoryview(simplejpeg.encode_jpeg(pixels, int(quality), space, sampling, fastdct=False))
    exif, icc = metadata_for(metadata, image.shape)
    warn_if_colours_are_lost(path, metadata, carried=icc)
    segments = [(0xFFE1, block) for block in _exif_segments(exif, path)]
    if xmp := xmp_for(metadata.xmp, path, _JPEG_SEGMENT - len(JPEG_PREFIX)):
        segments.append((0xFFE1, JPEG_PREFIX + xmp))
    segments += [(0xFFE2, block) for block in _icc_segments(icc or b"")]
    segments += [(0xFFED, block) for block in _iptc_segments(metadata.iptc)]
    after_jfif = 4 + int.from_bytes(data[4:6])
    with temporary.open("wb") as file:
        file.write(data[:after_jfif])
        for marker, block in segments:
            file.write(struct.pack(">HH", marker, len(block) + 2) + block)
        file.write(data[after_jfif:])


def _exif_segments(exif: Exif | None, path: Path) -> list[bytes]:
    if exif is None:
        return []
    while len(block := exif.block()) > _JPEG_SEGMENT:
        tags, tag = max(
            (
                (tags, tag)
                for tags in (exif.main, exif.photo, exif.gps, exif.interop)
                for tag in tags
            ),
            key=lambda place: len(repr(place[0][place[1]])),
        )
        del tags[tag]
        if tag != MAKER_NOTE:  # those of RAW files hold whole previews
            warn(f"{path}: EXIF tag {tag} is too long for JPEG and is left out; TIFF keeps it")
    return [block]


def _icc_segments(icc: bytes) -> list[bytes]:
    room = _JPEG_SEGMENT - len(_ICC_PREFIX) - 2
    parts = [icc[start : start + room] for start in range(0, len(icc), room)]
    return [_ICC_PREFIX + bytes([n, len(parts)]) + part for n, part in enumerate(parts, start=1)]


def _iptc_segments(iptc: bytes | None) -> list[bytes]:
    block, room = photoshop_block(iptc) if iptc else b"", _JPEG_SEGMENT - len(_PHOTOSHOP_PREFIX)
    return [_PHOTOSHOP_PREFIX + block[start : start + room] for start in range(0, len(block), room)]
