"""A rig from its images alone."""

from collections.abc import Iterable

import numpy as np

from ..._core.arrays import Array
from ..._core.work import serial_blas
from ..models import corners, project
from .fit import Fit, fit_closely, fit_roughly, score_unmoved
from .geometry import Rig, Size, fitted, flaw, magnification, models_to_try, overlap, simplest_model
from .patches import measure
from .views import Pair, sample_pairs

_SMALLEST_SIDE = 16
# The root of the canvas's area, and the largest shift tried, both in its pixels.
_ROUGH, _CLOSE = (160, 5), (260, 7)
_SIGNIFICANT = 2  # a richer model must move the corners by this many times its own scatter
_LEAST_SCORE = 5
# To replace a stored alignment. Chance peaks reach 6.5 on small sensors, but seldom near it.
_LEAST_SCORE_NEAR, _LEAST_SCORE_FAR, _LEAST_GAIN = 6, 8, 2
_RIVAL = 0.8  # of the best candidate's correlation
# As shares of the visible image's longer side:
_ELSEWHERE = 0.015
_NEAR = 0.05
_NEGLIGIBLE = 0.001
_MOST_SCATTER = 0.0023
# However small the images, no scatter is too much that is under this many pixels:
_HARMLESS_VISIBLE, _HARMLESS_INFRARED = 1.2, 0.6


def estimate_rig(
    pairs: Iterable[tuple[Array, Array]], model: str = "auto", *, start: Array | None = None
) -> Rig:
    """Estimate one transform from ``(ir, visible)`` pairs, which are read once.

    ``auto`` is a similarity, unless the images clearly call for more. NaN in the infrared image
    marks pixels with no data.

    ``start`` is the matrix that a camera stored, from infrared to visible pixels. The search
    begins there, and it is the answer, with no doubt, unless the estimate fits clearly better.
    One that no rig can have is ignored.
    """
    models_to_try(model)
    views = sample_pairs(pairs)
    sizes = views[0][0].size, views[0][1].size
    if start is not None and flaw(start, *sizes):
        start = None
    if min(*sizes[0], *sizes[1]) < _SMALLEST_SIDE:
        return _fallback(start, sizes, "the images are too small to match")
    with serial_blas():
        if candidates := _candidates(views, model, start):
            chosen, fit = _refine(views, candidates[0], model)
            if not flaw(fit.matrix, *sizes):
                if start is None:
                    return Rig(fit.matrix, *sizes, chosen, _doubt(fit, candidates, sizes))
                if _clearly_better(fit, candidates, start, views):
                    return Rig(fit.matrix, *sizes, simplest_model(fit.matrix))
    return _fallback(start, sizes, "the images share no edges")


def _fallback(start: Array | None, sizes: tuple[Size, Size], doubt: str) -> Rig:
    if start is None:
        return Rig(fitted(*sizes), *sizes, "translation", doubt)
    return Rig(start / start[2, 2], *sizes, simplest_model(start))


def _candidates(views: list[Pair], model: str, start: Array | None) -> list[Fit]:
    """Best first."""
    from .search import search  # SciPy is slow to import

    shift_only = model == "translation"
    fits = [
        fit_roughly(measure(views, found.matrix, *_ROUGH), model if shift_only else "similarity")
        for found in search(views, start, shift_only=shift_only)
        if found.score > 0
    ]
    return sorted(fits, key=lambda fit: -fit.density)


def _clearly_better(fit: Fit, candidates: list[Fit], start: Array, views: list[Pair]) -> bool:
    sizes = views[0][0].size, views[0][1].size
    near = _apart(fit.matrix, start, sizes) < _NEAR * max(sizes[1])
    needed = max(
        _LEAST_SCORE_NEAR if near else _LEAST_SCORE_FAR,
        score_unmoved(measure(views, start, *_CLOSE)) + _LEAST_GAIN,
    )
    return fit.score >= needed and not _has_rival(candidates, sizes)


def _refine(views: list[Pair], rough: Fit, asked: str) -> tuple[str, Fit]:
    models = models_to_try(asked)[1:] if asked == "auto" else (asked,)
    sizes = views[0][0].size, views[0][1].size
    patches = measure(views, rough.matrix, *_CLOSE)
    chosen, fit = models[0], fit_closely(patches, models[0])
    for model in models[1:]:
        richer = fit_closely(patches, model)
        needed = max(_SIGNIFICANT * _scatter(richer, sizes), _NEGLIGIBLE * max(sizes[1]))
        if _apart(fit.matrix, richer.matrix, sizes) > needed:
            chosen, fit = model, richer
    # Measured again, because a patch matches best once it is the right shape.
    return chosen, fit_closely(measure(views, fit.matrix, *_CLOSE), chosen)


def _doubt(fit: Fit, candidates: list[Fit], sizes: tuple[Size, Size]) -> str | None:
    if fit.score < _LEAST_SCORE:
        return "the images share few edges"
    if _has_rival(candidates, sizes):
        return "another position fits about as well"
    allowed = max(
        _MOST_SCATTER * max(sizes[1]),
        _HARMLESS_VISIBLE,
        _HARMLESS_INFRARED * magnification(fit.matrix, sizes[0]),
    )
    if (scatter := _scatter(fit, sizes)) > allowed:
        return f"parts of the scene disagree by about {2 * scatter:.0f} visible pixels"
    return None


def _has_rival(candidates: list[Fit], sizes: tuple[Size, Size]) -> bool:
    best, *others = candidates
    return any(
        other.density > _RIVAL * best.density
        and _apart(best.matrix, other.matrix, sizes) > _ELSEWHERE * max(sizes[1])
        for other in others
    )


def _scatter(fit: Fit, sizes: tuple[Size, Size]) -> float:
    """How far the answer moves when half the scene is hidden."""
    return float(np.sqrt(np.mean([_apart(fit.matrix, half, sizes) ** 2 for half in fit.halves])))


def _apart(matrix: Array, other: Array, sizes: tuple[Size, Size]) -> float:
    """The mean distance in visible pixels, at the corners of what both cameras see."""
    low, high = overlap(matrix, *sizes)
    box = low + corners((2, 2)) * (high - low)
    return float(np.linalg.norm(project(other @ np.linalg.inv(matrix), box) - box, axis=1).mean())
