"""A marked target, and the checks that every label format shares."""

import math
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError
from ..._io.find import FRAME_SUFFIXES

Size = tuple[int, ...]
"""Height and width."""

MOST_MEGABYTES = 8
"""For a file that labels one image."""
MOST_CORNERS = 10_000


@dataclass(frozen=True, eq=False)
class Target:
    label: str
    outline: Array
    """``(N, 2)`` corners as x, y. The top left pixel spans 0..1 on both axes."""
    confidence: float | None = None


def box(left: float, top: float, right: float, bottom: float, place: str) -> Array:
    if right < left or bottom < top:
        raise FuselabError(f"{place}: the box has a negative width or height", "correct it")
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def covered_pixels(outline: Array, size: Size) -> tuple[tuple[slice, slice], Array]:
    """The pixels whose centres lie in an outline: a window of the image, and a mask within it.

    OpenCV and Pillow also fill what an edge touches, which would grow a small target by a pixel.
    """
    limits = np.array(size[::-1])
    left, top = np.ceil(outline.min(axis=0) - 0.5).clip(0, limits).astype(int).tolist()
    right, bottom = np.ceil(outline.max(axis=0) - 0.5).clip(0, limits).astype(int).tolist()
    crossings = np.zeros((bottom - top, right - left + 1), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        rows = np.arange(*np.ceil(np.sort([y0, y1]) - 0.5).clip(top, bottom).astype(int))
        if len(rows):
            x = x0 + (rows + 0.5 - y0) / (y1 - y0) * (x1 - x0)
            crossings[rows - top, np.ceil(x - 0.5).clip(left, right).astype(int) - left] ^= True
    inside = np.logical_xor.accumulate(crossings, axis=1)[:, :-1]
    return (slice(top, bottom), slice(left, right)), inside


def number(text: str | None, what: str, place: str) -> float:
    try:
        value = float(text or "")
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        found = repr(text[:40]) if text else "missing"
        raise FuselabError(f"{place}: {what} is {found}", "write a plain number, such as 0.5")
    return value


def check_size(labelled: tuple[float, float], size: Size, place: str) -> None:
    """Labels in pixels fit only the size that they were drawn on. Zero means unstated."""
    if all(labelled) and labelled != tuple(size):
        raise FuselabError(
            f"{place}: labels an image of {labelled[1]:g}x{labelled[0]:g}, but this one is "
            f"{size[1]}x{size[0]}",
            "use the image that was labelled, neither cropped nor resized",
        )


def read_bytes(path: Path, most_megabytes: int = MOST_MEGABYTES) -> bytes:
    try:
        if path.stat().st_size > most_megabytes * 2**20:
            raise FuselabError(
                f"{path}: is over the limit of {most_megabytes} MB for such a label file",
                "split it",
            )
        return path.read_bytes()
    except OSError as error:
        raise FuselabError(f"{path}: {error.strerror}", "check the path") from error


def read_text(path: Path, most_megabytes: int = MOST_MEGABYTES) -> str:
    try:
        return read_bytes(path, most_megabytes).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FuselabError(f"{path}: is not UTF-8 text", "save it as UTF-8") from error


def image_stem(name: str) -> str:
    """A name without its folders, written with either slash, and without an image's extension."""
    path = PureWindowsPath(name.strip())
    return path.stem if path.suffix.lower() in FRAME_SUFFIXES else path.name
