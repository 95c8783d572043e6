"""From links between neighbouring frames to one transform a frame, in the simplest model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .._core.arrays import Array
from .models import MODELS, Matches, corners, fit, project
from .pair import Link

_BRIDGE_TRIES = 3
# A link is refused if its patches disagree by this much of the frame, and by this many times more
# than is usual in the stack. That happens where nothing is in focus.
_LOOSE_FIT, _ODD_FIT = 0.002, 4
_VISIBLE_MOTION = 0.15  # pixels; less is not worth the blur of resampling
_BETTER_FIT = 0.62
_STEADY_DRIFT = 4.0  # pixels


@dataclass(frozen=True)
class Edge:
    """A link from the pixels of frame ``fixed`` to those of frame ``moving``."""

    fixed: int
    moving: int
    link: Link


def connect(
    neighbours: list[Link | None],
    wanted: int | None,
    measure: Callable[[int, int], Link | None],
    longest: int,
) -> tuple[list[Edge], list[int], list[list[int]]]:
    """Join the frames into one tree, bridging those that failed.

    Returns the tree's edges, its frames, and every run of linked frames.

    ``neighbours[i]`` links frames ``i`` and ``i + 1``. The tree grows from the run of linked frames
    that holds the ``wanted`` one, or else from the longest run. ``longest`` is the longer side
    of the images that were linked.
    """
    errors = [link.error for link in neighbours if link] or [0.0]
    loosest = max(_LOOSE_FIT * longest, _ODD_FIT * float(np.median(errors)))
    neighbours = [link if link and link.error <= loosest else None for link in neighbours]
    runs = [[0]]
    for index, link in enumerate(neighbours, start=1):
        if link is None:
            runs.append([])
        runs[-1].append(index)
    seed = max(runs, key=lambda run: (wanted in run, len(run)))
    placed, edges = list(seed), []
    for run in sorted(runs, key=lambda run: abs(run[0] - seed[0]))[1:]:
        end = run[0] if run[0] > seed[0] else run[-1]
        nearest = sorted((i for i in placed if abs(i - end) > 1), key=lambda i: abs(i - end))
        for anchor in nearest[:_BRIDGE_TRIES]:
            if (bridge := measure(anchor, end)) and bridge.error <= loosest:
                edges.append(Edge(anchor, end, bridge))
                placed += run
                break
    edges += [Edge(i, i + 1, link) for i, link in enumerate(neighbours) if link and i in placed]
    return edges, sorted(placed), runs


def place(
    edges: list[Edge], reference: int, model: str, shape: tuple[int, ...]
) -> dict[int, Array]:
    """Each frame's transform to the reference. With ``auto``, in the simplest model that fits."""
    names = list(MODELS) if model == "auto" else [model]
    fits = {name: [fit(e.link.matches, name, e.link.transform) for e in edges] for name in names}
    chosen = names[0]
    for name in names[1:]:
        if _is_better(edges, fits[name], fits[chosen], reference, corners(shape)):
            chosen = name
    return _compose(edges, fits[chosen], reference)


def _compose(edges: list[Edge], steps: list[Array], reference: int) -> dict[int, Array]:
    adjacent: dict[int, list[tuple[int, Array]]] = {reference: []}
    for edge, step in zip(edges, steps, strict=True):
        adjacent.setdefault(edge.fixed, []).append((edge.moving, np.linalg.inv(step)))
        adjacent.setdefault(edge.moving, []).append((edge.fixed, step))
    transforms, reached = {reference: np.eye(3)}, [reference]
    for known in reached:
        for frame, to_known in adjacent[known]:
            if frame not in transforms:
                transform = transforms[known] @ to_known
                transforms[frame] = transform / transform[2, 2]
                reached.append(frame)
    return dict(sorted(transforms.items()))


def _is_better(
    edges: list[Edge], richer: list[Array], simpler: list[Array], reference: int, outline: Array
) -> bool:
    """A richer model must explain some link clearly better, or find a slow and steady drift."""
    gaps = [
        float(np.abs(project(a, outline) - project(b, outline)).max())
        for a, b in zip(richer, simpler, strict=True)
    ]
    chains = (_compose(edges, steps, reference).values() for steps in (richer, simpler))
    drift = max(
        np.abs(project(a, outline) - project(b, outline)).max()
        for a, b in zip(*chains, strict=True)
    )
    if drift > max(_STEADY_DRIFT, 2 * np.linalg.norm(gaps)):  # far more than errors would wander
        return True
    gains = np.array(
        [
            _misfit_ratio(e.link.matches, a, b)
            for e, a, b in zip(edges, richer, simpler, strict=True)
        ]
    )
    in_one_link = ((gains < _BETTER_FIT**2) & (np.array(gaps) > 2 * _VISIBLE_MOTION)).any()
    return bool(in_one_link or (drift > _VISIBLE_MOTION and gains.mean() < _BETTER_FIT))


def _misfit_ratio(matches: Matches, richer: Array, simpler: Array) -> float:
    scale = 2 * matches.typical_error(richer)
    misfit = [
        np.average(np.log1p((matches.errors(step) / scale) ** 2), weights=matches.weights) + 0.05
        for step in (richer, simpler)
    ]
    return float(misfit[0] / misfit[1])
