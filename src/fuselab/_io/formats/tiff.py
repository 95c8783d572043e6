"""TIFF files: single images, plain pages, and ImageJ and OME stacks."""

import math
import threading
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import Advice, FuselabError
from ..exif import IPTC, MAKE, XMP, Exif
from ..frame import Contents, Frame, Recording, check_counts, naming_failures
from ..metadata import Metadata
from .ome_companion import described_in, planes_listed, read_companion
from .scanimage import scanimage_order
from .tiff_calibration import Calibrations, instrument_of
from .tiff_data import opened_tiff, read_page, read_unlisted, reopened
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


def describes_a_stack(path: Path) -> bool:
    """Whether ImageJ's or OME's description gives the file slices or time points of its own."""
    with opened_tiff(path) as tiff:
        if not (tiff.is_ome or tiff.is_imagej):
            return False
        return bool(set(stored_axes(tiff.series[0])[0]) & set("ZTIQ"))


def stored_axes(series: Any) -> tuple[str, tuple[int, ...]]:
    """The letters and lengths of a series's axes, without those of length one."""
    sizes = zip(series.axes, series.shape, strict=True)
    axes, shape = zip(*((a, size) for a, size in sizes if size > 1 or a in "YX"), strict=True)
    return "".join(axes), shape


def open_companion(path: Path) -> Contents:
    """The OME-TIFF files that a ``.companion.ome`` file describes."""
    first, document = read_companion(path)
    return _TiffSet(first, document, path).contents


def open_tiff(path: Path) -> Contents:
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        master = described_in(path, tiff.ome_metadata) or path
    is_tiff = master == path or starts_like_tiff(master)
    return _TiffSet(master).contents if is_tiff else open_companion(master)


class _TiffSet:
    """A TIFF, and the others that its description names. Its pages are listed once."""

    def __init__(
        self, path: Path, document: str | None = None, companion: Path | None = None
    ) -> None:
        self._path, self._lock = path, threading.Lock()
        with opened_tiff(path, document) as tiff:
            self._tiff, self._series = tiff, _named_series(tiff, path)
            counts = [_position_count(series, path) for series in self._series]
            check_counts(path, positions=sum(counts) or 1)
            self._places = [
                (number, n) for number, count in enumerate(counts) for n in range(count)
            ]
            self._pages = [[] if s.is_truncated else list(s) for s in self._series]
            self._calibrations = Calibrations(tiff)
            self._plain = [] if self._series else _plain_pages(tiff, path, self._lock)
        self._orders: dict[int, Array] = {}
        self._files = (*sorted(self._all_files()), *filter(None, [companion]))

    @property
    def contents(self) -> Contents:
        return Contents(len(self._places) or 1, self._at)

    def _at(self, index: int) -> Recording:
        position = Position(self._path, index, len(self._places) or 1)
        with reopened(self._tiff, self._lock):
            if self._places:
                number, within = self._places[index]
                series = self._series[number]
                if number not in self._orders:
                    self._orders[number] = _plane_order(series, self._path)
                order = self._orders[number][within]
                planes = self._planes(number, position, order)
            else:
                series, planes = None, dict(enumerate(self._plain))
                order = _page_order(self._tiff.pages.first, len(planes), self._path)
            layout = planes[order.item(0)][0]
            calibration = self._calibrations.of(series, layout, order.shape[1])
            instrument = instrument_of(self._tiff)
        pixel_size = calibration.pixel_size
        if pixel_size and layout.orientation > 4:
            pixel_size = (pixel_size[1], pixel_size[0])
        metadata = partial(tiff_metadata, self._path, pixel_size)

        def frame(index: int) -> Frame:
            layout, read = planes[index]
            name = f"{position}, page {index}" if len(planes) > 1 else str(position)
            return Frame(
                name,
                layout.shape,
                layout.dtype,
                partial(_load, name, layout, read),
                metadata,
                orientation=layout.orientation,
                opaque=None if layout.alpha is None else partial(_opaque, name, layout, read),
            )

        stacks = [[[frame(z) for z in stack] for stack in moment] for moment in order.tolist()]
        title = series.name if len(self._series) > 1 and series else ""
        is_volume = order.size > 1 and len(self._files) == 1
        return Recording(
            stacks, self._files, calibration, position.count, title, instrument, is_volume
        )

    def _all_files(self) -> set[Path]:
        """Those of every position, so that each file of a set stands for the same set."""
        names = {p.parent.filehandle.path for pages in self._pages for p in pages if p is not None}
        own = self._path.resolve()
        return {self._path} | {Path(name) for name in names if Path(name).resolve() != own}

    def _planes(self, number: int, position: Position, order: Array) -> dict[int, _Page]:
        """The planes of a series that ``order`` numbers."""
        series, pages, wanted = self._series[number], self._pages[number], order.ravel().tolist()
        page = series.keyframe
        measured = series.kind in ("imagej", "ome", "lsm", "mmstack") and (
            "C" in series.axes or not is_indexed_colour(page)
        )
        layout = PageLayout.of(page, self._path, measured=measured)
        if series.is_truncated:
            return {n: (layout, partial(read_unlisted, series, n)) for n in wanted}
        if len(pages) * page.size != series.size or not self._is_whole(
            np.reshape([pages[n] is not None for n in wanted], order.shape), series
        ):
            raise FuselabError(
                f"{position}: some of its {order.size} planes are missing", "copy all its files"
            )
        blank = partial(np.zeros, page.shape, page.dtype)
        return {
            n: (layout, blank if pages[n] is None else partial(read_page, pages[n], self._lock))
            for n in wanted
        }

    def _is_whole(self, present: Array, series: Any) -> bool:
        """Beside whole stacks, a channel may have been taken in one plane, if no file is lost."""
        counts = present.sum(axis=2)
        whole = counts == present.shape[2]
        return bool(
            whole.all()
            or (
                whole.any(axis=1).all()
                and np.where(whole.all(axis=0), True, (counts == 1).all(axis=0)).all()
                and (series.kind == "mmstack" or self._has_every_listed_plane)
            )
        )

    @cached_property
    def _has_every_listed_plane(self) -> bool:
        found = sum(page is not None for series in self._tiff.series for page in series)
        return planes_listed(self._tiff.ome_metadata or "") == found


def _named_series(tiff: Any, path: Path) -> list[Any]:
    """The arrays that the file's metadata describes, or none for plain pages."""
    found = [series for series in tiff.series if series.kind not in ("generic", "uniform")]
    claimed = (tiff.imagej_metadata or {}).get("images", 1)
    if not found and (tiff.is_imagej or tiff.is_ome) and max(len(tiff.pages), claimed) > 1:
        # tifffile falls back to plain pages, in which channels would pass for slices.
        raise ValueError("its pages do not match its description")
    if claimed > 1 and found[0].size < claimed * found[0].keyframe.size:
        _check_last_link(tiff)  # if it is sound, pages were taken out and the description kept
    found = [each for each in found if not (each.keyframe.is_reduced or each.keyframe.is_mask)]
    if found and all(series.kind == "ome" for series in found):
        return found
    if len(found) > 1 and not all(s.kind == "shaped" and len(s) == 1 for s in found):
        raise FuselabError(
            f"{path}: holds {len(found)} separate series", "save each as a file of its own"
        )
    if len(found) == 1 and found[0].kind == "shaped" and len(found[0]) < len(tiff.pages):
        return found if len(found[0]) > 1 else []  # pages were appended to a single image
    return found if len(found) == 1 else []


def _position_count(series: Any, path: Path) -> int:
    """Micro-Manager and Zeiss's LSM keep stage positions along an axis of one series."""
    sizes = zip(series.axes, series.shape, strict=True)
    count: int = math.prod(size for axis, size in sizes if axis in _POSITION_AXES)
    if count > max(len(series), 1):
        raise ValueError("its pages do not match its description")
    check_counts(path, times=max(series.size // (series.keyframe.size * count), 1))
    return count


def _plain_pages(tiff: Any, path: Path, lock: threading.Lock) -> list[_Page]:
    check_counts(path, times=len(tiff.pages))
    tiff.pages.useframes = False
    pages = [page.aspage() for page in tiff.pages]
    _check_last_link(tiff)
    return [
        (PageLayout.of(page, path, measured=False), partial(read_page, page, lock))
        for page in [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
    ]


def _page_order(first: Any, count: int, path: Path) -> Array:
    if first.is_scanimage:
        return scanimage_order(first, count, path)
    check_counts(path, slices=count)
    return np.arange(count).reshape(1, 1, -1)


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
    check_counts(path, slices=sizes["Z"], channels=sizes["C"], times=sizes["T"])
    numbers = np.arange(math.prod(sizes.values())).reshape(list(sizes.values()))
    return numbers.transpose([list(sizes).index(name) for name in "PTCZ"])


def _load(name: str, layout: PageLayout, read: Callable[[], Array]) -> Array:
    with naming_failures(name):
        return layout.pixels(read(), name)


def _opaque(name: str, layout: PageLayout, read: Callable[[], Array]) -> Array | None:
    with naming_failures(name):
        return layout.opaque(read(), name)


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
