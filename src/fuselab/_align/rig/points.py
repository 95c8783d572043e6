"""A rig from a few points that the user found in both images."""

import re
from pathlib import Path

import numpy as np

from ..._core.arrays import Array, size_text
from ..._core.errors import FuselabError
from ..._io.tables import Row, read_table
from ..models import MODELS, corners, project
from .geometry import (
    Rig,
    Size,
    fitted,
    flaw,
    grid,
    magnification,
    mirror,
    models_to_try,
    motions,
    moved,
    to_unit,
)

_COLUMNS = ("ir_x", "ir_y", "visible_x", "visible_y")
_MOST_POINTS = 500
_CLICK_PIXELS = 3  # how far off a point may be, in pixels of the coarser image,
_CLICK_SHARE = 0.005  # or as a share of the visible image's longer side
_DOUBTFUL_LEVERAGE = 10  # pixels that a corner moves for each pixel of error in the points
_DEGENERATE_LEVERAGE = 200
_MIRROR_GAIN, _MIRROR_MARGIN = 3, 0.05  # the margin is in half the visible image's longer side


def rig_from_points(
    path: Path, ir_size: Size, visible_size: Size, model: str = "auto", *, mirrored: bool = False
) -> Rig:
    """The least-squares fit to a CSV file's pairs. ``auto`` is the simplest that predicts them.

    Three points can show that the sensor is mirrored. With fewer, ``mirrored`` has to say so.
    """
    models = models_to_try(model)
    ir_size, visible_size = (ir_size[0], ir_size[1]), (visible_size[0], visible_size[1])
    rows, ir, visible = _read_points(path, ir_size, visible_size)
    # In these coordinates every model starts from the fitted infrared image.
    visible_to_unit = to_unit(visible_size)
    ir_to_unit = visible_to_unit @ fitted(ir_size, visible_size)
    target = project(visible_to_unit, visible)
    if mirrored or _look_mirrored(project(ir_to_unit, ir), target):
        ir_to_unit = ir_to_unit @ mirror(ir_size)
    source = project(ir_to_unit, ir)
    frame = project(ir_to_unit, corners(ir_size))
    chosen = _choose(source, target, frame, max(visible_size)) if model == "auto" else models[0]

    needed = _points_needed(chosen)
    if len(rows) < needed:
        raise FuselabError(
            f"{path}: the {chosen} model needs {needed} point pairs, and this has {len(rows)}",
            "add some, or choose a simpler model",
        )
    leverage = _leverages(chosen, source, frame).max()
    if leverage > _DEGENERATE_LEVERAGE:
        raise FuselabError(
            f"{path}: the points lie in one place or on one line, which does not fix the "
            f"{chosen} model; spread them over the image"
        )
    matrix = np.linalg.inv(visible_to_unit) @ _fit(chosen, source, target) @ ir_to_unit
    if reason := flaw(matrix, ir_size, visible_size):
        raise FuselabError(
            f"{path}: the transform through these points {reason}",
            "check that each row is one place in both images",
        )

    doubt = None
    misses = np.linalg.norm(project(matrix, ir) - visible, axis=1)
    pixel = max(1.0, magnification(matrix, ir_size))
    if misses.max() > max(_CLICK_PIXELS * pixel, _CLICK_SHARE * max(visible_size)):
        doubt = f"the points disagree by up to {misses.max():.0f} visible pixels"
        if len(rows) > needed + 1:
            doubt += f", and line {rows[_odd_one(chosen, source, target)].line} fits worst"
    elif leverage > _DOUBTFUL_LEVERAGE:
        doubt = "the points are too close together, or to one line, to place the image's corners"
    elif model == "auto" and len(rows) == 1:
        doubt = "one point gives no scale, so both cameras are taken to have one field of view"
    error = None
    if spare := len(rows) - needed:
        spread = _leverages(
            chosen, source, project(ir_to_unit, grid((np.zeros(2), corners(ir_size)[2])))
        )
        error = float(np.sqrt(np.square(misses).sum() / spare * np.square(spread).mean()))
    return Rig(matrix / matrix[2, 2], ir_size, visible_size, chosen, doubt, error=error)


def _look_mirrored(source: Array, target: Array) -> bool:
    """Points on one line fit either way, so the mirror has to win clearly."""
    plain, flipped = (
        np.linalg.norm(project(_fit("similarity", points, target), points) - target)
        for points in (source, source * [-1, 1])
    )
    return bool(plain > _MIRROR_GAIN * flipped + _MIRROR_MARGIN)


def _read_points(path: Path, ir_size: Size, visible_size: Size) -> tuple[list[Row], Array, Array]:
    rows = read_table(path, lambda names: set(_COLUMNS) <= set(names), ", ".join(_COLUMNS))
    if len(rows) > _MOST_POINTS:
        raise FuselabError(f"{path}: has {len(rows)} point pairs", f"keep at most {_MOST_POINTS}")
    sizes = (ir_size, ir_size, visible_size, visible_size)
    values = np.array(
        [[_coordinate(row, *place) for place in zip(_COLUMNS, sizes, strict=True)] for row in rows]
    )
    if values.max() <= 1:
        raise FuselabError(f"{path}: no coordinate is over 1", "give pixels, not fractions")
    return rows, values[:, :2], values[:, 2:]


def _coordinate(row: Row, column: str, size: Size) -> float:
    value, text = row.number(column), row.text(column)
    length = size[1] if column.endswith("x") else size[0]
    if re.fullmatch(r"[1-9]\d?[.,]\d{3}", text) and value * 1000 <= length:
        raise FuselabError(
            f"{row.place}: {column} is {text!r}, which may mean {value:g} or {value * 1000:.0f}",
            "write it with no thousands separator and at most two decimals",
        )
    if not -0.5 <= value <= length:
        raise FuselabError(
            f"{row.place}: {column} is {text}, outside the {size_text(size)} image; "
            "count pixels from its top left corner, x to the right and y down"
        )
    return value


def _points_needed(model: str) -> int:
    return int(MODELS[model].shape[1] // 2)


def _choose(source: Array, target: Array, frame: Array, pixels: int) -> str:
    """A richer model must halve the error at points left out, which one bad point cannot make."""
    if len(source) == 1:
        return "translation"
    chosen = "similarity"
    for richer in ("affine", "homography"):
        if len(source) <= _points_needed(richer):
            break
        error = _left_out_error(chosen, source, target)
        if (
            error * pixels / 2 > 0.5
            and _leverages(richer, source, frame).max() < _DOUBTFUL_LEVERAGE
            and _left_out_error(richer, source, target) < error / 2
        ):
            chosen = richer
    return chosen


def _fit(model: str, source: Array, target: Array) -> Array:
    design = motions("homography", source)
    # Multiplying through by the homography's denominator makes the equations linear.
    design[:, :, 6:] = -target[:, :, None] * source[:, None, :]
    equations = design.reshape(-1, 8) @ MODELS[model]
    return moved(model, np.linalg.lstsq(equations, (target - source).ravel())[0])


def _misses_without_each(model: str, source: Array, target: Array) -> Array:
    """Row i holds every point's distance from the fit that leaves point i out."""
    fits = (_fit(model, source[kept], target[kept]) for kept in ~np.eye(len(source), dtype=bool))
    with np.errstate(all="ignore"):
        return np.array([np.linalg.norm(project(fit, source) - target, axis=1) for fit in fits])


def _left_out_error(model: str, source: Array, target: Array) -> float:
    return float(np.diag(_misses_without_each(model, source, target)).mean())


def _odd_one(model: str, source: Array, target: Array) -> int:
    """The point without which the rest agree best."""
    misses = _misses_without_each(model, source, target)
    np.fill_diagonal(misses, 0)
    return int(misses.sum(axis=1).argmin())


def _leverages(model: str, source: Array, places: Array) -> Array:
    """Each place's standard error, for errors of 1 in the points."""
    design = np.concatenate(motions(model, source))
    covariance = np.linalg.inv(design.T @ design + 1e-12 * np.eye(design.shape[1]))
    at_places = motions(model, places)
    variances = np.einsum("cip,pq,ciq->c", at_places, covariance, at_places) / 2
    return np.asarray(np.sqrt(np.abs(variances)))
