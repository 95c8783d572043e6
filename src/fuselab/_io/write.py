"""Writing image files. The extension decides the format."""

import io
import struct
import zlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .._core.arrays import Array, FilePath, check_image, convert_depth, size_text, white_level
from .._core.errors import FuselabError, warn
from .exif import MAKER_NOTE, PREFIX, Exif
from .formats.png import EXIF_CHUNK, PROFILE_CHUNK, packed_chunk
from .metadata import Metadata, metadata_for
from .output import Drafts
from .write_tiff import write_tiff

QUALITY = 95
_FORMATS = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".png": "PNG",
    ".bmp": "BMP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
}
_MOST_BITS = {"JPEG": 8, "BMP": 8, "PNG": 16, "TIFF": 64}
_JPEG_SIDE, _JPEG_SEGMENT = 65500, 65533
_PNG_HEADER = 33  # the signature and IHDR
_ICC_PREFIX = b"ICC_PROFILE\0"


def write(
    path: FilePath,
    image: Array,
    *,
    metadata: Metadata | None = None,
    quality: int = QUALITY,
    overwrite: bool = False,
) -> None:
    """Write an image as JPEG, PNG, BMP or TIFF, as the path's extension says.

    An image deeper than its format is converted, with a warning. The file appears whole or not at
    all.

    Args:
        path: The file to write. Its folder is made if it is missing.
        image: An ``(H, W)`` or ``(H, W, 3)`` RGB array. TIFF holds any type as it is, PNG 8 or 16
            bits, and JPEG and BMP 8.
        metadata: Tags to store, such as a result's. Their size and orientation are made true of
            ``image``.
        quality: JPEG's quality, from 1 to 100.
        overwrite: Replace the file if it exists.

    Raises:
        FuselabError: The file exists or cannot be written, or ``image`` is no image.

    Examples:
        >>> import numpy as np, fuselab
        >>> fuselab.write("gray.png", np.full((2, 3), 128, np.uint8), overwrite=True)
    """
    with Drafts(overwrite=overwrite) as drafts:
        write_image(drafts, Path(path), image, metadata, quality)


def write_image(
    drafts: Drafts,
    path: Path,
    image: Array,
    metadata: Metadata | None = None,
    quality: int = QUALITY,
) -> None:
    """:func:`write`, as one of a job's outputs."""
    name = output_format(path)
    check_quality(quality)
    image = check_image(image, str(path))
    if (narrowed := narrowed_type(path, image.dtype)) is not None:
        white = white_level(image, str(path))
        warn_if_narrowed(path, image.dtype)
        image = convert_depth(image, narrowed, white)
    metadata = metadata or Metadata()
    if name == "TIFF":
        write_tiff(drafts, path, image, image.shape, image.dtype, metadata)
        return
    exif, icc = metadata_for(metadata, image.shape)
    with drafts.create(path) as temporary:
        if name == "JPEG":
            _write_jpeg(temporary, image, exif, icc, quality, path)
        elif name == "PNG":
            _write_png(temporary, image, exif, icc)
        else:
            from PIL import Image

            # Given a real file, Pillow can overlook a full disk.
            Image.fromarray(image).save(encoded := io.BytesIO(), name)
            temporary.write_bytes(encoded.getbuffer())


def output_format(path: Path) -> str:
    if path.suffix.lower() not in _FORMATS:
        raise FuselabError(
            f"{path}: unknown image format", f"end the name in {', '.join(_FORMATS)}"
        )
    return _FORMATS[path.suffix.lower()]


def most_bits(path: Path) -> int:
    """The deepest samples that the path's format holds."""
    return _MOST_BITS[output_format(path)]


def check_quality(quality: int) -> None:
    if quality not in range(1, 101):
        raise FuselabError(f"the JPEG quality must be a whole number from 1 to 100, not {quality}")


def narrowed_type(path: Path, dtype: np.dtype[Any]) -> np.dtype[Any] | None:
    """If the path's format cannot hold ``dtype``, the deepest type that it can."""
    name = output_format(path)
    deepest = np.dtype(np.uint16 if name == "PNG" else np.uint8)
    return None if name == "TIFF" or dtype in (np.uint8, deepest) else deepest


def warn_if_narrowed(path: Path, dtype: np.dtype[Any]) -> None:
    if (narrowed := narrowed_type(path, dtype)) is not None:
        name = output_format(path)
        warn(f"{path}: {name} cannot hold {dtype}, so it has {narrowed}; TIFF keeps every bit")


def _write_jpeg(
    temporary: Path, image: Array, exif: Exif | None, icc: bytes | None, quality: int, path: Path
) -> None:
    """simplejpeg needs no copy of the pixels, unlike Pillow and OpenCV, but writes no metadata."""
    import simplejpeg

    if max(image.shape) > _JPEG_SIDE:
        raise FuselabError(f"{path}: {size_text(image.shape)} is too large for JPEG", "use TIFF")
    pixels = np.ascontiguousarray(np.atleast_3d(image))
    space, sampling = ("RGB", "444") if image.ndim == 3 else ("GRAY", "Gray")
    data = memoryview(simplejpeg.encode_jpeg(pixels, int(quality), space, sampling, fastdct=False))
    segments = [(0xFFE1, block) for block in _exif_segments(exif, path)]
    segments += [(0xFFE2, block) for block in _icc_segments(icc or b"")]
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


def _write_png(path: Path, image: Array, exif: Exif | None, icc: bytes | None) -> None:
    """OpenCV would refuse the whole image for any flaw that libpng finds in the profile."""
    pixels = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    encoded, data = cv2.imencode(".png", pixels)
    if not encoded:
        raise OSError("the PNG encoder failed")
    with path.open("wb") as file:
        file.write(data.data[:_PNG_HEADER])
        if icc:
            file.write(packed_chunk(PROFILE_CHUNK, b"ICC Profile\0\0" + zlib.compress(icc)))
        if exif:
            file.write(packed_chunk(EXIF_CHUNK, exif.block().removeprefix(PREFIX)))
        file.write(data.data[_PNG_HEADER:])
