"""YOLO text: a line for each target, in fractions of the image's width and height."""

from pathlib import Path

import numpy as np

from ..._core.errors import FuselabError
from .target import MOST_CORNERS, Size, Target, box, number, read_text

CLASSES = "classes.txt"
_OVERSHOOT = 0.5  # turned boxes reach past the edge; pixel coordinates reach much further


def read_yolo(path: Path, size: Size) -> list[Target]:
    """Lines are ``class x y width height`` or ``class x1 y1 x2 y2 ...``, then any confidence."""
    names = _class_names(path.with_name(CLASSES))
    targets = []
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        if fields := line.partition("#")[0].split():
            targets.append(_target(fields, names, size, f"{path}, line {line_number}"))
    return targets


def _target(fields: list[str], names: dict[str, str], size: Size, place: str) -> Target:
    if not 5 <= len(fields) <= 2 * MOST_CORNERS + 2:
        raise FuselabError(
            f"{place}: has {len(fields)} values",
            "write 'class x y width height', or the class "
            f"and 3 to {MOST_CORNERS} corners, with spaces between",
        )
    values = [number(text, f"value {i}", place) for i, text in enumerate(fields[1:], 2)]
    confidence = values.pop() if len(values) % 2 else None
    if outside := [value for value in values if not -_OVERSHOOT <= value <= 1 + _OVERSHOOT]:
        raise FuselabError(
            f"{place}: {outside[0]:g} is not a fraction of the image",
            "divide pixels by the image's width and height",
        )
    if len(values) == 4:
        x, y, width, height = values
        outline = box(x - width / 2, y - height / 2, x + width / 2, y + height / 2, place)
    else:
        outline = np.reshape(values, (-1, 2))
    label = fields[0].removesuffix(".0")
    return Target(names.get(label, label), outline * size[::-1], confidence)


def _class_names(path: Path) -> dict[str, str]:
    lines = read_text(path).splitlines() if path.is_file() else []
    return {str(index): name for index, name in enumerate(filter(None, map(str.strip, lines)))}
