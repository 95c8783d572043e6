"""The transform that does best over all patches.

No patch picks a shift of its own. Across the two kinds of camera most would pick wrongly, whereas
in a sum their chance peaks cancel and the true one adds up.

Parallax and the lenses' finer faults bend the true shifts away from any rig. A rig fitted directly
locks on to the part of the scene with most edges and errs elsewhere, so the fit may bend too, and
the result is the rig nearest to it over the whole overlap.
"""

from dataclasses import dataclass, replace

import numpy as np

from ..._core.arrays import Array
from ..models import project
from .geometry import LENS_RANGE, Rig, motions, moved, straightened, to_unit
from .patches import Patches

_SMOOTHINGS = (2.0, 1.7, 1.4, 1.2, 1.0, 0.9, 0.9, 0.9)  # canvas pixels, one for each Newton step
_BEND = 0.004  # the expected bend, as a share of the canvas's longer side
_BEND_WIDTH = 0.3  # how far it holds, where the longer side is 2
_EVENNESS = 0.6  # 0 weighs patches by their edges' strength, and 1 all alike
_BLOCKS = 5
_SPLITS = 8


@dataclass(frozen=True)
class Fit:
    rig: Rig
    score: float
    """The summed correlation, in standard deviations of a sum at chance positions."""
    density: float
    """The correlation for each canvas pixel."""
    halves: list[Rig]
    """The fits to random halves of the scene."""
    unseen: Array
    """Each block's correlation under the halves that left it out."""
    misfit: float
    """How many visible pixels the bend, which the rig cannot follow, typically amounts to."""


def fit_roughly(patches: Patches, model: str) -> Fit:
    """With no bend and no halves: enough to tell candidates apart."""
    count = len(patches.centres)
    return _fit(patches, model, np.zeros((count, 2, 0)), np.ones((1, count)), lens=False)


def fit_closely(patches: Patches, model: str, *, lens: bool = False) -> Fit:
    """With ``lens``, the radial term is fitted too."""
    strength = np.sqrt(np.square(patches.surfaces).mean(axis=(1, 2))) + 1e-9
    weights = (strength / strength.mean() + 0.2) ** -_EVENNESS
    weights /= np.sqrt(np.square(weights * strength).mean())
    return _fit(patches, model, _bends(patches), weights * _whole_and_halves(patches), lens=lens)


def score_unmoved(patches: Patches) -> float:
    """The `Fit.score` of the very matrix around which the patches were measured."""
    return _total(patches, np.zeros((len(patches.centres), 2, 1))) / _chance(patches)


def _total(patches: Patches, shifts: Array) -> float:
    return float(patches.smoothed(shifts, _SMOOTHINGS[-1])[0, :, 0, 0].sum())


def _chance(patches: Patches) -> float:
    return float(np.sqrt(np.square(patches.surfaces).mean() * len(patches.centres)) + 1e-9)


def _fit(patches: Patches, model: str, bends: Array, weights: Array, *, lens: bool) -> Fit:
    rigid = motions(model, project(to_unit(patches.size), patches.centres))
    radial = _radial(patches)
    free = np.concatenate([rigid, radial], axis=2) if lens else rigid
    shifts = _climb(patches, free, bends, weights)
    lenses = np.full(len(weights), patches.rig.lens)
    if lens:
        lenses = np.clip(lenses + _nearest(free, shifts)[-1] / max(patches.size), *LENS_RANGE)
    by_lens = radial * (lenses - patches.rig.lens) * max(patches.size)
    nearest = _nearest(rigid, shifts - by_lens)
    followed = rigid @ nearest + by_lens

    frame = to_unit(patches.size) @ patches.to_canvas
    rigs = []
    for parameters, term in zip(nearest.T, lenses, strict=True):
        change = moved(model, parameters * 2 / max(patches.size))
        matrix = np.linalg.inv(change @ frame) @ frame @ patches.rig.matrix
        rigs.append(
            replace(patches.rig, matrix=matrix / matrix[2, 2], model=model, lens=float(term))
        )
    matches = patches.smoothed(followed, _SMOOTHINGS[-1])[:, :, 0, 0]
    total = float(matches[0].sum())
    unseen = (matches * (weights[0] - weights)).sum(axis=0) / _SPLITS
    bend = np.sqrt(np.square(shifts - followed)[:, :, 0].sum(axis=1).mean())
    return Fit(
        rigs[0],
        score=total / _chance(patches),
        density=float(total / np.prod(patches.size)),
        halves=rigs[1:],
        unseen=np.bincount(_blocks(patches), unseen, _BLOCKS**2),
        misfit=float(bend / patches.to_canvas[0, 0]),
    )


def _nearest(design: Array, shifts: Array) -> Array:
    return np.asarray(np.linalg.lstsq(np.concatenate(design), np.concatenate(shifts))[0])


def _radial(patches: Patches) -> Array:
    """How each patch's shift grows with the lens term, in the canvas's longer sides."""
    rig, step = patches.rig, 1e-3
    seen = rig.to_infrared(project(np.linalg.inv(patches.to_canvas), patches.centres))
    before, after = (
        project(patches.to_canvas @ rig.matrix, straightened(seen, lens, rig.ir_size))
        for lens in (rig.lens, rig.lens + step)
    )
    return np.asarray((before - after)[:, :, None] / (step * max(patches.size)))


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
    alternate = np.tile(np.arange(_BLOCKS**2) % 2, (_SPLITS, 1))
    chosen = np.random.default_rng(0).permuted(alternate, axis=1)[:, _blocks(patches)]
    return np.vstack([np.ones(len(patches.centres)), chosen, 1 - chosen])


def _blocks(patches: Patches) -> Array:
    x, y = (patches.centres * _BLOCKS // patches.size[::-1]).astype(int).T
    return np.asarray(y * _BLOCKS + x)
