"""A rig from its images alone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..._core.arrays import Array
from ..._core.work import serial_blas
from .fit import Fit, fit_closely, fit_roughly, score_unmoved
from .geometry import (
    Rig,
    distances,
    fitted,
    flaw,
    grid,
    magnification,
    mirror,
    models_to_try,
    overlap,
    simplest_model,
)
from .patches import Patches, measure
from .views import Pair, sample_pairs

_SMALLEST_SIDE = 16
# The root of the canvas's area, and the largest shift tried, both in its pixels.
_ROUGH, _CLOSE = (160, 5), (260, 7)
_SIGNIFICANT = 2  # a richer model must move the corners by this many times its own scatter
_LENS_EVIDENCE = 1.5  # standard errors by which a lens term must win on blocks left out
_LENS_ROUNDS = 3  # a wide lens moves the corners farther than one measurement reaches
_SETTLED = 2  # canvas pixels by which a round still moves the corners
# Scores are in standard deviations. Over a whole search, chance reaches 6.5 on small sensors.
_LEAST_SCORE, _TO_REPLACE, _CERTAIN = 7, 8, 12
_CLEARLY = 2  # more than another's score
_NEAR_BONUS = 2  # chance seldom peaks just where the rig was expected
_PROMISING = 3  # the score of the expected position itself
_RIVAL = 0.8  # of the best candidate's correlation
_ERROR_SCALE = 0.7  # half a scene errs more than the whole; fitted on simulated rigs
_LEAST_ERROR, _LARGE_ERROR = 0.15, 1.4  # pixels of the coarser image
# As shares of the visible image's longer side:
_ELSEWHERE = 0.015
_NEAR = 0.05
_NEGLIGIBLE = 0.001
_HARMLESS = 0.003
_GUESS_ERROR, _BLIND_ERROR = 0.04, 0.1


@dataclass(frozen=True)
class _Found:
    """What one search came to."""

    fit: Fit
    rival: Rig | None
    """Another position that fits about as well."""
    score: float
    """The fit's, and a bonus if it lies where it was expected."""

    def reaches(self, score: float) -> bool:
        return self.score >= score and self.rival is None


def estimate_rig(
    pairs: Iterable[tuple[Array, Array]],
    model: str = "auto",
    *,
    start: Array | None = None,
    guess: Array | None = None,
    mirrored: bool = False,
) -> Rig:
    """Estimate one transform from ``(ir, visible)`` pairs, which are read once.

    ``auto`` is a similarity, unless the images clearly call for more. It and ``homography`` get a
    lens term if the images show one. NaN in the infrared image marks pixels with no data.

    ``start`` is the matrix that a camera stored, from infrared to visible pixels. The search
    begins there, and it is the answer, with no doubt, unless the estimate fits clearly better.
    ``guess`` is such a matrix from the focal lengths, for when none is stored. It is the answer,
    with a doubt, only if the images give no confident fit. One that no rig can have is ignored.

    ``mirrored`` says that the sensor exchanges left and right. The answer then includes that flip,
    whether or not ``start`` and ``guess`` do. Without it or ``start``, the flip is tried when the
    images give no confident fit, and kept if it fits clearly better.
    """
    models_to_try(model)
    views = sample_pairs(pairs)
    sizes = views[0][0].size, views[0][1].size

    def known(matrix: Array | None) -> Rig | None:
        if matrix is None or flaw(matrix, *sizes):
            return None
        rig = Rig(matrix / matrix[2, 2], *sizes, simplest_model(matrix))
        return _flipped(rig) if mirrored and not rig.is_mirrored else rig

    stored, guessed = known(start), known(guess)
    blind = Rig(fitted(*sizes), *sizes, "translation")
    blind = _flipped(blind) if mirrored else blind
    if min(*sizes[0], *sizes[1]) < _SMALLEST_SIDE:
        return stored or _unplaced(blind, guessed, "the images are too small to match")
    with serial_blas():
        if stored:
            return _corrected(views, model, stored)
        found = _find_anywhere(views, model, blind, guessed)
        rig = _judged(found, blind, guessed)
        if rig.doubt and not mirrored and not (found and found.reaches(_CERTAIN)):
            other = (
                _find(views, model, _flipped(guessed), widely=False)
                if guessed
                else _find_unaided(views, model, _flipped(blind))
            )
            if other and _beats(other, found):
                return _judged_mirrored(other, blind)
    return rig


def better_rig(pairs: Iterable[tuple[Array, Array]], first: Rig, second: Rig) -> Rig | None:
    """The one that clearly fits the images better, if either does."""
    views = sample_pairs(pairs)
    if min(*first.ir_size, *first.visible_size) < _SMALLEST_SIDE:
        return None
    one, other = (score_unmoved(measure(views, rig, *_ROUGH)) for rig in (first, second))
    if max(one, other) < max(_PROMISING, min(one, other) + _CLEARLY):
        return None
    return first if one > other else second


def _flipped(rig: Rig) -> Rig:
    matrix = rig.matrix @ mirror(rig.ir_size)
    return replace(rig, matrix=matrix / matrix[2, 2])


def _unplaced(unsure: Rig, guessed: Rig | None, reason: str) -> Rig:
    """The answer when the images give none."""
    side = max(unsure.visible_size)
    if guessed is None:
        return _doubted(unsure, reason, _BLIND_ERROR * side)
    reason += ", so the heat is placed by the lenses' focal lengths only"
    return _doubted(guessed, reason, _GUESS_ERROR * side)


def _doubted(rig: Rig, reason: str, error: float) -> Rig:
    rounded = float(f"{max(round(error), 2):.2g}")
    doubt = f"{reason}; expect an error of about {rounded:.0f} visible pixels"
    return replace(rig, doubt=doubt, error=error)


def _corrected(views: list[Pair], model: str, stored: Rig) -> Rig:
    found = _find(views, model, stored, widely=False)
    if found is None or not found.reaches(_TO_REPLACE):
        return stored
    rig, error = found.fit.rig, _expected_error(found.fit)
    if found.fit.score >= score_unmoved(measure(views, stored, *_CLOSE)) + _CLEARLY:
        return replace(rig, model=simplest_model(rig.matrix), error=error)
    return replace(stored, error=float(np.hypot(error, _typically_apart(rig, [stored]))))


def _beats(found: _Found, other: _Found | None) -> bool:
    return found.reaches(max(_LEAST_SCORE, other.score + _CLEARLY if other else 0))


def _find_anywhere(views: list[Pair], model: str, blind: Rig, guessed: Rig | None) -> _Found | None:
    if guessed is None:
        return _find_unaided(views, model, blind)
    near = _find(views, model, guessed, widely=False)
    if near and near.reaches(_CERTAIN):
        return near
    far = _find(views, model, blind, widely=True)
    return far if far and _beats(far, near) else near


def _find_unaided(views: list[Pair], model: str, blind: Rig) -> _Found | None:
    """On a small sensor chance outdoes the true peak, so equal views get a trial of their own."""
    found = _find(views, model, blind, widely=True)
    if found and found.score >= _TO_REPLACE:
        return found
    if score_unmoved(measure(views, blind, *_CLOSE)) < _PROMISING:
        return found
    equal = _scored(_refine(views, blind, model), None, blind)
    return found if found and found.score >= equal.score else equal


def _find(views: list[Pair], model: str, middle: Rig, *, widely: bool) -> _Found | None:
    from .search import search  # SciPy is slow to import

    shift_only = model == "translation"
    peaks = search(views, middle.matrix, widely=widely, shift_only=shift_only)
    fits = [
        fit_roughly(measure(views, rig, *_ROUGH), model if shift_only else "similarity")
        for rig in (replace(middle, matrix=peak.matrix) for peak in peaks if peak.score > 0)
        if _shares_enough(rig)
    ]
    if not fits:
        return None
    best, *others = sorted(fits, key=lambda fit: -fit.density)
    fit = _refine(views, best.rig, model)
    if flaw(fit.rig.matrix, middle.ir_size, middle.visible_size):
        return None
    rivals = (
        other.rig
        for other in others
        if other.density > _RIVAL * best.density
        and _apart(best.rig, other.rig) > _ELSEWHERE * max(middle.visible_size)
    )
    return _scored(fit, next(rivals, None), middle)


def _shares_enough(rig: Rig) -> bool:
    """A few coarse pixels, much enlarged, match somewhere in any photo."""
    low, high = overlap(rig)
    return bool((high - low).min() >= (_SMALLEST_SIDE - 1) * _coarser_pixel(rig))


def _scored(fit: Fit, rival: Rig | None, expected: Rig) -> _Found:
    near = _apart(fit.rig, expected) < _NEAR * max(expected.visible_size)
    return _Found(fit, rival, fit.score + _NEAR_BONUS * near)


def _refine(views: list[Pair], rough: Rig, asked: str) -> Fit:
    models = models_to_try(asked)[1:] if asked == "auto" else (asked,)
    fit = _simplest_fit(measure(views, rough, *_CLOSE), models, lens=False)
    # Measured again, because a patch matches best once it is the right shape.
    patches = measure(views, fit.rig, *_CLOSE)
    plain = fit_closely(patches, fit.rig.model)
    if "homography" not in models:
        return plain
    fit = fit_closely(patches, plain.rig.model, lens=True)
    gains = fit.unseen - plain.unseen
    if gains.sum() <= _LENS_EVIDENCE * np.linalg.norm(gains) or _negligible(plain.rig, fit.rig):
        return plain
    for _ in range(_LENS_ROUNDS):
        patches = measure(views, fit.rig, *_CLOSE)
        fit = fit_closely(patches, fit.rig.model, lens=True)
        if _apart(patches.rig, fit.rig) * patches.to_canvas[0, 0] < _SETTLED:
            break
    fit = _simplest_fit(patches, models, lens=True)
    return fit if fit.score > plain.score else plain


def _simplest_fit(patches: Patches, models: tuple[str, ...], *, lens: bool) -> Fit:
    fit = fit_closely(patches, models[0], lens=lens)
    for model in models[1:]:
        richer = fit_closely(patches, model, lens=lens)
        scatter = np.sqrt(np.mean([_apart(richer.rig, half) ** 2 for half in richer.halves]))
        if _apart(fit.rig, richer.rig) > _SIGNIFICANT * scatter and not _negligible(
            fit.rig, richer.rig
        ):
            fit = richer
    return fit


def _judged(found: _Found | None, blind: Rig, guessed: Rig | None) -> Rig:
    if found is None:
        return _unplaced(blind, guessed, "the images share no edges")
    if guessed and not found.reaches(_TO_REPLACE):
        return _unplaced(blind, guessed, "the images give no confident match")
    rig, error = found.fit.rig, _expected_error(found.fit)
    if found.score < _LEAST_SCORE:
        # One chance peak among several is mostly farther off than no fit at all.
        return _unplaced(blind if found.rival else rig, None, "the images share few edges")
    if found.rival:
        error = max(error, _typically_apart(rig, [found.rival]) / 2)
        return _doubted(rig, "another position fits about as well", error)
    if error > max(_LARGE_ERROR * _coarser_pixel(rig), _HARMLESS * max(rig.visible_size)):
        return _doubted(rig, "parts of the scene disagree", error)
    return replace(rig, error=error)


def _judged_mirrored(found: _Found, blind: Rig) -> Rig:
    """Few sensors are mirrored, so a score that would settle a plain fit still leaves a doubt."""
    if found.reaches(_CERTAIN):
        return _judged(found, _flipped(blind), None)
    reason = "the thermal image seems to be mirrored, and was flipped back"
    return _doubted(found.fit.rig, reason, _expected_error(found.fit))


def _expected_error(fit: Fit) -> float:
    """From how far the answer moves when half the scene is hidden, and what it cannot follow."""
    scatter = _typically_apart(fit.rig, fit.halves)
    return float(
        max(_ERROR_SCALE * np.hypot(scatter, fit.misfit), _LEAST_ERROR * _coarser_pixel(fit.rig))
    )


def _coarser_pixel(rig: Rig) -> float:
    return max(1.0, magnification(rig.matrix, rig.ir_size))


def _typically_apart(rig: Rig, others: list[Rig]) -> float:
    """The root mean square distance in visible pixels, over what both cameras see."""
    points = grid(overlap(rig))
    return float(np.sqrt(np.square([distances(rig, other, points) for other in others]).mean()))


def _negligible(rig: Rig, other: Rig) -> bool:
    return _apart(rig, other) <= _NEGLIGIBLE * max(rig.visible_size)


def _apart(rig: Rig, other: Rig) -> float:
    """The mean distance in visible pixels, at the corners of what both cameras see."""
    return float(distances(rig, other, grid(overlap(rig), 2)).mean())
