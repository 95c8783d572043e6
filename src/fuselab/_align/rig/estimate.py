"""A rig from its images alone."""

from collections.abc import Iterable

import numpy as np

from ..._core.arrays import Array
from ..._core.work import serial_blas
from ..models import corners, project
from .fit import Fit, fit_closely, fit_roughly
from .geometry import Rig, Size, fitted, flaw, models_to_try, overlap
from .patches import measure
from .views import Pair, sample_pairs

_SMALLEST_SIDE = 16
# The root of the canvas's area, and the largest shift tried, both in its pixels.
_ROUGH, _CLOSE = (160, 5), (260, 7)
_SIGNIFICANT = 2  # a richer model must move the corners by this many times its own scatter
_LEAST_SCORE = 5
_RIVAL = 0.8  # of the best candidate's correlation
# As shares of the visible image's longer side:
_ELSEWHERE = 0.015
_NEGLIGIBLE = 0.001
_MOST_SCATTER = 0.0023


def estimate_rig(pairs: Iterable[tuple[Array, Array]], model: str = "auto") -> Rig:
    """Estimate one transform from ``(ir, visible)`` pairs, which are read once.

    ``auto`` is a similarity, unless the images clearly call for more.
    """
    models = models_to_try(model)
    views = sample_pairs(pairs)
    sizes = views[0][0].size, views[0][1].size
    if min(*sizes[0], *sizes[1]) < _SMALLEST_SIDE:
        return Rig(fitted(*sizes), *sizes, "translation", "the images are too small to match")
    with serial_blas():
        candidates = _candidates(views, "translation" if model == "translation" else "similarity")
        if candidates:
            chosen, fit = _refine(views, candidates[0], models[1:] if model == "auto" else models)
            if not flaw(fit.matrix, *sizes):
                return Rig(fit.matrix, *sizes, chosen, _doubt(fit, candidates, sizes))
    return Rig(fitted(*sizes), *sizes, "translation", "the images share no edges")


def _candidates(views: list[Pair], model: str) -> list[Fit]:
    """Best first."""
    from .search import search  # SciPy is slow to import

    fits = [
        fit_roughly(measure(views, found.matrix, *_ROUGH), model)
        for found in search(views, shift_only=model == "translation")
        if found.score > 0
    ]
    return sorted(fits, key=lambda fit: -fit.density)


def _refine(views: list[Pair], start: Fit, models: tuple[str, ...]) -> tuple[str, Fit]:
    sizes = views[0][0].size, views[0][1].size
    patches = measure(views, start.matrix, *_CLOSE)
    chosen, fit = models[0], fit_closely(patches, models[0])
    for model in models[1:]:
        richer = fit_closely(patches, model)
        needed = max(_SIGNIFICANT * _scatter(richer, sizes), _NEGLIGIBLE * max(sizes[1]))
        if _apart(fit.matrix, richer.matrix, sizes) > needed:
            chosen, fit = model, richer
    # Measured again, because a patch matches best once it is the right shape.
    return chosen, fit_closely(measure(views, fit.matrix, *_CLOSE), chosen)


def _doubt(fit: Fit, candidates: list[Fit], sizes: tuple[Size, Size]) -> str | None:
    length = max(sizes[1])
    best, *others = candidates
    if fit.score < _LEAST_SCORE:
        return "the images share few edges"
    if any(
        other.density > _RIVAL * best.density
        and _apart(best.matrix, other.matrix, sizes) > _ELSEWHERE * length
        for other in others
    ):
        return "another position fits about as well"
    if (scatter := _scatter(fit, sizes)) > _MOST_SCATTER * length:
        return f"parts of the scene disagree by about {2 * scatter:.0f} visible pixels"
    return None


def _scatter(fit: Fit, sizes: tuple[Size, Size]) -> float:
    """How far the answer moves when half the scene is hidden."""
    return float(np.sqrt(np.mean([_apart(fit.matrix, half, sizes) ** 2 for half in fit.halves])))


def _apart(matrix: Array, other: Array, sizes: tuple[Size, Size]) -> float:
    """The mean distance in visible pixels, at the corners of what both cameras see."""
    low, high = overlap(matrix, *sizes)
    box = low + corners((2, 2)) * (high - low)
    return float(np.linalg.norm(project(other @ np.linalg.inv(matrix), box) - box, axis=1).mean())
