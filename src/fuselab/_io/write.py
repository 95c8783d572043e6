"""Writing image files. The extension decides the format."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from .._core.arrays import Array, FilePath, check_image, convert_depth, white_level
from .._core.errors import FuselabError, warn
from .calibration import Calibration
from .formats.table import DNG, TIFF, Writer, format_to_write
from .metadata import Metadata
from .output import Drafts
from .planes import QUALITY as QUALITY
from .planes import Planes


def write(
    path: FilePath,
    image: Array,
    *,
    metadata: Metadata | None = None,
    quality: int = QUALITY,
    overwrite: bool = False,
    axes: str | None = None,
) -> None:
    """Write an image as JPEG, PNG, BMP, TIFF, OME-Zarr or DNG, as the path's extension says.

    An image deeper than its format is converted, with a warning. The file appears whole or not at
    all.

    Args:
        path: The file to write. Its folder is made if it is missing.
        image: An ``(H, W)`` or ``(H, W, 3)`` RGB array. PNG holds 8 or 16 bits, and JPEG and
            BMP 8. TIFF and OME-Zarr hold any type as it is, NaN too, and also take channels, or
            time points and channels, as first axes.
        metadata: Tags to store, such as a result's. Their size and orientation are made true of
            ``image``. A DNG needs those of a stack that was fused with ``raw=True``.
        quality: JPEG's quality, from 1 to 100.
        overwrite: Replace the file if it exists.
        axes: What the axes are, such as ``"TYX"``, with S for RGB. By default one axis before the
            rows is C, and two are T and C.

    Raises:
        FuselabError: The file exists or cannot be written, or ``image`` is no image.

    Examples:
        >>> import numpy as np, fuselab
        >>> fuselab.write("gray.png", np.full((2, 3), 128, np.uint8), overwrite=True)
    """
    path, image = Path(path), np.asarray(image)
    counts = _leading_axes(path, image.shape, axes)
    with Drafts(overwrite=overwrite) as drafts:
        if not counts:
            write_image(drafts, path, image, metadata, quality)
            return
        places = np.ndindex(*counts.values())
        planes = (check_image(image[place], str(path), allow_nan=True) for place in places)
        write_planes(drafts, path, next(planes), planes, metadata or Metadata(), counts)


def _leading_axes(path: Path, shape: tuple[int, ...], axes: str | None) -> dict[str, int]:
    if axes is None:
        # Up to four samples in the last axis were meant as colours, not as columns.
        extra = len(shape) - (3 if shape and shape[-1] <= 4 else 2)
        names = {1: "C", 2: "TC"}.get(extra, "") if holds_axes(path) and all(shape) else ""
    elif (found := re.fullmatch("(T?C?)YXS?", axes)) and len(axes) == len(shape) and all(shape):
        names = found[1]
    else:
        raise FuselabError(
            f"{path}: the axes {axes} do not suit the shape {shape}",
            "name each axis, in the order T, C, Y, X, S",
        )
    if names and not holds_axes(path):
        raise FuselabError(f"{path}: only TIFF and OME-Zarr hold channels and time points")
    return dict(zip(names, shape, strict=False))


def write_planes(
    drafts: Drafts,
    path: Path,
    first: Array,
    rest: Iterator[Array],
    metadata: Metadata,
    counts: Mapping[str, int],
    calibration: Calibration | None = None,
    quality: int = QUALITY,
    settings: Mapping[str, object] | None = None,
) -> None:
    """Write an image for each time point and channel into one file, as they come."""
    images, calibration = chain([first], rest), calibration or Calibration()
    planes = Planes(
        images, first.shape, first.dtype, counts, metadata, calibration, quality, settings
    )
    writer = _writer(path)
    with drafts.create(path) as temporary:
        writer.write(temporary, planes, path)


def write_image(
    drafts: Drafts,
    path: Path,
    image: Array,
    metadata: Metadata | None = None,
    quality: int = QUALITY,
) -> None:
    """``write``, as one of a job's outputs."""
    check_quality(quality)
    image = check_image(image, str(path), allow_nan=holds_axes(path))
    if (narrowed := narrowed_type(path, image.dtype)) is not None:
        white = white_level(image, str(path))
        warn_if_narrowed(path, image.dtype)
        image = convert_depth(image, narrowed, white)
    metadata = metadata or Metadata()
    if metadata.geotiff and (kind := format_to_write(path)) is not TIFF:
        warn(f"{path}: {kind.name} cannot hold its position on the ground", "write a TIFF")
    write_planes(drafts, path, image, iter(()), metadata, {}, quality=quality)


def output_format(path: Path) -> str:
    return format_to_write(path).name


def _writer(path: Path) -> Writer:
    writer = format_to_write(path).writer
    assert writer
    return writer


def holds_axes(path: Path) -> bool:
    return most_bits(path) == 64


def most_bits(path: Path) -> int:
    """The deepest samples that the path's format holds."""
    return _writer(path).bits


def check_quality(quality: int) -> None:
    if quality not in range(1, 101):
        raise FuselabError(f"the JPEG quality must be a whole number from 1 to 100, not {quality}")


def narrowed_type(path: Path, dtype: np.dtype[Any]) -> np.dtype[Any] | None:
    """If the path's format cannot hold ``dtype``, the deepest type that it can."""
    if format_to_write(path) is DNG and dtype != np.uint8:
        return None if dtype in (np.uint16, np.float32) else np.dtype(np.float32)
    deepest = np.dtype(np.uint8 if most_bits(path) == 8 else np.uint16)
    return None if holds_axes(path) or dtype in (np.uint8, deepest) else deepest


def warn_if_narrowed(path: Path, dtype: np.dtype[Any]) -> None:
    if (narrowed := narrowed_type(path, dtype)) is not None:
        name = output_format(path)
        warn(f"{path}: {name} cannot hold {dtype}, so it has {narrowed}; TIFF keeps every bit")
