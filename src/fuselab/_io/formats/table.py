"""The one table of file formats: how each is named, recognised, read and written."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..._core.arrays import Array
from ..._core.errors import FuselabError
from ..frame import Contents, Frame, Recording, naming_failures
from ..metadata import Metadata
from ..planes import Planes
from ..write_dng import write_dng
from ..write_tiff import write_tiff
from ..write_zarr import require_zarr, write_zarr
from . import bmp, czi, grid, heif, jpeg, lif, nd2, ome_zarr, png, raw, tiff, video, webp

_START = 32

Holds = Literal["picture", "stacks", "video", "grid"]
"""A picture's file may be one frame of many. A microscope's holds whole stacks."""


@dataclass(frozen=True)
class Reading:
    """What the caller asks of a reader.

    Attributes:
        developer: RAW files that share one get one white balance.
        as_stored: Leave out a DNG's default crop, and the stretching of a video's oblong pixels.
    """

    developer: raw.Developer = field(default_factory=raw.Developer)
    as_stored: bool = False


Recogniser = Callable[[Path, bytes], bool]
"""Takes a file and its first bytes. A folder has none."""
Reader = Callable[[Path, Reading], Contents]


@dataclass(frozen=True)
class Writer:
    """``write`` takes the file to fill, the planes, and the name that the file will get.

    Attributes:
        bits: The deepest samples. With 64 it holds any type, NaN, channels and time points.
        check: Refuses, before any slow work, if the writer's library is missing.
    """

    write: Callable[[Path, Planes, Path], None]
    bits: int
    check: Callable[[Path], object] = lambda path: None


@dataclass(frozen=True)
class Format:
    """A format without a reader is listed so that its files are named, and not overlooked.

    Attributes:
        tags: Gives the metadata at less cost than the reader does.
        preview: Gives the camera's own small picture, as stored, if that is far quicker to read.
        has_twins: Cameras save a JPEG of the same shot beside such a file.
    """

    name: str
    suffixes: tuple[str, ...]
    recognises: Recogniser = lambda path, start: False
    read: Reader | None = None
    writer: Writer | None = None
    holds: Holds = "picture"
    tags: Callable[[Path], Metadata] | None = None
    preview: Callable[[Path], Array | None] = lambda path: None
    has_twins: bool = False


def _signed(signature: bytes) -> Recogniser:
    return lambda path, start: bool(re.match(signature, start, re.DOTALL))


def _frames(describe: Callable[[Path, Reading], list[Frame]]) -> Reader:
    def read(path: Path, reading: Reading) -> Contents:
        recording = Recording([[describe(path, reading)]], (path,))
        return Contents(1, lambda position: recording)

    return read


def _picture(describe: Callable[[Path], Frame]) -> Reader:
    return _frames(lambda path, reading: [describe(path)])


def _positions(describe: Callable[[Path], Contents]) -> Reader:
    return lambda path, reading: describe(path)


def _is_store(folder: Path) -> bool:
    if not (described := ome_zarr.is_zarr(folder)) and _named(folder, ".zarr"):
        raise FuselabError(f"{folder}: has no Zarr description", "copy its hidden files too")
    return described


def _open_grid(path: Path) -> Frame:
    values = grid.read_grid(path)
    return Frame(str(path), values.shape, values.dtype, values.copy)


# The first row that recognises a file has it, so formats with no mark of their own come late.
FORMATS = (
    Format(
        "OME-Zarr",
        (".zarr",),
        lambda path, start: not start and _is_store(path),
        _positions(ome_zarr.open_ome_zarr),
        Writer(write_zarr, 64, require_zarr),
        holds="stacks",
    ),
    Format(
        "CSV",
        grid.SUFFIXES,
        lambda path, start: bool(start) and _named(path, *grid.SUFFIXES),
        _picture(_open_grid),
        holds="grid",
    ),
    JPEG := Format(
        "JPEG",
        (".jpg", ".jpeg", ".jfif", ".jpe"),
        _signed(rb"\xff\xd8\xff"),
        _picture(jpeg.open_jpeg),
        Writer(jpeg.write_jpeg, 8),
        tags=jpeg.jpeg_metadata,
    ),
    Format(
        "PNG", (".png",), _signed(rb"\x89PNG"), _picture(png.open_png), Writer(png.write_png, 16)
    ),
    Format("BMP", (".bmp",), _signed(b"BM"), _picture(bmp.open_bmp), Writer(bmp.write_bmp, 8)),
    Format(
        "ND2",
        (".nd2",),
        lambda path, start: (  # its first version is a kind of JPEG 2000
            _signed(nd2.SIGNATURE)(path, start) or (_named(path, ".nd2") and start[4:8] == b"jP  ")
        ),
        _positions(nd2.open_nd2),
        holds="stacks",
    ),
    Format("CZI", (".czi",), _signed(czi.SIGNATURE), _positions(czi.open_czi), holds="stacks"),
    Format("LIF", (".lif",), _signed(lif.SIGNATURE), _positions(lif.open_lif), holds="stacks"),
    Format(
        "OME-XML",
        (".ome",),
        lambda path, start: _named(path, ".ome") and b"<" in start[:8],
        _positions(tiff.open_companion),
        holds="stacks",
    ),
    Format("AVIF", (".avif",), _signed(b"....ftypavif")),
    Format("JPEG XL", (".jxl",), _signed(rb"\xff\x0a|....JXL ")),
    Format("JPEG 2000", (".jp2", ".j2k"), _signed(b"....jP  ")),
    Format("Photoshop files", (".psd", ".psb"), _signed(b"8BPS")),
    Format("OpenEXR", (".exr",), _signed(rb"v/1\x01")),
    Format(
        "other pictures",
        (
            *(".gif", ".xcf", ".hdr", ".tga", ".ppm", ".pgm", ".pnm", ".pfm", ".pcx", ".qoi"),
            *(".dcm", ".fits", ".fit", ".x3f", ".gpr", ".raw", ".mpo", ".jxr"),
        ),
    ),
    Format("WebP", (".webp",), _signed(b"RIFF....WEBP"), _picture(webp.open_webp), has_twins=True),
    Format(
        "HEIF", heif.SUFFIXES, _signed(heif.SIGNATURE), _picture(heif.open_heif), has_twins=True
    ),
    RAW := Format(
        "RAW",
        raw.SUFFIXES,
        raw.is_raw,
        _frames(lambda path, how: [how.developer.open(path, crop=not how.as_stored)]),
        preview=raw.embedded_preview,
        has_twins=True,
    ),
    TIFF := Format(
        "TIFF",
        tiff.SUFFIXES,
        lambda path, start: start.startswith(tiff.SIGNATURES),
        _positions(tiff.open_tiff),
        Writer(write_tiff, 64),
        tags=tiff.tiff_metadata,
    ),
    Format(
        "video",
        video.SUFFIXES,
        video.is_video,
        _frames(lambda path, how: video.open_video(path, stretch=not how.as_stored)),
        holds="video",
        tags=lambda path: Metadata(),
    ),
)


def _named(path: Path, *suffixes: str) -> bool:
    return path.suffix.lower() in suffixes


def suffixes_of(chosen: Callable[[Format], object]) -> tuple[str, ...]:
    return tuple(suffix for row in FORMATS if chosen(row) for suffix in row.suffixes)


def names_of(chosen: Callable[[Format], object]) -> str:
    *others, last = (row.name for row in FORMATS if chosen(row))
    return f"{', '.join(others)} or {last}"


def identify(path: Path) -> Format:
    """The content decides, and the extension only where a format has no mark of its own."""
    with naming_failures(path):
        start = b""
        if not path.is_dir():
            with path.open("rb") as file:
                if not (start := file.read(_START)):
                    raise FuselabError(f"{path}: the file is empty", "copy it again")
        rows = FORMATS if start else [row for row in FORMATS if row.holds == "stacks"]
        found = next((row for row in rows if row.recognises(path, start)), None)
    if found is None and not start:
        raise FuselabError(f"{path}: is a folder", "name a file")
    if found is None:
        raise FuselabError(
            f"{path}: not an image of a kind that fuselab reads",
            f"use {names_of(lambda row: row.read and row.holds != 'grid')}",
        )
    if found.read is None:
        raise FuselabError(f"{path}: fuselab does not read {found.name}", "export it as TIFF")
    return found


DNG = Format("DNG", (".dng",), writer=Writer(write_dng, 32))
"""It is read as any RAW file is."""


def format_to_write(path: Path) -> Format:
    """The extension decides."""
    for row in (*FORMATS, DNG):
        if row.writer and _named(path, *row.suffixes):
            row.writer.check(path)
            return row
    known = ", ".join((*suffixes_of(lambda row: row.writer), *DNG.suffixes))
    raise FuselabError(f"{path}: unknown image format", f"end the name in {known}")
