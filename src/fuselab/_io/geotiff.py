"""Where a GeoTIFF lies on the ground, and which of its pixels hold no data."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from .._core.arrays import Array
from .._core.errors import FuselabWarning, warn, warnings_to
from .exif import ASCII, SHORT
from .formats.tiff_page import ALPHAS
from .frame import Frame, displayed, naming_failures
from .metadata import TiffTag

_SCALE, _TIE_POINTS, _MATRIX, _KEYS, _NUMBERS, _TEXTS = 33550, 33922, 34264, 34735, 34736, 34737
_NO_DATA = 42113
_DOUBLE = 12
_TYPES = {
    **dict.fromkeys((_SCALE, _TIE_POINTS, _MATRIX, _NUMBERS), _DOUBLE),
    **{_KEYS: SHORT, _TEXTS: ASCII, _NO_DATA: ASCII},
}
_RASTER_TYPE, _PIXEL_IS_POINT = 1025, 2
_GEOGRAPHIC, _PROJECTED, _USER_DEFINED, _FIRST_VERTICAL = 2048, 3072, 32767, 4096
_CITATIONS = (1026, 2049, 3073)

NAN_IS_NO_DATA: TiffTag = (_NO_DATA, ASCII, "nan")


@dataclass(frozen=True)
class Georeference:
    """A file's GeoTIFF tags, by number."""

    values: dict[int, Any]

    @property
    def tags(self) -> tuple[TiffTag, ...]:
        return tuple((tag, _TYPES[tag], value) for tag, value in sorted(self.values.items()))

    @property
    def system(self) -> object:
        """Equal for one coordinate system: its EPSG code, or else all that defines it."""
        keys = self._keys()
        code = keys.get(_PROJECTED, keys.get(_GEOGRAPHIC, _USER_DEFINED))
        if code != _USER_DEFINED:
            return code
        ignored = (_RASTER_TYPE, *_CITATIONS)
        return {k: value for k, value in keys.items() if k not in ignored and k < _FIRST_VERTICAL}

    @property
    def to_ground(self) -> Array | None:
        """From a pixel centre's ``(x, y, 1)``; ``None`` if there are only control points."""
        if len(stored := self.values.get(_MATRIX, ())) == 16:
            matrix = np.reshape(stored, (4, 4))[np.ix_([0, 1, 3], [0, 1, 3])]
        elif len(self.values.get(_SCALE, ())) > 1 and len(self.values.get(_TIE_POINTS, ())) == 6:
            (across, down), (i, j, _, x, y, _) = self.values[_SCALE][:2], self.values[_TIE_POINTS]
            matrix = np.array([[across, 0, x - i * across], [0, -down, y + j * down], [0, 0, 1]])
        else:
            return None
        if not np.isfinite(matrix).all() or np.linalg.det(matrix) == 0:
            return None
        return np.asarray(matrix @ self._to_raster())

    def moved(self, to_other: Array) -> Self | None:
        """For another image's pixels, if GeoTIFF can state the matrix that leads to them."""
        if (to_ground := self.to_ground) is None or np.abs(to_other[2, :2]).max() > 1e-12:
            return None
        plane = to_ground @ np.linalg.inv(self._to_raster() @ to_other / to_other[2, 2])
        (a, b, x), (c, d, y) = plane[:2].tolist()
        values = {tag: self.values[tag] for tag in (_KEYS, _NUMBERS, _TEXTS) if tag in self.values}
        if b == c == 0 and a > 0 > d:
            values |= {_SCALE: (a, -d, 0.0), _TIE_POINTS: (0.0, 0.0, 0.0, x, y, 0.0)}
        else:
            values[_MATRIX] = (a, b, 0.0, x, c, d, 0.0, y, *[0.0] * 7, 1.0)
        return replace(self, values=values)

    def _to_raster(self) -> Array:
        half = 0 if self._keys().get(_RASTER_TYPE) == _PIXEL_IS_POINT else 0.5
        return np.array([[1, 0, half], [0, 1, half], [0, 0, 1]])

    def _keys(self) -> dict[int, Any]:
        entries = self.values.get(_KEYS, ())[4:]
        return {
            key: self.values.get(tag, ())[value : value + count] if tag else value
            for key, tag, count, value in zip(*[iter(entries)] * 4, strict=False)
        }


def read_georeference(path: Path) -> Georeference | None:
    import tifffile

    with naming_failures(path), tifffile.TiffFile(path) as tiff:
        tags = tiff.pages.first.tags
        if tags.valueof("Orientation", 1) != 1:  # the position is that of the stored pixels
            return None
        values = {tag: _value(tags[tag].value, kind) for tag, kind in _TYPES.items() if tag in tags}
    return Georeference(values) if _TIE_POINTS in values or _MATRIX in values else None


def _value(stored: Any, kind: int) -> Any:
    if kind == ASCII:
        return str(stored).encode("ascii", "replace").decode()
    return tuple(np.ravel(stored).astype(np.uint16 if kind == SHORT else float).tolist())


def read_measured(path: Path, frame: Frame) -> Array:
    """A TIFF's pixels, with NaN for its no-data value and where it is transparent."""
    import tifffile

    complaints: list[FuselabWarning] = []
    with warnings_to(complaints.append):
        pixels = frame.load()
    missing = np.zeros(pixels.shape[:2], bool)
    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        if pixels.ndim == 2 and _NO_DATA in page.tags:
            value = float(str(page.tags[_NO_DATA].value).replace(",", "."))
            if pixels.dtype.kind == "f":  # the text often has fewer digits than the samples
                missing |= np.isclose(
                    pixels, np.float64(value), rtol=1e-5 * (abs(value) > 1e30), atol=0
                )
                with np.errstate(over="ignore"):
                    value = pixels.dtype.type(value)
            missing |= pixels == value
        if pixels.ndim == 2 and len(page.extrasamples) == 1 and page.extrasamples[0] in ALPHAS:
            alpha = page.asarray().take(-1, axis=page.axes.index("S"))
            missing |= displayed(alpha, path, frame.orientation) == 0
            complaints.clear()
    for complaint in complaints:
        warn(complaint.cause, *complaint.remedies)
    return np.where(missing, np.float32(np.nan), pixels) if missing.any() else pixels
