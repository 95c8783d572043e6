"""Trying every scale, rotation and shift on thumbnails."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import fft

from ..._core.arrays import Array
from ..._core.work import ordered_map
from .geometry import Size, centre, fitted, magnification, similarity
from .views import Pair

_THUMBNAIL = 110  # the root of its area in pixels
_ZOOMS = 1.04 ** np.arange(-28, 29)  # the infrared's field of view over the visible's: 1/3 to 3
_ZOOMS_FROM_START = 1.04 ** np.arange(-6, 7)
_DEGREES = np.arange(-5, 5.1, 2.5)
_REACH = 0.4  # of the narrower view's width and height, either way
_CANDIDATES = 4
_OFF_AXIS = 0.3  # the share of its score that the farthest shift loses: a rig looks one way


@dataclass(frozen=True)
class Candidate:
    matrix: Array
    score: float


def search(pairs: list[Pair], middle: Array, *, widely: bool, shift_only: bool) -> list[Candidate]:
    """The transforms at the highest few peaks of the pairs' summed correlation, best first.

    They are sought around ``middle``, which for a wide search is the fitted infrared image.
    """
    sizes = pairs[0][0].size, pairs[0][1].size
    zooms = _ZOOMS if widely else _ZOOMS_FROM_START
    zooms, angles = (np.ones(1), np.zeros(1)) if shift_only else (zooms, _DEGREES)
    if widely:
        by_narrower = [zooms[zooms <= 1], zooms[zooms > 1]]
    else:
        wider = magnification(middle, sizes[0]) > fitted(*sizes)[0, 0]
        by_narrower = [zooms[:0], zooms] if wider else [zooms]
    halves = [
        _Half(sizes, middle, narrow, chosen, angles)
        for narrow, chosen in enumerate(by_narrower)
        if chosen.size
    ]
    found = []
    for half in halves:
        scores = sum(ordered_map(half.correlate, pairs)) / np.float32(np.sqrt(len(pairs)))
        found += half.peaks(np.asarray(scores))
    return sorted(found, key=lambda candidate: -candidate.score)[:_CANDIDATES]


class _Half:
    """The zooms at which one camera, ``narrow``, sees less than the other.

    Its thumbnail keeps one size, so that scores at all zooms compare, and slides over the other's.
    """

    def __init__(
        self, sizes: tuple[Size, Size], middle: Array, narrow: int, zooms: Array, angles: Array
    ) -> None:
        self.narrow = narrow
        own = sizes[narrow]
        shrink = _THUMBNAIL / np.sqrt(own[0] * own[1])
        self.size = (round(own[0] * shrink), round(own[1] * shrink))
        height, width = (fft.next_fast_len(round(n * (1 + 2 * _REACH)), True) for n in self.size)
        self.window = (height, width)
        self.turns = [similarity(shrink, angle, centre(own), centre(self.size)) for angle in angles]
        onto_own = middle if narrow else np.linalg.inv(middle)
        self.zooms = [
            similarity(shrink * scale, 0, centre(own), centre(self.window)) @ onto_own
            for scale in (zooms if narrow else 1 / zooms)
        ]

    def correlate(self, pair: Pair) -> Array:
        """Scores by zoom, rotation, and shift in y and x."""
        spectrum = partial(fft.rfft2, s=self.window)
        turned = np.array([pair[self.narrow].edges(turn, self.size) for turn in self.turns])
        turned = np.moveaxis(turned, 3, 1)
        templates = spectrum(turned / _strength(turned)).conj()
        rows, columns = np.subtract(self.window, self.size) + 1
        scores = np.empty((len(self.zooms), len(self.turns), rows, columns), np.float32)
        for index, zoom in enumerate(self.zooms):
            edges = np.moveaxis(pair[1 - self.narrow].edges(zoom, self.window), 2, 0)
            product = (templates * spectrum(edges / _strength(edges))).sum(axis=1)
            scores[index] = fft.irfft(fft.ifft(product, axis=1)[:, :rows], self.window[1])[
                ..., :columns
            ]
        return scores / np.float32(_THUMBNAIL)

    def peaks(self, scores: Array) -> list[Candidate]:
        ys, xs = (np.linspace(-1, 1, n, dtype=np.float32) ** 2 for n in scores.shape[2:])
        scores = scores * (1 - _OFF_AXIS * (ys[:, None] + xs) / 2)
        found = []
        for _ in range(_CANDIDATES):
            zoom, turn, y, x = map(int, np.unravel_index(scores.argmax(), scores.shape))
            placed = similarity(1, 0, np.zeros(2), np.array([x, y])) @ self.turns[turn]
            onto_other = np.linalg.inv(self.zooms[zoom]) @ placed
            matrix = np.linalg.inv(onto_other) if self.narrow else onto_other
            found.append(Candidate(matrix, float(scores[zoom, turn, y, x])))
            scores[_around(zoom, 2), :, _around(y, 4), _around(x, 4)] = -np.inf
        return found


def _around(index: int, reach: int) -> slice:
    return slice(max(index - reach, 0), index + reach + 1)


def _strength(edges: Array) -> float:
    """The root of the RMS. The RMS itself would raise an empty view to a detailed one's level."""
    return float((np.square(edges).sum() / max(np.count_nonzero(edges), 1)) ** 0.25) + 1e-6
