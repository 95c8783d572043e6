"""Telling a photographed subject, which is in every frame, from a specimen seen slice by slice.

Matching frames, leaving one out and evening out exposure all assume the first kind.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from .._core.arrays import Array, to_gray
from .chain import Edge, place
from .models import fit, rescaled
from .pair import likeness

_SKETCH = 48  # pixels a side, if it is square
_PERSISTS = 0.8  # the likeness of a run's distant frames to its middle one; photos reach 0.95
_DARK = 0.25  # of the way from the darkest parts to the brightest, where the median lies
_NEARLY_EMPTY = 0.02  # the same for colour, where photos on black are common
_FADED = 0.4  # of the contrast that the stack reaches
_TURNS_OR_ZOOMS = 2.5  # how many times better than a shift alone that must fit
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
    stride = max(1, int(1 / scale) // 4)
    size = [max(1, round(length * scale)) for length in preview.shape[1::-1]]
    return cv2.resize(to_gray(preview[::stride, ::stride]), size, interpolation=cv2.INTER_AREA)


def look_alike(first: Array, second: Array) -> bool:
    """Whether two sketches show the same things in the same places."""
    return likeness(_standard(first), _standard(second), np.eye(3)) > _PERSISTS


def _standard(image: Array) -> Array:
    return np.asarray((image - image.mean()) / (image.std() or 1))


def classify(
    sketches: list[Array], runs: list[list[int]], edges: list[Edge], size: tuple[int, ...]
) -> Subject:
    """``edges`` link the neighbours in each of the ``runs``, in previews of that ``size``."""
    darkest, middle, brightest = np.quantile(sketches, [0.02, 0.5, 1])
    fill = float((middle - darkest) / (brightest - darkest)) if brightest > darkest else 1.0
    is_dark = fill < _DARK
    if 2 * sum(map(_turns_or_zooms, edges)) >= len(sketches):
        return Subject(persists=True, is_dark=is_dark, is_specimen=False)
    scaled = list(map(_standard, sketches))
    lasting = sum(len(run) for run in runs if len(run) > 1 and _persists(run, scaled, edges, size))
    faint, strong = np.quantile(np.std(sketches, axis=(1, 2)), [0.25, 0.75], method="higher")
    persists = 2 * lasting >= len(sketches) and not (is_dark and faint < _FADED * strong)
    glows = is_dark if len(size) == 2 else fill < _NEARLY_EMPTY
    return Subject(persists, is_dark, is_specimen=glows or not persists)


def _persists(
    run: list[int], sketches: list[Array], edges: list[Edge], size: tuple[int, ...]
) -> bool:
    middle = run[len(run) // 2]
    own = [edge for edge in edges if edge.fixed in run]
    transforms = place(own, middle, "similarity", size) if own else dict.fromkeys(run, np.eye(3))
    scale = max(sketches[0].shape) / max(size)
    likenesses = [
        likeness(sketches[i], sketches[middle], rescaled(transforms[i], scale, (scale - 1) / 2))
        for i in run
        if i != middle
    ]
    return bool(np.quantile(likenesses, 0.25, method="higher") > _PERSISTS)


def _turns_or_zooms(edge: Edge) -> bool:
    """Whether a link clearly shows what no stage does, and only a camera would."""
    matches, start = edge.link.matches, edge.link.transform
    shifted, turned = (
        matches.typical_error(fit(matches, model, start)) for model in ("translation", "similarity")
    )
    patches = matches.weights.sum() ** 2 / (matches.weights**2).sum()
    return bool(patches > _MANY_PATCHES and shifted > _TURNS_OR_ZOOMS * turned)
