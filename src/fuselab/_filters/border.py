"""Finding a uniform border around a picture, such as DroneVehicle's 100 white pixels."""

import numpy as np

from .._core.arrays import Array

Window = tuple[slice, slice]

_RINGING = 0.08  # JPEG disturbs a border near the picture by up to this share of the range
_LEAST_WIDTH = 2
_LEAST_INSIDE = 0.3  # less than this is an object on a plain background


def inside_border(image: Array) -> Window | None:
    """The rows and columns within a border, or within two bars on opposite sides.

    A border ends in a straight edge, which tells it from the dark surround of a scan.
    """
    colour = image[0, 0]
    barred_rows = (image[[0, -1]] == colour).all()
    barred_columns = (image[:, [0, -1]] == colour).all()
    if not (barred_rows or barred_columns):
        return None
    distance = np.abs(np.atleast_3d(image) - np.float32(1) * colour).max(axis=2)
    picture = distance > _RINGING * distance.max()
    rows, columns = _span(picture, barred_rows), _span(picture.T, barred_columns)
    inside = picture[rows, columns]
    if not _LEAST_INSIDE * picture.size <= inside.size < picture.size:
        return None
    edges = inside[0], inside[-1], inside[:, 0], inside[:, -1]
    straight = np.concatenate(edges).mean() > 0.5 and all(edge.mean() > 0.2 for edge in edges)
    return (rows, columns) if straight and np.ptp(distance[rows, columns]) > 0 else None


def _span(picture: Array, barred: np.bool_) -> slice:
    lines = np.flatnonzero(picture.mean(axis=1) > 0.05)
    if barred and len(lines) and min(lines[0], len(picture) - 1 - lines[-1]) >= _LEAST_WIDTH:
        return slice(int(lines[0]), int(lines[-1]) + 1)
    return slice(0, len(picture))
