"""The calibration in ImageJ and OME-TIFF files."""

from typing import Any
from xml.etree import ElementTree

from ..calibration import Calibration

_MICROMETRES = {
    **dict.fromkeys(("µm", "\u03bcm", "um", "\\u00b5m", "micron", "microns", "micrometer"), 1.0),
    **dict.fromkeys(("å", "\\u00c5", "angstrom"), 1e-4),
    **{"pm": 1e-6, "nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6, "meter": 1e6},
    **dict.fromkeys(("in", "inch"), 25400.0),
}
_SECONDS = {"ms": 1e-3, "msec": 1e-3, "s": 1.0, "sec": 1.0, "min": 60.0, "h": 3600.0, "hr": 3600.0}


def calibration_of(tiff: Any, kind: str) -> Calibration:
    if kind == "ome":
        return _from_ome(tiff.ome_metadata)
    return _from_imagej(tiff) if tiff.is_imagej else Calibration()


def _from_ome(document: str) -> Calibration:
    pixels = ElementTree.fromstring(document).find(".//{*}Pixels")
    if pixels is None:
        return Calibration()
    width, height = (
        _scaled(pixels.get(size), pixels.get(f"{size}Unit", "µm"), _MICROMETRES)
        for size in ("PhysicalSizeX", "PhysicalSizeY")
    )
    names = tuple(channel.get("Name", "") for channel in pixels.findall("{*}Channel"))
    return Calibration(
        (width, height or width) if width else None,
        _scaled(pixels.get("TimeIncrement"), pixels.get("TimeIncrementUnit", "s"), _SECONDS),
        names if all(names) else (),
    )


def _from_imagej(tiff: Any) -> Calibration:
    notes, page = tiff.imagej_metadata or {}, tiff.pages.first
    unit = notes.get("unit", "")
    width, height = (
        _scaled(1 / density if density else None, name, _MICROMETRES)
        for density, name in zip(page.resolution, (unit, notes.get("yunit", unit)), strict=True)
    )
    interval = _scaled(notes.get("finterval"), notes.get("tunit", "s"), _SECONDS)
    return Calibration((width, height) if width and height else None, interval)


def _scaled(value: str | float | None, unit: object, units: dict[str, float]) -> float | None:
    """``None`` for a value that is missing, or that no instrument gives and no TIFF could hold."""
    scaled = float(value or 0) * units.get(str(unit).strip().lower(), 0)
    return scaled if 1e-5 <= scaled <= 1e9 else None
