"""TIFF files: single images, plain pages, and ImageJ and OME stacks."""

import math
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError
from ..exif import IPTC, XMP, Exif
from ..frame import Frame, Recording, naming_failures
from ..metadata import Metadata
from .microscope import calibration_of
from .tiff_page import PageLayout

SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SENSOR_DATA = (32803, 34892)  # the photometric kinds of a colour filter array, and linear RAW
DNG_VERSION, _MAKE = 50706, 271
_UNNAMED_AXES = "IQ"

_Page = tuple[PageLayout, Callable[[], Array]]


def holds_sensor_data(path: Path) -> bool:
    """Most RAW formats are TIFF files whose first page is only a thumbnail."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        first = tiff.pages.first
        if DNG_VERSION in first.tags or first.photometric in _SENSOR_DATA:
            return True
        below = [page.aspage() for page in first.pages or ()]
        return any(page.photometric in _SENSOR_DATA for page in below) or (
            bool(below) and first.is_reduced and _MAKE in first.tags
        )


def open_tiff(path: Path) -> Recording:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        series = _named_series(tiff, path)
        if series is None:
            planes, files = _plain_pages(tiff, path), {path}
            order = np.arange(len(planes)).reshape(1, 1, -1)
        else:
            order = _plane_order(series, path)
            planes, files = _series_planes(series, path, order.size)
        calibration = calibration_of(tiff, series.kind if series else "")
        pixel_size = calibration.pixel_size
        if pixel_size and planes[0][0].orientation > 4:
            pixel_size = (pixel_size[1], pixel_size[0])
    metadata = partial(tiff_metadata, path, pixel_size)

    def frame(index: int) -> Frame:
        layout, read = planes[index]
        name = f"{path}, page {index}" if len(planes) > 1 else str(path)
        load = partial(_load, name, layout, read)
        return Frame(
            name, layout.shape, layout.dtype, load, metadata, orientation=layout.orientation
        )

    stacks = [[[frame(z) for z in stack] for stack in moment] for moment in order.tolist()]
    return Recording(stacks, tuple(sorted(files)), calibration)


def _named_series(tiff: Any, path: Path) -> Any:
    """The file's array if its metadata describes one, or ``None`` for plain pages."""
    found = [series for series in tiff.series if series.kind not in ("generic", "uniform")]
    claimed = (tiff.imagej_metadata or {}).get("images", 1)
    if not found and (tiff.is_imagej or tiff.is_ome) and max(len(tiff.pages), claimed) > 1:
        # tifffile falls back to plain pages, in which channels would pass for slices.
        raise ValueError("its pages do not match its description")
    if claimed > 1 and found[0].size < claimed * found[0].keyframe.size:
        _check_last_link(tiff)  # if it is sound, pages were taken out and the description kept
    found = [series for series in found if not series.keyframe.is_reduced]
    if len(found) > 1 and not all(s.kind == "shaped" and len(s) == 1 for s in found):
        raise FuselabError(
            f"{path}: holds {len(found)} separate series", "save each as a file of its own"
        )
    if len(found) == 1 and found[0].kind == "shaped" and len(found[0]) < len(tiff.pages):
        return found[0] if len(found[0]) > 1 else None  # pages were appended to a single image
    return found[0] if len(found) == 1 else None


def _plain_pages(tiff: Any, path: Path) -> list[_Page]:
    tiff.pages.useframes = False
    pages = [page.aspage() for page in tiff.pages]
    _check_last_link(tiff)
    lock = threading.Lock()
    return [
        (PageLayout.of(page, path, measured=False), partial(_read_page, page, lock))
        for page in [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
    ]


def _check_last_link(tiff: Any) -> None:
    """tifffile stops quietly at a link that points past the end of the file."""
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    if tiff.filehandle.read(tiff.tiff.offsetsize) != bytes(tiff.tiff.offsetsize):
        raise EOFError(f"page {len(tiff.pages)} is missing")


def _plane_order(series: Any, path: Path) -> Array:
    """The number of the plane at each time point, channel and slice."""
    sizes = {}
    for axis, size in zip(series.axes, series.shape, strict=True):
        name = "Z" if axis in _UNNAMED_AXES else axis
        if size > 1 and name not in "YXS":
            if name in sizes or name not in "TCZ":
                raise FuselabError(
                    f"{path}: has axes {series.axes}, so its focus axis is not clear",
                    "save it as ImageJ or OME-TIFF with Z, C and T axes",
                )
            sizes[name] = size
    page = series.keyframe
    if math.prod(sizes.values()) * page.size != series.size or not series.axes.endswith(page.axes):
        raise FuselabError(
            f"{path}: its axes {series.axes} do not match its pages",
            "save it as ImageJ or OME-TIFF",
        )
    sizes |= {name: 1 for name in "TCZ" if name not in sizes}
    numbers = np.arange(math.prod(sizes.values())).reshape(list(sizes.values()))
    return numbers.transpose([list(sizes).index(name) for name in "TCZ"])


def _series_planes(series: Any, path: Path, count: int) -> tuple[list[_Page], set[Path]]:
    page = series.keyframe
    measured = series.kind in ("imagej", "ome", "lsm") and (
        "C" in series.axes or page.colormap is None or bool((np.diff(page.colormap / 1) >= 0).all())
    )
    layout = PageLayout.of(page, path, measured=measured)
    if series.is_truncated:  # past 4 GB, ImageJ writes one page, then the other planes' samples
        stored = np.dtype(series.parent.byteorder + page.dtype.char)
        starts = (series.dataoffset + index * page.nbytes for index in range(count))
        read = partial(np.fromfile, path, stored, page.size)
        return [(layout, partial(read, offset=start)) for start in starts], {path}
    pages = list(series)
    if len(pages) != count or any(page is None for page in pages):
        raise FuselabError(f"{path}: some of its {count} planes are missing", "copy all its files")
    lock = threading.Lock()
    files = {Path(page.parent.filehandle.path) for page in pages} if series.is_multifile else {path}
    return [(layout, partial(_read_page, page, lock)) for page in pages], files


def _read_page(page: Any, lock: threading.Lock) -> Array:
    """Pages remember where their data lies, so the file is open only while one is read."""
    with lock:
        handle = page.parent.filehandle
        handle.open()
        try:
            _check_segments(page, handle.size)
            return np.asarray(page.asarray())
        finally:
            handle.close()


def _check_segments(page: Any, file_size: int) -> None:
    """tifffile makes a missing strip or tile black, and some codecs fill in a short one."""
    layout, spans = page.keyframe, list(zip(page.dataoffsets, page.databytecounts, strict=False))
    if layout.is_contiguous and spans[0][0]:  # read as one piece, whose length tifffile checks
        return
    if (present := sum(map(all, spans))) < (needed := math.prod(layout.chunked)):
        raise EOFError(f"it has {present} of its {needed} strips or tiles")
    if layout.compression != 1 and max(map(sum, spans)) > file_size:
        raise EOFError("the data ends early")


def _load(name: str, layout: PageLayout, read: Callable[[], Array]) -> Array:
    with naming_failures(name):
        return layout.pixels(read(), name)


def tiff_metadata(path: Path, pixel_size: tuple[float, float] | None = None) -> Metadata:
    """The first page's tags, without a look at the other pages."""
    import tifffile

    with naming_failures(path):
        with tifffile.TiffFile(path) as tiff:
            icc = tiff.pages.first.iccprofile
            xmp, iptc = (_block(tiff.pages.first.tags.valueof(tag)) for tag in (XMP, IPTC))
        with path.open("rb") as file:
            exif = Exif.load(file, path)
    return Metadata(exif=exif.block(), icc=icc, pixel_size=pixel_size, xmp=xmp, iptc=iptc)


def _block(value: object) -> bytes | None:
    value = value.encode() if isinstance(value, str) else value
    return value if isinstance(value, bytes) else None
