"""TIFF files: single images, plain pages, and ImageJ and OME stacks."""

import math
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import Advice, FuselabError
from ..exif import IPTC, MAKE, XMP, Exif
from ..frame import Frame, Recording, naming_failures
from ..metadata import Metadata
from .ome_companion import described_in, planes_listed, read_companion
from .tiff_calibration import calibration_of
from .tiff_page import PageLayout, is_indexed_colour
from .volume import Position

SUFFIXES = (".tif", ".tiff")
SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_SENSOR_DATA = (32803, 34892)  # the photometric kinds of a colour filter array, and linear RAW
DNG_VERSION = 50706
_UNNAMED_AXES, _POSITION_AXES = "IQ", "PRM"

_Page = tuple[PageLayout, Callable[[], Array]]


def starts_like_tiff(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in SIGNATURES


def holds_sensor_data(path: Path) -> bool:
    """Most RAW formats are TIFF files whose first page is only a thumbnail."""
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        first = tiff.pages.first
        if DNG_VERSION in first.tags or first.photometric in _SENSOR_DATA:
            return True
        below = [page.aspage() for page in first.pages or ()]
        return any(page.photometric in _SENSOR_DATA for page in below) or (
            bool(below) and first.is_reduced and MAKE in first.tags
        )


def open_companion(path: Path, index: int | None = None) -> Recording:
    """The OME-TIFF files that a ``.companion.ome`` file describes."""
    first, document = read_companion(path)
    recording = _open_pages(first, index, document)
    return replace(recording, files=(*recording.files, path))


def open_tiff(path: Path, index: int | None = None) -> Recording:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        master = described_in(path, tiff.ome_metadata)
    if master is None:
        return _open_pages(path, index)
    return _open_pages(master, index) if starts_like_tiff(master) else open_companion(master, index)


def _open_pages(path: Path, index: int | None, document: str | None = None) -> Recording:
    import tifffile

    with tifffile.TiffFile(path, omexml=document) as tiff:
        found = _named_series(tiff, path)
        places = [(series, n) for series in found for n in range(_position_count(series))]
        position = Position.chosen(path, index, len(places) or 1)
        series, within = places[position.index] if places else (None, 0)
        if series is None:
            planes, files = dict(enumerate(_plain_pages(tiff, path))), {path}
            order = np.arange(len(planes)).reshape(1, 1, -1)
        else:
            every = _plane_order(series, path)
            order, files = every[within], _files(found, path)
            planes = _series_planes(series, position, order, every.size)
        layout = planes[order.item(0)][0]
        calibration = calibration_of(tiff, series, layout, order.shape[1])
        pixel_size = calibration.pixel_size
        if pixel_size and layout.orientation > 4:
            pixel_size = (pixel_size[1], pixel_size[0])
    metadata = partial(tiff_metadata, path, pixel_size)

    def frame(index: int) -> Frame:
        layout, read = planes[index]
        name = f"{position}, page {index}" if len(planes) > 1 else str(position)
        load = partial(_load, name, layout, read)
        return Frame(
            name, layout.shape, layout.dtype, load, metadata, orientation=layout.orientation
        )

    stacks = [[[frame(z) for z in stack] for stack in moment] for moment in order.tolist()]
    title = series.name if len(found) > 1 and series else ""
    return Recording(stacks, tuple(sorted(files)), calibration, position.count, title)


def _named_series(tiff: Any, path: Path) -> list[Any]:
    """The arrays that the file's metadata describes, or none for plain pages."""
    found = [series for series in tiff.series if series.kind not in ("generic", "uniform")]
    claimed = (tiff.imagej_metadata or {}).get("images", 1)
    if not found and (tiff.is_imagej or tiff.is_ome) and max(len(tiff.pages), claimed) > 1:
        # tifffile falls back to plain pages, in which channels would pass for slices.
        raise ValueError("its pages do not match its description")
    if claimed > 1 and found[0].size < claimed * found[0].keyframe.size:
        _check_last_link(tiff)  # if it is sound, pages were taken out and the description kept
    found = [series for series in found if not series.keyframe.is_reduced]
    if found and all(series.kind == "ome" for series in found):
        return found
    if len(found) > 1 and not all(s.kind == "shaped" and len(s) == 1 for s in found):
        raise FuselabError(
            f"{path}: holds {len(found)} separate series", "save each as a file of its own"
        )
    if len(found) == 1 and found[0].kind == "shaped" and len(found[0]) < len(tiff.pages):
        return found if len(found[0]) > 1 else []  # pages were appended to a single image
    return found if len(found) == 1 else []


def _position_count(series: Any) -> int:
    """Micro-Manager and Zeiss's LSM keep stage positions along an axis of one series."""
    sizes = zip(series.axes, series.shape, strict=True)
    count: int = math.prod(size for axis, size in sizes if axis in _POSITION_AXES)
    if count > max(len(series), 1):
        raise ValueError("its pages do not match its description")
    return count


def _files(found: list[Any], path: Path) -> set[Path]:
    """Those of every position, so that each file of a set stands for the same set."""
    if all(series.kind not in ("ome", "mmstack", "ndtiff") for series in found):
        return {path}
    names = {page.parent.filehandle.path for series in found for page in series if page is not None}
    return {path} | {Path(name) for name in names if Path(name).resolve() != path.resolve()}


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
    """The number of the plane at each position, time point, channel and slice."""
    sizes = {}
    for axis, size in zip(series.axes, series.shape, strict=True):
        name = "Z" if axis in _UNNAMED_AXES else "P" if axis in _POSITION_AXES else axis
        if size > 1 and name not in "YXS":
            if name in sizes or name not in "PTCZ":
                raise FuselabError(
                    f"{path}: has axes {series.axes}, so its focus axis is not clear",
                    Advice("say what each is, as in {axes}", axes="CZYX"),
                    "save it as ImageJ or OME-TIFF with Z, C and T axes",
                )
            sizes[name] = size
    page = series.keyframe
    if math.prod(sizes.values()) * page.size != series.size or not series.axes.endswith(page.axes):
        raise FuselabError(
            f"{path}: its axes {series.axes} do not match its pages",
            "save it as ImageJ or OME-TIFF",
        )
    sizes |= {name: 1 for name in "PTCZ" if name not in sizes}
    numbers = np.arange(math.prod(sizes.values())).reshape(list(sizes.values()))
    return numbers.transpose([list(sizes).index(name) for name in "PTCZ"])


def _series_planes(series: Any, position: Position, order: Array, count: int) -> dict[int, _Page]:
    """The planes that ``order`` numbers, of the ``count`` in the series."""
    page, path, numbers = series.keyframe, position.path, order.ravel().tolist()
    measured = series.kind in ("imagej", "ome", "lsm", "mmstack") and (
        "C" in series.axes or not is_indexed_colour(page)
    )
    layout = PageLayout.of(page, path, measured=measured)
    if series.is_truncated:  # past 4 GB, ImageJ writes one page, then the other planes' samples
        stored = np.dtype(series.parent.byteorder + page.dtype.char)
        read, start = partial(np.fromfile, path, stored, page.size), series.dataoffset
        return {n: (layout, partial(read, offset=start + n * page.nbytes)) for n in numbers}
    pages = list(series)
    if len(pages) != count or not _is_whole(
        np.array([p is not None for p in pages])[order], series
    ):
        raise FuselabError(
            f"{position}: some of its {order.size} planes are missing", "copy all its files"
        )
    lock, blank = threading.Lock(), partial(np.zeros, page.shape, page.dtype)
    return {
        n: (layout, blank if pages[n] is None else partial(_read_page, pages[n], lock))
        for n in numbers
    }


def _is_whole(present: Array, series: Any) -> bool:
    """Beside whole stacks, a channel may have been taken in one plane, unless a file is lost."""
    counts = present.sum(axis=2)
    whole = counts == present.shape[2]
    if whole.all():
        return True
    described = (series.parent.ome_metadata or "") if series.kind == "ome" else ""
    return bool(
        whole.any(axis=1).all()
        and np.where(whole.all(axis=0), True, (counts == 1).all(axis=0)).all()
        and (series.kind == "mmstack" or planes_listed(described) == _planes_found(series.parent))
    )


def _planes_found(tiff: Any) -> int:
    return sum(page is not None for series in tiff.series for page in series)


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
