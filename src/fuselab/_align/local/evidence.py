"""Cheap signs, in what the survey already has, that parts of the subject move on their own."""

from collections.abc import Iterable

import cv2
import numpy as np

from ..._core.arrays import Array
from ..._filters.perspective import warp_perspective
from ..chain import Edge
from ..models import project, resized
from ..pair import Link
from .flow import measure_flow, mismatch, resampled

_GLANCE = 200  # pixels along the longer side
_COHERENT = 0.25  # still stacks stay near 0
_LEFT_BY_FLOW = 0.45  # of the squared mismatch; on a still stack, flow explains less
_RIM = 5


def glance(gray: Array) -> Array:
    """A small copy, in which a moved leg shows and defocus can be undone by a little blur."""
    scale = min(1, _GLANCE / np.sqrt(gray.size * 4 / 3))
    size = [max(1, round(length * scale)) for length in gray.shape[::-1]]
    return np.asarray(np.sqrt(cv2.resize(np.square(gray), size, interpolation=cv2.INTER_AREA)))


def patches_stray_together(edges: list[Edge]) -> bool:
    """Whether neighbouring patches leave the fit alike, which noise and defocus do not cause."""
    return bool(np.median([_coherence(edge.link) for edge in edges]) > _COHERENT)


def _coherence(link: Link) -> float:
    matches = link.matches
    strays = matches.found - project(link.transform, matches.points)
    places = matches.points @ [1, 1j]
    distances = np.abs(places[:, None] - places)
    neighbours = ((distances > 0) & (distances < 1.6 * np.sort(distances[0])[1])).astype(float)
    precision = (neighbours @ matches.precision.reshape(-1, 4)).reshape(-1, 2, 2) + np.eye(2)
    pull = neighbours @ np.einsum("pij,pj->pi", matches.precision, strays)
    predicted = np.linalg.solve(precision, pull[..., None])[..., 0]
    before, after = (
        np.log1p(np.einsum("pi,pij,pj->p", stray, matches.precision, stray) / 4)
        for stray in (strays, strays - predicted)
    )
    return float(np.mean(before - after))


def flow_helps(pairs: Iterable[tuple[Array, Array, Array]]) -> bool:
    """A trial on some pairs of frames, each with the transform from the first to the second."""
    shares = []
    for fixed, moving, transform in pairs:
        placed = resampled(moving, transform)
        followed = resampled(moving, transform, measure_flow(fixed, placed))
        before, after = (inner(mismatch(fixed, image)) ** 2 for image in (placed, followed))
        shares.append(after.mean() / (before.mean() + 1e-6))
    return bool(np.median(shares) < _LEFT_BY_FLOW)


def glance_mismatch(first: Array, second: Array, transform: Array, longest: int) -> float:
    """The worst mismatch of two glances, given the transform between images of that length."""
    scale = max(first.shape) / longest
    small = resized(transform, scale)
    return float(np.max(mismatch(first, resampled(second, small)) * shown(first.shape, small)))


def shown(shape: tuple[int, ...], to_source: Array) -> Array:
    """Where an image that was resampled so is well inside its source."""
    inside = warp_perspective(
        np.ones(shape, np.uint8), to_source, shape, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT
    )
    return np.asarray(cv2.erode(inside, np.ones((2 * _RIM + 1,) * 2, np.uint8), borderValue=(0,)))


def inner(values: Array) -> Array:
    return values[_RIM:-_RIM, _RIM:-_RIM]
