"""Reading image files. The content decides the format, not the extension."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._core.arrays import Array, FilePath, check_image
from .._core.errors import FuselabError
from .formats import czi, heif, lif, nd2, raw, tiff, video
from .formats.bmp import open_bmp
from .formats.jpeg import open_jpeg
from .formats.ome_zarr import is_zarr, open_ome_zarr
from .formats.png import open_png
from .formats.volume import Position
from .formats.webp import open_webp
from .frame import Frame, Recording, naming_failures
from .metadata import Metadata

MICROSCOPE_SUFFIXES = frozenset({".nd2", ".czi", ".lif", ".ome", ".zarr"})
"""Files that each hold whole stacks. A ``.zarr`` is a folder that counts as a file."""

_PLAIN = {
    "JPEG": open_jpeg,
    "PNG": open_png,
    "BMP": open_bmp,
    "WebP": open_webp,
    "HEIF": heif.open_heif,
}
_WITH_POSITIONS = {
    "TIFF": tiff.open_tiff,
    "OME-XML": tiff.open_companion,
    "OME-Zarr": open_ome_zarr,
    "ND2": nd2.open_nd2,
    "CZI": czi.open_czi,
    "LIF": lif.open_lif,
}
_SIGNATURES = {
    **{"JPEG": rb"\xff\xd8\xff", "PNG": rb"\x89PNG", "BMP": b"BM", "WebP": b"RIFF....WEBP"},
    **{"ND2": nd2.SIGNATURE, "CZI": czi.SIGNATURE, "LIF": lif.SIGNATURE},
}
_NOT_READ = {
    "AVIF": b"....ftypavif",
    "JPEG XL": rb"\xff\x0a|....JXL ",
    "JPEG 2000": b"....jP  ",
    "Photoshop files": b"8BPS",
    "OpenEXR": rb"v/1\x01",
}


def read(path: FilePath) -> Array:
    """Read a photo or a microscope image as ``(H, W)``, or ``(H, W, 3)`` in RGB.

    The image is turned upright as its EXIF orientation asks, and has no alpha channel. If the file
    has several time points or channels, as a fused Z-stack may, those axes come first, in that
    order.

    Args:
        path: A JPEG, PNG, BMP, WebP, TIFF, RAW, HEIF, ND2, CZI, LIF or OME-Zarr file. Its content
            decides the format, not its extension.

    Returns:
        The pixels, at the file's own bit depth. Negative values and NaN are kept.

    Raises:
        FuselabError: The file is missing, damaged or no image, or it holds several slices or
            positions.

    Examples:
        >>> import numpy as np, fuselab
        >>> fuselab.write("deep.png", np.full((2, 3), 40000, np.uint16), overwrite=True)
        >>> fuselab.read("deep.png")
        array([[40000, 40000, 40000],
               [40000, 40000, 40000]], dtype=uint16)
    """
    recording = open_file(Path(path))
    _check_single(Path(path), len(recording.stacks[0][0]) * recording.positions)
    if recording.count == 1:
        return recording.first.load()
    planes = np.array([stack[0].load() for moment in recording.stacks for stack in moment])
    leading = [count for count in (recording.times, recording.channels) if count > 1]
    return planes.reshape(*leading, *recording.first.shape)


def read_image(path: FilePath) -> Array:
    """The one image in a file, for work that can use neither channels nor NaN."""
    return read_header(Path(path)).load()


def read_header(path: Path, *, allow_nan: bool = False) -> Frame:
    """The same, not yet decoded."""
    recording = open_file(path)
    _check_single(path, recording.count * recording.positions)
    frame = recording.first
    return replace(frame, load=lambda: check_image(frame.load(), frame.name, allow_nan=allow_nan))


def _check_single(path: Path, count: int) -> None:
    if count > 1:
        raise FuselabError(
            f"{path}: holds {count} images, where one is needed", "save each as its own file"
        )


def read_tags(path: Path) -> Metadata:
    """A file's EXIF and profile, at the least cost: pages are not listed, nor videos decoded."""
    kind = identify(path)
    if kind == "TIFF":
        return tiff.tiff_metadata(path)
    return Metadata() if kind == "video" else open_file(path).first.metadata()


def open_file(
    path: Path,
    developer: raw.Developer | None = None,
    *,
    as_stored: bool = False,
    position: int | None = None,
) -> Recording:
    """Every frame in a file. RAW files that share a ``developer`` get one white balance.

    ``as_stored`` leaves out a DNG's default crop, and the stretching of a video's oblong pixels.
    Of several stage positions or scenes, it opens ``position``, or else the first.
    """
    kind = identify(path)
    with naming_failures(path):
        watch = _Watch(path)
        if kind not in _WITH_POSITIONS:
            Position.chosen(path, position, 1)
        if kind in _WITH_POSITIONS:
            recording = _WITH_POSITIONS[kind](path, position)
        elif kind == "video":
            recording = Recording([[video.open_video(path, stretch=not as_stored)]], (path,))
        elif kind == "RAW":
            frame = (developer or raw.Developer()).open(path, crop=not as_stored)
            recording = Recording([[[frame]]], (path,))
        else:
            recording = Recording([[[_PLAIN[kind](path)]]], (path,))
    stacks = [[list(map(watch.over, stack)) for stack in moment] for moment in recording.stacks]
    return replace(recording, stacks=stacks)


class _Watch:
    """A frame is read more than once, and a file that changed in between would spoil the result."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._version = self._current()

    def over(self, frame: Frame) -> Frame:
        load, reduced = partial(self._checked, frame.load), partial(self._checked, frame.reduced)
        return replace(frame, load=load, reduced=reduced)

    def _checked(self, read: Callable[..., Any], *arguments: int) -> Any:
        try:
            return read(*arguments)
        finally:
            if self._current() != self._version:
                raise FuselabError(f"{self._path}: changed while it was in use", "start again")

    def _current(self) -> tuple[int, ...]:
        with naming_failures(self._path):
            status = self._path.stat()
        return status.st_size, status.st_mtime_ns


def identify(path: Path) -> str:
    with naming_failures(path):
        if is_zarr(path):
            return "OME-Zarr"
        if path.is_dir() and path.suffix.lower() == ".zarr":
            raise FuselabError(f"{path}: has no Zarr description", "copy its hidden files too")
        with path.open("rb") as file:
            start = file.read(32)
        if not start:
            raise FuselabError(f"{path}: the file is empty", "copy it again")
        for kind, signature in _SIGNATURES.items():
            if re.match(signature, start, re.DOTALL):
                return kind
        if path.suffix.lower() == ".ome" and b"<" in start[:8]:
            return "OME-XML"
        if path.suffix.lower() == ".nd2" and start.startswith(b"jP  ", 4):  # its first version
            return "ND2"
        for kind, signature in _NOT_READ.items():
            if re.match(signature, start, re.DOTALL):
                raise FuselabError(f"{path}: fuselab does not read {kind}", "export it as TIFF")
        if start.startswith(b"ftyp", 4) and start[8:12] in heif.BRANDS:
            return "HEIF"
        is_tiff, suffix = start.startswith(tiff.SIGNATURES), path.suffix.lower()
        # Some RAW and video formats have no mark of their own, so there the name counts too.
        if suffix in raw.SUFFIXES or raw.has_raw_signature(start):
            return "RAW"
        if is_tiff:
            return "RAW" if tiff.holds_sensor_data(path) else "TIFF"
        if video.has_video_signature(start) or suffix in video.SUFFIXES or video.is_video(path):
            return "video"
    raise FuselabError(
        f"{path}: not an image of a kind that fuselab reads",
        "use JPEG, PNG, BMP, WebP, TIFF, RAW, HEIF, video, ND2, CZI, LIF or OME-Zarr",
    )
