"""Camera RAW files, developed by LibRaw into 16-bit sRGB or the camera's own colours."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError, require, warn
from ..camera import Camera
from ..exif import ASCII, COLOUR_SPACE, RATIONAL, SHORT, TAKEN, Exif, Tags
from ..frame import Frame, displayed, displayed_shape, naming_failures
from ..metadata import Metadata
from ..xmp import MOST_BYTES
from .dng import read_dng_notes
from .jpeg import decode_strictly
from .raw_sensor import apply_gain_maps, describe_camera, raise_clipped, saturation
from .tiff import SIGNATURES, holds_sensor_data, starts_like_tiff, tiff_metadata

SUFFIXES = (
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".iiq", ".kdc"),
    *(".mef", ".mos", ".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".rw2", ".rwl", ".sr2"),
    *(".srf", ".srw"),
)
_SRGB_CURVE = (2.4, 12.92)
_EXPOSURE_TIME, _F_NUMBER, _ISO, _FOCAL_LENGTH = 33434, 33437, 34855, 37386
_PREVIEW_SIDE = 128
_ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # EXIF's number for each of LibRaw's

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def has_raw_name(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def is_raw(path: Path, start: bytes) -> bool:
    """Some makers' files have no mark of their own, so the name counts too."""
    return (
        has_raw_name(path)
        # Olympus, Panasonic, Fujifilm and Minolta; then Canon's three formats.
        or start.startswith((b"IIRO", b"IIRS", b"MMOR", b"IIU\0", b"FUJIFILM", b"\0MRM"))
        or start.startswith(b"HEAPCCDR", 6)
        or start.startswith((b"CR\x02\0", b"crx "), 8)
        or (start.startswith(SIGNATURES) and holds_sensor_data(path))
    )


def _on_its_own_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """OpenMP's workers end with the thread that called it, so no forked child waits for them."""

    def run(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(
                partial(copy_context().run, function, *arguments, **keywords)
            ).result()

    return run


class Developer:
    """Develops RAW files alike: at the first one's white balance, and at a fixed brightness.

    With ``own_colours``, no colour matrix is applied, and the balance clips nothing. The frames'
    metadata then has the camera.
    """

    def __init__(self, *, own_colours: bool = False) -> None:
        self._own_colours = own_colours
        self._balance: Callable[[], list[float]] | None = None
        self._camera: Camera | None = None

    def open(self, path: Path, *, crop: bool = True) -> Frame:
        sizes, colour = _layout(path)
        # LibRaw stretches oblong pixels square.
        height = int(sizes.height / min(sizes.pixel_aspect, 1) + 0.5)
        width = int(sizes.width * max(sizes.pixel_aspect, 1) + 0.5)
        dng, area = read_dng_notes(path), (slice(0, height), slice(0, width))
        if dng and crop:
            area = _default_crop(sizes) or area
        height, width = (side.stop - side.start for side in area)
        if dng and dng.corrections and not self._balance:
            warn(
                f"{path}: asks for {' and '.join(dng.corrections)}, which fuselab does not apply",
                "for even brightness and true geometry, export the frames from a RAW editor",
            )
        self._balance = self._balance or cache(partial(_white_balance, path))
        orientation, camera = _ORIENTATIONS[sizes.flip & 7], None
        if self._own_colours:
            self._camera = self._camera or _camera(path, self._balance(), orientation)
            camera = replace(self._camera, orientation=orientation)
        return Frame(
            str(path),
            displayed_shape(path, height, width, colour=colour, orientation=orientation),
            np.dtype(np.uint16),
            partial(_develop, path, self._balance, area, orientation, camera),
            partial(_metadata, path, camera),
            full_range=True,
            orientation=orientation,
            is_slow=True,
        )


def _default_crop(sizes: Any) -> tuple[slice, slice] | None:
    """LibRaw counts it from the sensor's corner, and develops the area inside the margins."""
    top, left = sizes.crop_top_margin - sizes.top_margin, sizes.crop_left_margin - sizes.left_margin
    bottom, right = top + sizes.crop_height, left + sizes.crop_width
    if 0 <= top < bottom <= sizes.height and 0 <= left < right <= sizes.width:
        return (slice(top, bottom), slice(left, right)) if sizes.pixel_aspect == 1 else None
    return None


@contextmanager
def _open(path: Path) -> Iterator[Any]:
    rawpy = require("rawpy", extra="raw", purpose=f"{path}: reading camera RAW")
    try:
        with rawpy.imread(str(path)) as raw:
            yield raw
    except rawpy.LibRawFileUnsupportedError as error:
        dng = read_dng_notes(path)
        kind = "a DNG with JPEG XL compression" if dng and dng.is_jpeg_xl else "a kind of RAW"
        raise FuselabError(
            f"{path}: is {kind} that LibRaw does not support",
            "export it as TIFF from a RAW editor",
            "if it is not whole, copy it again",
        ) from error
    except (rawpy.NotSupportedError, rawpy.LibRawNotImplementedError) as error:
        raise NotImplementedError(*error.args) from error


@_on_its_own_thread
def _layout(path: Path) -> tuple[Any, bool]:
    with _open(path) as raw:
        return raw.sizes, raw.num_colors > 1


def _white_balance(path: Path) -> list[float]:
    with naming_failures(path), _open(path) as raw:
        as_shot = raw.camera_whitebalance
        return list(as_shot if min(as_shot[:3]) > 0 else raw.daylight_whitebalance)


@_on_its_own_thread
def _camera(path: Path, balance: list[float], orientation: int) -> Camera:
    with naming_failures(path), _open(path) as raw:
        if raw.num_colors > 3:
            raise FuselabError(f"{path}: its sensor has four colours", "write a TIFF, not a DNG")
        dng = read_dng_notes(path)
        return describe_camera(raw, balance, dng.calibration if dng else (), orientation)


@_on_its_own_thread
def _develop(
    path: Path,
    balance: Callable[[], list[float]],
    area: tuple[slice, slice],
    orientation: int,
    camera: Camera | None,
) -> Array:
    with naming_failures(path), _open(path) as raw:
        import rawpy

        dng = read_dng_notes(path)
        apply_gain_maps(raw, dng.gain_maps if dng else ())
        own_colours = camera and {
            "output_color": rawpy.ColorSpace.raw,
            "highlight_mode": rawpy.HighlightMode.Ignore,
            "user_sat": saturation(raw),
        }
        # By default LibRaw takes both the white point and a gain from each frame's own pixels.
        pixels = raw.postprocess(
            user_wb=balance(),
            user_flip=0,
            no_auto_bright=True,
            adjust_maximum_thr=0.0,
            gamma=_SRGB_CURVE,
            output_bps=16,
            **own_colours or {},
        )
    pixels = displayed(pixels[area], path, orientation)
    if camera:
        raise_clipped(pixels, camera)
    return pixels


@_on_its_own_thread
def embedded_preview(path: Path) -> Array | None:
    """The camera's own rendering, if there is one. It takes a fraction of the time to develop."""
    rawpy = require("rawpy", extra="raw", purpose=f"{path}: reading camera RAW")
    # The sensor's data may be sound though the preview is missing or damaged.
    with (
        naming_failures(path),
        _open(path) as raw,
        suppress(rawpy.LibRawError, ValueError, EOFError),
    ):
        preview = raw.extract_thumb()
        if preview.format == rawpy.ThumbFormat.BITMAP:
            return np.asarray(preview.data)
        return decode_strictly(preview.data, _PREVIEW_SIDE, _PREVIEW_SIDE)[0]
    return None


def _metadata(path: Path, camera: Camera | None) -> Metadata:
    with naming_failures(path):
        tags = tiff_metadata(path) if starts_like_tiff(path) else Metadata()
        exif = Exif.parse(tags.exif)
        if not exif.main:  # not built on TIFF, so only LibRaw can find the exposure
            exif.photo = _exposure(path)
        xmp = _sidecar(path) or tags.xmp
    # The camera's colour space setting describes its own JPEG, not these pixels.
    exif.photo[COLOUR_SPACE] = (SHORT, 1)
    exif.interop = {}
    return Metadata(exif=exif.block(), xmp=xmp, iptc=tags.iptc, camera=camera)


def _sidecar(path: Path) -> bytes | None:
    """Editors keep a RAW file's rating and keywords beside it."""
    for name in (f"{path.stem}.xmp", f"{path.stem}.XMP", f"{path.name}.xmp"):
        if (file := path.with_name(name)).is_file() and file.stat().st_size <= MOST_BYTES:
            return file.read_bytes()
    return None


@_on_its_own_thread
def _exposure(path: Path) -> Tags:
    with _open(path) as raw:
        shot = getattr(raw, "other", None)
    if shot is None:
        warn(f"{path}: rawpy before 0.27 cannot read its exposure and time", "upgrade rawpy")
        return {}
    tags: Tags = {
        _EXPOSURE_TIME: (RATIONAL, round(shot.shutter_speed, 7)),
        _F_NUMBER: (RATIONAL, round(shot.aperture, 1)),
        _FOCAL_LENGTH: (RATIONAL, round(shot.focal_length, 1)),
        _ISO: (SHORT, min(round(shot.iso_speed), 65535)),
    }
    if shot.timestamp.year > 1970:
        tags[TAKEN] = (ASCII, f"{shot.timestamp:%Y:%m:%d %H:%M:%S}".encode())
    return tags
