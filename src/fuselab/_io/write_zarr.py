"""Writing OME-Zarr 0.4, the version that Fiji, napari and QuPath all open."""

from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from .._core.arrays import Array, block_means
from .._core.errors import require
from .._version import __version__
from .calibration import Calibration, Display
from .formats.ome_zarr import RGB_MARK
from .metadata import Metadata
from .planes import Planes

_CHUNK = 1024
_PRIMARIES = {"Red": (255, 0, 0), "Green": (0, 255, 0), "Blue": (0, 0, 255)}


def require_zarr(path: Path) -> ModuleType:
    return require("zarr", extra="microscopy", purpose=f"{path}: writing OME-Zarr")


def write_zarr(temporary: Path, planes: Planes, path: Path) -> None:
    """A large image also gets copies of half the size, for viewers."""
    zarr, shape, calibration = require_zarr(path), planes.shape, planes.calibration
    rgb = len(shape) == 3
    times, channels = planes.counts.get("T", 1), planes.counts.get("C", 1) * (3 if rgb else 1)
    leading = {a: n for a, n in {"t": times, "c": channels}.items() if n > 1}
    factors = [1]
    while max(shape[:2]) // factors[-1] > _CHUNK and min(shape[:2]) // factors[-1] > 1:
        factors.append(2 * factors[-1])
    extremes = np.full((channels, 2), np.nan)
    group = zarr.create_group(zarr.storage.LocalStore(temporary), zarr_format=2)
    levels = [
        group.create_array(
            str(level),
            shape=(*leading.values(), shape[0] // factor, shape[1] // factor),
            chunks=(*[1] * len(leading), *(min(side // factor, _CHUNK) for side in shape[:2])),
            dtype=planes.dtype,
            chunk_key_encoding={"name": "v2", "separator": "/"},
        )
        for level, factor in enumerate(factors)
    ]
    grays = (g for p in planes.images for g in (np.moveaxis(p, -1, 0) if rgb else [p]))
    for place, gray in zip(np.ndindex(*leading.values()), grays, strict=True):
        seen = extremes[place[-1] if "c" in leading else 0]
        seen[0] = np.fmin(seen[0], np.fmin.reduce(gray, axis=None))
        seen[1] = np.fmax(seen[1], np.fmax.reduce(gray, axis=None))
        for level, factor in zip(levels, factors, strict=True):
            level[(*place, ...)] = block_means(np.ascontiguousarray(gray), factor)
    notes = {
        "fuselab": {"version": __version__}
        | ({"settings": planes.settings} if planes.settings else {}),
        "multiscales": [_pyramid(list(leading), factors, planes.metadata, calibration)],
        "omero": {"channels": _channels(np.nan_to_num(extremes), calibration, rgb)},
    }
    group.attrs.update(notes | ({RGB_MARK: True} if rgb else {}))


def _pyramid(
    leading: list[str], factors: list[int], metadata: Metadata, calibration: Calibration
) -> dict[str, Any]:
    width, height = metadata.pixel_size or (1.0, 1.0)
    x, y = (metadata.pixel_size and calibration.origin) or (0.0, 0.0)
    length = {"type": "space"} | ({"unit": "micrometer"} if metadata.pixel_size else {})
    time = {"type": "time"} | ({"unit": "second"} if calibration.interval else {})
    kinds = {"t": time, "c": {"type": "channel"}, "y": length, "x": length}
    steps = [(calibration.interval or 1.0) if axis == "t" else 1.0 for axis in leading]

    def placed(factor: int) -> list[dict[str, Any]]:
        centre = (factor - 1) / 2
        shift = [*[0.0] * len(steps), y + height * centre, x + width * centre]
        return [
            {"type": "scale", "scale": [*steps, height * factor, width * factor]},
            {"type": "translation", "translation": shift},
        ]

    return {
        "version": "0.4",
        "axes": [{"name": axis, **kinds[axis]} for axis in (*leading, "y", "x")],
        "datasets": [
            {"path": str(level), "coordinateTransformations": placed(factor)}
            for level, factor in enumerate(factors)
        ],
    }


def _channels(extremes: Array, calibration: Calibration, rgb: bool) -> list[dict[str, Any]]:
    """The format requires a colour and a range, so gray and the pixels' own stand in."""
    names, displays = calibration.channel_names, calibration.displays
    if rgb:
        repeats, limits = len(extremes) // 3, (extremes.min(), extremes.max())
        names = tuple(_PRIMARIES) * repeats
        displays = tuple(Display.of(colour, limits) for colour in _PRIMARIES.values()) * repeats
    channels = []
    for index, (least, most) in enumerate(extremes.tolist()):
        display = displays[index] if len(displays) == len(extremes) else Display()
        start, end = display.limits or (least, most if most > least else least + 1)
        window = {"start": start, "end": end, "min": min(least, start), "max": max(most, end)}
        colour = bytes(display.colour or (255, 255, 255)).hex().upper()
        label = {"label": names[index]} if len(names) == len(extremes) else {}
        channels.append({"active": True, "color": colour, "window": window, **label})
    return channels
