"""The transform that does best over all patches.

No patch picks a shift of its own. Across the two kinds of camera most would pick wrongly, whereas
in a sum their chance peaks cancel and the true one adds up.

Lens distortion and parallax bend the true shifts away from any matrix. A matrix fitted directly
locks on to the part of the scene with most edges and errs elsewhere, so the fit may bend too, and
the result is the matrix nearest to it over the whole overlap.
"""

from dataclasses import dataclass

import numpy as np

from ..._core.arrays import Array
from ..models import project
from .geometry import motions, moved, to_unit
from .patches import Patches

_SMOOTHINGS = (2.0, 1.7, 1.4, 1.2, 1.0, 0.9, 0.9, 0.9)  # canvas pixels, one for each Newton step
_BEND = 0.004  # the expected bend, as a share of the canvas's longer side
_BEND_WIDTH = 0.3  # how far it holds, where the longer side is 2
_EVENNESS = 0.6  # 0 weighs patches by their edges' strength, and 1 all alike
_BLOCKS = 5
_SPLITS = 8


@dataclass(frozen=True)
class Fit:
    matrix: Array
    score: float
    """The summed correlation, in standard deviations of a sum at chance positions."""
    density: float
    """The correlation for each canvas pixel."""
    halves: list[Array]
    """The matrices from random halves of the scene."""


def fit_roughly(patches: Patches, model: str) -> Fit:
    """With no bend and no halves: enough to tell candidates apart."""
    count = len(patches.centres)
    return _fit(patches, model, np.zeros((count, 2, 0)), np.ones((1, count)))


def fit_closely(patches: Patches, model: str) -> Fit:
    strength = np.sqrt(np.square(patches.surfaces).mean(axis=(1, 2))) + 1e-9
    weights = (strength / strength.mean() + 0.2) ** -_EVENNESS
    weights /= np.sqrt(np.square(weights * strength).mean())
    return _fit(patches, model, _bends(patches), weights * _whole_and_halves(patches))


def score_unmoved(patches: Patches) -> float:
    """The `Fit.score` of the very matrix around which the patches were measured."""
    return _total(patches, np.zeros((len(patches.centres), 2, 1))) / _chance(patches)


def _total(patches: Patches, shifts: Array) -> float:
    return float(patches.smoothed(shifts, _SMOOTHINGS[-1])[0, :, 0, 0].sum())


def _chance(patches: Patches) -> float:
    return float(np.sqrt(np.square(patches.surfaces).mean() * len(patches.centres)) + 1e-9)


def _fit(patches: Patches, model: str, bends: Array, weights: Array) -> Fit:
    rigid = motions(model, project(to_unit(patches.size), patches.centres))
    shifts = _climb(patches, rigid, bends, weights)
    nearest = np.linalg.lstsq(np.concatenate(rigid), np.concatenate(shifts))[0]
    frame = to_unit(patches.size) @ patches.to_canvas
    matrix, *halves = (
        np.linalg.inv(moved(model, parameters * 2 / max(patches.size)) @ frame)
        @ (frame @ patches.matrix)
        for parameters in nearest.T
    )
    total = _total(patches, (rigid @ nearest)[:, :, :1])
    return Fit(
        matrix / matrix[2, 2],
        score=total / _chance(patches),
        density=float(total / np.prod(patches.size)),
        halves=halves,
    )


def _climb(patches: Patches, rigid: Array, bends: Array, weights: Array) -> Array:
    """Each patch's shift at the best sum, for each row of weights: ``(patch, x or y, row)``.

    Newton's method, on surfaces that are smoothed less at each step.
    """
    design = np.concatenate([rigid, bends], axis=2)
    flat = np.concatenate(design)
    stiffness = np.repeat([0, 1], [rigid.shape[2], bends.shape[2]])
    parameters = np.zeros((len(weights), len(stiffness)))
    for sigma in _SMOOTHINGS:
        local = patches.smoothed(design @ parameters.T, sigma) * weights[:, :, None, None]
        slope = local[:, :, [0, 1], [1, 0]].reshape(len(weights), -1) @ flat
        curve = local[:, :, [[0, 1], [1, 2]], [[2, 1], [1, 0]]]
        values, vectors = np.linalg.eigh(flat.T @ (curve @ design).reshape(-1, *flat.shape))
        # Uphill even where the sum is not concave, and still where it is flat.
        values = np.abs(values) + 1e-3 * np.abs(values).max(axis=1, keepdims=True) + 1e-12
        hessian = (vectors * values[:, None]) @ vectors.swapaxes(1, 2) + np.diag(stiffness)
        step = np.linalg.solve(hessian, (slope - stiffness * parameters)[..., None])[..., 0]
        longest = np.abs(step @ flat.T).max(axis=1, keepdims=True)
        parameters += step / np.maximum(longest / (1.5 * sigma), 1)
    return np.asarray(design @ parameters.T)


def _bends(patches: Patches) -> Array:
    """The leading modes of a Gaussian process, each one standard deviation large."""
    points = project(to_unit(patches.size), patches.centres) / _BEND_WIDTH
    values, vectors = np.linalg.eigh(np.exp(-np.square(points[:, None] - points).sum(axis=2) / 2))
    leading = values > values[-1] / 30
    modes = vectors[:, leading] * np.sqrt(values[leading]) * _BEND * max(patches.size)
    return np.asarray(np.kron(np.eye(2), modes[:, None]))


def _whole_and_halves(patches: Patches) -> Array:
    """Rows of 0 and 1. Neighbouring patches err together, so they are left out in blocks."""
    x, y = (patches.centres * _BLOCKS // patches.size[::-1]).astype(int).T
    alternate = np.tile(np.arange(_BLOCKS**2) % 2, (_SPLITS, 1))
    chosen = np.random.default_rng(0).permuted(alternate, axis=1)[:, y * _BLOCKS + x]
    return np.vstack([np.ones(len(x)), chosen, 1 - chosen])
