"""Writing image files. The extension decides the format."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from .._core.arrays import Array, FilePath, check_image, convert_depth, white_level
from .._core.errors import FuselabError, warn
from .colour import is_srgb
from .metadata import Metadata, metadata_for
from .output import Drafts
from .write_jpeg import write_jpeg
from .write_png import write_png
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
    with drafts.create(path) as temporary:
        if name == "JPEG":
            write_jpeg(temporary, image, metadata, quality, path)
        elif name == "PNG":
            write_png(temporary, image, metadata, path)
        else:
            _write_bmp(temporary, image, metadata, path)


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


def _write_bmp(temporary: Path, image: Array, metadata: Metadata, path: Path) -> None:
    from PIL import Image

    _, icc = metadata_for(metadata, image.shape)
    if metadata.cicp or (icc and not is_srgb(icc)):
        warn(f"{path}: BMP cannot state colours, so it will be shown as sRGB", "write a PNG")
    # Given a real file, Pillow can overlook a full disk.
    Image.fromarray(image).save(encoded := io.BytesIO(), "BMP")
    temporary.write_bytes(encoded.getbuffer())
