"""Giving a field the sharp edges of the depth map, where the motion follows the depth."""

from collections.abc import Iterable

import cv2
import numpy as np

from ..._core.arrays import Array
from .flow import averaged, detail_weights

_STRIDE = 3
_REST_REACH = 16.0  # pixels
_OUTLINE = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_EXPLAINED = 0.25  # of what a smooth field over the whole frame leaves


def sharpest(frames: Iterable[Array]) -> tuple[Array, Array]:
    """A rough picture that is sharp throughout, and for each pixel, the place of its frame."""
    sums = np.zeros(1)
    for place, frame in enumerate(frames):
        detail = np.square(cv2.Laplacian(cv2.GaussianBlur(frame, (3, 3), 0), -1))
        contrast = cv2.blur(detail, (5, 5)) + 0.25 * cv2.blur(detail, (17, 17))
        weight = np.square(np.square(contrast.astype(float) + 1e-3))
        sums = sums + np.array([weight, weight * frame, weight * place])
    fused, depth = (sums[1:] / sums[0]).astype(np.float32)
    return fused, cv2.medianBlur(depth, 5)


class Parallax:
    """When the camera steps sideways, each point moves in proportion to its nearness."""

    def __init__(self, fused: Array, depth: Array) -> None:
        self._depth = depth
        self._nearby = cv2.erode(depth, _OUTLINE), cv2.dilate(depth, _OUTLINE)
        # Flow is smeared across an outline, so it says little there.
        steps = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))
        self._weights = detail_weights(fused) / (1 + (12 * steps / (np.ptp(depth) + 1)) ** 2)
        y, x = np.indices(depth.shape)[:, ::_STRIDE, ::_STRIDE] / max(depth.shape)
        terms = [depth[::_STRIDE, ::_STRIDE], x, y, x * x, x * y, y * y, np.ones_like(x)]
        self._roots = np.sqrt(self._weights[::_STRIDE, ::_STRIDE]).reshape(-1, 1)
        self._design = np.stack(terms, axis=-1).reshape(-1, len(terms)) * self._roots

    def sharpened(self, field: Array, index: int) -> Array | None:
        """Frame ``index``'s field; ``None`` unless depth explains much of it."""
        observed = field[::_STRIDE, ::_STRIDE].reshape(-1, 2) * self._roots
        (solution, left), (_, left_without) = (
            _least_squares(design, observed) for design in (self._design, self._design[:, 1:])
        )
        if left >= (1 - _EXPLAINED) * left_without:
            return None
        per_frame = solution[0].astype(np.float32)
        rest = averaged(field - self._depth[..., None] * per_frame, self._weights, _REST_REACH)
        # At an outline, the side that this frame shows sharply moves as one with its rim.
        own = cv2.GaussianBlur(np.full_like(self._depth, index).clip(*self._nearby), (0, 0), 1)
        return np.asarray(rest + own[..., None] * per_frame)


def _least_squares(design: Array, observed: Array) -> tuple[Array, float]:
    normal, right = (np.einsum("pi,pj->ij", design, other) for other in (design, observed))
    solution = np.linalg.lstsq(normal, right)[0]
    return solution, float(np.sum(observed**2) - np.sum(solution * right))
