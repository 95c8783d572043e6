"""Telling a photographed subject, which is in every frame, from a specimen seen slice by slice.

Matching frames, leaving one out and evening out exposure all assume the first kind.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from .._core.arrays import Array, to_gray
from .chain import Edge, place
from .models import fit, resized
from .pair import likeness

_SKETCH = 48  # pixels a side, if it is square
_PERSISTS = 0.9  # the likeness of a run's distant frames to its middle one; photos reach 0.95
_PERSISTS_IN_COLOUR = 0.7  # which is seldom a specimen's
_DARK = 0.25  # of the way from the darkest parts to the brightest, where the median lies
_NEARLY_EMPTY = 0.02  # the same for colour, where photos on black are common
_FADED = 0.4  # of the contrast that the stack reaches
_TURNS_OR_ZOOMS = 2.5  # how many times better than a shift alone that must fit
_BEYOND_CHANCE = 6  # links; in fewer, a cell that grows from slice to slice can look like a zoom
_EMPTY_CHANNEL = 0.15  # of the fullest
_MANY_PATCHES = 20


@dataclass(frozen=True)
class Subject:
    """What a stack shows.

    Attributes:
        persists: The same things are in most frames, however blurred.
        is_dark: Most of it is background, as in fluorescence.
        is_specimen: Its slices may differ in content, so that only drift can be told from that.
    """

    persists: bool
    is_dark: bool
    is_specimen: bool


def sketch(preview: Array) -> Array:
    """A tiny gray copy, at which defocus hardly shows."""
    scale = min(1, _SKETCH / np.sqrt(preview.shape[0] * preview.shape[1]))
    size = [max(1, round(length * scale)) for length in preview.shape[1::-1]]
    return cv2.resize(to_gray(preview), size, interpolation=cv2.INTER_AREA)


def look_alike(first: Array, second: Array) -> bool:
    """Whether two sketches show the same things in the same places."""
    return likeness(_standard(first), _standard(second), np.eye(3)) > _PERSISTS


def _standard(image: Array) -> Array:
    return np.asarray((image - image.mean()) / (image.std() or 1))


def is_one_hue(preview: Array) -> bool:
    """Gray, or with a channel that is nearly empty, as when dyes are shown in colour."""
    means = cv2.mean(preview[::8, ::8].astype(np.float32))[:3]
    return preview.ndim == 2 or min(means) < _EMPTY_CHANNEL * max(means)


def classify(
    sketches: list[Array],
    runs: list[list[int]],
    edges: list[Edge],
    size: tuple[int, ...],
    *,
    one_hue: bool,
) -> Subject:
    """``edges`` link the neighbours in each of the ``runs``, in previews of that ``size``."""
    darkest, middle, brightest = np.quantile(sketches, [0.02, 0.5, 1])
    fill = float((middle - darkest) / (brightest - darkest)) if brightest > darkest else 1.0
    is_dark = fill < _DARK
    turning = sum(map(_turns_or_zooms, edges))
    is_camera = 2 * turning >= len(sketches)
    if is_camera and (turning >= _BEYOND_CHANCE or not one_hue):
        return Subject(persists=True, is_dark=is_dark, is_specimen=False)
    scaled = list(map(_standard, sketches))
    least = _PERSISTS if one_hue else _PERSISTS_IN_COLOUR
    long = [run for run in runs if len(run) > 1]
    lasting = sum(len(run) for run in long if _lasting_likeness(run, scaled, edges, size) > least)
    faint, strong = np.quantile(np.std(sketches, axis=(1, 2)), [0.25, 0.75], method="higher")
    # Two slices in a row are alike in any fine stack.
    is_enough = 2 * lasting > len(sketches) and max(map(len, runs)) >= min(3, len(sketches) - 1)
    persists = is_enough and not (is_dark and faint < _FADED * strong)
    glows = (is_dark if one_hue else fill < _NEARLY_EMPTY) and not is_camera
    return Subject(persists, is_dark, is_specimen=glows or not persists)


def _lasting_likeness(
    run: list[int], sketches: list[Array], edges: list[Edge], size: tuple[int, ...]
) -> float:
    middle = run[len(run) // 2]
    own = [edge for edge in edges if edge.fixed in run]
    transforms = place(own, middle, "similarity", size) if own else dict.fromkeys(run, np.eye(3))
    scale = max(sketches[0].shape) / max(size)
    likenesses = [
        likeness(sketches[i], sketches[middle], resized(transforms[i], scale))
        for i in run
        if i != middle
    ]
    return float(np.quantile(likenesses, 0.25, method="higher"))


def _turns_or_zooms(edge: Edge) -> bool:
    """Whether a link clearly shows what no stage does, and only a camera would."""
    matches, start = edge.link.matches, edge.link.transform
    shifted, turned = (
        matches.typical_error(fit(matches, model, start)) for model in ("translation", "similarity")
    )
    patches = matches.weights.sum() ** 2 / (matches.weights**2).sum()
    return bool(patches > _MANY_PATCHES and shifted > _TURNS_OR_ZOOMS * turned)
