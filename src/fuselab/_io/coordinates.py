"""The calibration that an xarray's coordinates state."""

from typing import Any

import numpy as np

from .axes import dimension_names
from .calibration import Calibration
from .formats.units import micrometres


def coordinate_calibration(volume: Any, letters: str) -> Calibration:
    """Lengths are in micrometres, unless a coordinate's ``units`` attribute says otherwise."""
    coordinates = {
        letter: volume.coords[name]
        for letter, name in zip(letters, dimension_names(volume), strict=False)
        if name in volume.coords
    }
    width, height, z_step = (_spacing(coordinates.get(letter)) for letter in "XYZ")
    channels = coordinates["C"].values if "C" in coordinates else ()
    return Calibration(
        pixel_size=(width, height) if width and height else None,
        channel_names=tuple(map(str, channels)),
        z_step=z_step,
    )


def _spacing(coordinate: Any) -> float | None:
    """``None`` unless the values are evenly spaced lengths. Bare whole numbers are indices."""
    if coordinate is None or coordinate.size < 2 or coordinate.dtype.kind not in "uif":
        return None
    unit = coordinate.attrs.get("units") or coordinate.attrs.get("unit")
    steps = np.diff(coordinate.values.astype(float))
    if (not unit and coordinate.dtype.kind != "f") or not np.allclose(steps, steps[0], 0.01, 0):
        return None
    return micrometres(abs(steps.mean()), unit or "um")
