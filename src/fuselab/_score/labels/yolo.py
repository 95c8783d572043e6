"""YOLO text: a line for each target, in fractions of the image's width and height."""

from itertools import product
from pathlib import Path

import cv2
import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError
from .target import MOST_CORNERS, Size, Target, box, number, read_text

CLASSES = "classes.txt"
_OVERSHOOT = 0.5  # turned boxes reach past the edge; pixel coordinates reach much further
_KEYPOINT_SLACK = 0.15  # of the box, by which a keypoint may lie outside it
_MOST_KEYPOINTS = 500
_VISIBLE = 2


def read_yolo(path: Path, size: Size) -> list[Target]:
    """A line is a class, then a box, a box and keypoints, or a polygon.

    Ultralytics may add a confidence, and then a track's number. Nothing marks which is which.
    """
    names = _class_names(path.with_name(CLASSES))
    lines = (line.partition("#")[0].split() for line in read_text(path).splitlines())
    rows = {f"{path}, line {index}": fields for index, fields in enumerate(lines, 1) if fields}
    # Every pose has as many keypoints; only a track's number may be missing.
    lengths = [len(fields) for fields in rows.values()]
    may_be_poses = bool(rows) and max(lengths) - min(lengths) <= 1
    targets = []
    for place, fields in rows.items():
        outline, confidence = _shape(fields, may_be_poses, place)
        label = fields[0].removesuffix(".0")
        targets.append(Target(names.get(label, label), outline * size[::-1], confidence))
    return targets


def _shape(fields: list[str], may_be_pose: bool, place: str) -> tuple[Array, float | None]:
    if not 5 <= len(fields) <= 2 * MOST_CORNERS + 3:
        raise FuselabError(
            f"{place}: has {len(fields)} values",
            "write 'class x y width height', or the class "
            f"and 3 to {MOST_CORNERS} corners, with spaces between",
        )
    values = [number(text, f"value {i}", place) for i, text in enumerate(fields[1:], 2)]
    if may_be_pose and (pose := _as_pose(values, place)):
        values = pose
    elif _ends_with_a_track(values, fields[-1]):
        values.pop()
    confidence = values.pop() if len(values) % 2 else None
    if outside := [value for value in values if not -_OVERSHOOT <= value <= 1 + _OVERSHOOT]:
        raise FuselabError(
            f"{place}: {outside[0]:g} is not a fraction of the image",
            "divide pixels by the image's width and height",
        )
    if len(values) > 4:
        return np.reshape(values, (-1, 2)), confidence
    x, y, width, height = values
    return box(x - width / 2, y - height / 2, x + width / 2, y + height / 2, place), confidence


def _ends_with_a_track(values: list[float], last: str) -> bool:
    """Track 1 could be a polygon's last corner on the bottom edge; but triangles are rare."""
    if len(values) < 5 or not values[-1].is_integer():
        return False
    return values[-1] > 1 or (last == "1" and len(values) == 6)


def _as_pose(values: list[float], place: str) -> list[float] | None:
    """The box and any confidence, if keypoints follow the box. A polygon may look like that too."""
    if len(values) > 4 + 3 * _MOST_KEYPOINTS:
        return None
    centre, extent = np.array(values[:2]), np.array(values[2:4])

    def in_box(points: Array) -> bool:
        placed = points[points.any(axis=1)]  # a missing keypoint is at 0, 0
        return bool((np.abs(placed - centre) <= extent * (0.5 + _KEYPOINT_SLACK)).all())

    for extras, stride in product((0, 1, 2), (3, 2)):
        stop = len(values) - extras
        if stop <= 4 or (stop - 4) % stride or (extras == 2 and not values[-1].is_integer()):
            continue
        keypoints = np.reshape(values[4:stop], (-1, stride))
        if not in_box(keypoints[:, :2]):
            continue
        pose = values[:4] + [value for value in values[stop : stop + 1] if value <= 1]
        if (keypoints[:, 2:] == _VISIBLE).any():
            return pose
        # Read as a polygon, a pose crosses itself, and its width and height make a stray corner.
        corners = np.reshape(values[: len(values) // 2 * 2], (-1, 2))
        crosses, strays = _crosses_itself(corners), not in_box(extent[None])
        if crosses and strays:
            return pose
        if (crosses or strays) and not _is_regular(corners) and not _ends_with_a_track(values, "1"):
            raise FuselabError(
                f"{place}: may be a polygon, or a box with keypoints",
                "keep only the class and the box, or give the labels as COCO JSON",
            )
    return None


def _is_regular(corners: Array) -> bool:
    """A turned box, or a convex outline, which keypoints hardly ever make."""
    if len(corners) == 4:
        return np.allclose(corners[0] + corners[2], corners[1] + corners[3], atol=0.005)
    return len(corners) > 4 and cv2.isContourConvex(corners.astype(np.float32))


def _crosses_itself(corners: Array) -> bool:
    edges = np.roll(corners, -1, axis=0) - corners
    apart = corners[None] - corners[:, None]
    sides = edges[:, None, 0] * apart[..., 1] - edges[:, None, 1] * apart[..., 0]
    straddles = sides * np.roll(sides, -1, axis=1) < -1e-15
    return bool((straddles & straddles.T).any())


def _class_names(path: Path) -> dict[str, str]:
    lines = read_text(path).splitlines() if path.is_file() else []
    return {str(index): name for index, name in enumerate(filter(None, map(str.strip, lines)))}
