"""A specimen that glows: each pixel comes from its best slice, so that objects keep their light.

A blend would average a dim object with the empty slices. A maximum would add the highest noise.
So the slice is chosen by the pixel's surroundings, in which its own noise has little say.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from ..._core.arrays import Array, block_means
from ..._core.work import reporting
from ..._filters.noise import noise_level
from ..._filters.planes import blurred
from ..._filters.pyramid import reduce
from ..._native.pyramids import admit
from ..depth.estimate import DepthMap
from ..fusion import AlignedStack, Fusion, Observer

_SAMPLED = 7  # slices
_CLEANEST = 3e-4  # of the range; the least noise that a stack is taken to have
_BRIGHTER = 3.0  # how much further than its darkest parts a dark field's brightest parts reach
_HAZY = 0.3  # the correlation of distant slices' coarse light
_NOISE_KEPT = 0.85  # of its variance, once the lighting is taken out
_SECTIONED = 0.25  # of the picture's spread, by which its coarse light changes along Z

# Lengths are at half size, and light is in units of noise. Chosen with benchmarks/photometry.py.
_SURROUNDINGS, _OWN_REACH, _DETAIL_REACH = 3.0, 0.6, 1.2
_PLAINLY_LIT, _LIT_WORTH = 1.0, 3.0
_KNEE = 4.0  # light above this counts by its logarithm, or a bright object would claim a dim one
_PIXEL_REACH, _BEYOND_NOISE, _PIXEL_WORTH = 1.0, 4.0, 20.0  # the reach is at full size
_DETAIL_FLOORS, _DETAIL_WORTH = (0.6, 0.3, 0.15), 10.0
_HARDNESS = 20  # the power of its score by which a slice counts in haze
_IN_FOCUS = 1.5  # how far the best slice's score must stand above the mean


@dataclass(frozen=True)
class Fluorescence:
    """What a few slices show of a specimen's light.

    Attributes:
        background: At half size.
        is_hazy: What is out of focus is spread, as in a widefield microscope, and not shut out.
    """

    noise: float
    background: Array
    is_hazy: bool


def find_fluorescence(frames: AlignedStack) -> Fluorescence | None:
    """``None`` for a specimen that is lit from outside, whose detail is as often dark as bright."""
    height, width = frames.shape[:2]
    if min(height, width) < 16:
        return None
    factor, cell = max(2, max(height, width) // 256), min(min(height, width) // 6, 32)
    noises, small, coarse, floors = [], [], [], []
    for position in np.unique(np.linspace(0, len(frames) - 1, _SAMPLED).round().astype(int)):
        frame = frames.original(position)
        gray = frame.mean(axis=2, dtype=np.float32) if frame.ndim == 3 else frame.astype(np.float32)
        noises.append(noise_level(gray))
        small.append(block_means(gray, min(factor, height, width)))
        coarse.append(block_means(gray, cell))
        floors.append(block_means(gray, 8))
    darkest, middle = np.quantile(np.array(small)[:, ::2], [0.001, 0.5])
    above, below = float(np.max(small) - middle), float(middle - darkest)
    noise = max(float(np.median(noises)), _CLEANEST * (above + below))
    is_hazy = _likeness(coarse, noise / cell) > _HAZY
    is_sectioned = np.std(coarse, axis=0).mean() > _SECTIONED * np.std(small) and not is_hazy
    is_dark_field = _BRIGHTER * (below - 4 * noise / factor) < above
    if not noise or not (is_dark_field or (is_sectioned and above > below)):
        return None
    background = cv2.blur(cv2.erode(np.min(floors, axis=0), np.ones((3, 3), np.uint8)), (3, 3))
    return Fluorescence(
        noise, cv2.resize(background, ((width + 1) // 2, (height + 1) // 2)), is_hazy
    )


def _likeness(coarse: list[Array], noise: float) -> float:
    """Of slices that lie far apart, without the uneven lighting that they all share."""
    maps = [cells - cv2.GaussianBlur(cells, (0, 0), 1.5) for cells in coarse]
    pairs = [(a, b) for a, b in combinations(range(len(maps)), 2) if b - a >= len(maps) // 2]
    shared = sum(float((maps[a] * maps[b]).sum()) for a, b in pairs)
    whole = sum(float(np.square(maps[a]).sum() + np.square(maps[b]).sum()) / 2 for a, b in pairs)
    grain = _NOISE_KEPT * noise**2 * maps[0].size * len(pairs)
    return shared / max(whole - grain, grain, 1e-30)


def choose_slices(frames: AlignedStack, fluorescence: Fluorescence, observer: Observer) -> Fusion:
    """``fluorescence`` is that of the frames' guide, if they have one."""
    size = frames.shape[:2]
    peak = _Peak(size) if observer.wants_maps else None
    image = np.zeros((1 + 2 * (len(frames.shape) == 3), *size), np.float32)
    best, total = np.full(size, -np.inf, np.float32), np.zeros(size, np.float32)
    scored = reporting(_scored(frames, fluorescence), "Fusing", len(frames), observer.progress)
    for position, (planes, score) in enumerate(scored):
        if (covered := frames.coverage(position, size, 1)) is not None:
            score[~covered] = -np.inf
        wins = score > best
        if fluorescence.is_hazy:
            # Slices differ in their haze, so a hard seam would draw a false outline.
            share = np.empty(size, np.float32)
            admit(np.maximum(score + 1, 1e-3), _HARDNESS, np.maximum(best + 1, 1e-3), total, share)
            image += share * (planes - image)
        else:
            np.copyto(image, planes, where=wins)
        np.maximum(best, score, out=best)
        if peak:
            peak.add(position, score, wins)
    fused = np.moveaxis(image, 0, -1).reshape(frames.shape)
    if peak is None:
        return Fusion(fused)
    place, rise = peak.found(best)
    depth = np.interp(place, range(len(frames)), frames.indices).astype(np.float32)
    found, confidence = DepthMap(depth, rise > _IN_FOCUS), rise / (rise + np.float32(_IN_FOCUS))
    observer.step("depth", lambda: depth / frames.indices[-1])
    observer.step("confidence", lambda: confidence)
    return Fusion(fused, confidence=confidence, depth_map=lambda: found)


def _scored(frames: AlignedStack, fluorescence: Fluorescence) -> Iterator[tuple[Array, Array]]:
    """Each slice, with its score. The slices on either side help against noise."""
    positions, size = range(len(frames)), frames.shape[1::-1]
    guides = frames.guide.planes(positions) if frames.guide else None
    per_noise = np.float32(1 / fluorescence.noise)
    background = cv2.pyrUp(fluorescence.background, dstsize=size)
    window: deque[Array] = deque(maxlen=3)
    waiting: tuple[Array, Array] | None = None

    def scored(planes: Array, guide: Array) -> tuple[Array, Array]:
        mean = (window[0] + window[2] + 2 * window[1]) * np.float32(0.25)
        if fluorescence.is_hazy:
            return planes, cv2.pyrUp(mean, dstsize=size)
        around = _brightness(np.clip(mean, window[1] - _PLAINLY_LIT, window[1] + _PLAINLY_LIT))
        own = _plain_light((guide.mean(axis=0) - background) * per_noise)
        return planes, cv2.pyrUp(around, dstsize=size) + own

    for planes in frames.planes(positions):
        guide = next(guides) if guides else planes
        light = (reduce(guide).mean(axis=0) - fluorescence.background) * per_noise
        window.append(_sharpness(light) if fluorescence.is_hazy else light)
        if waiting is None:
            window.append(window[0])
        else:
            yield scored(*waiting)
        waiting = planes, guide
    assert waiting is not None
    window.append(window[-1])
    yield scored(*waiting)


def _brightness(light: Array) -> Array:
    """Where a pinhole or a light sheet shuts out the rest, the brightest slice is the best."""

    def compressed(values: Array) -> Array:
        return np.asarray(np.float32(_KNEE) * np.arcsinh(values * np.float32(1 / _KNEE)))

    own = np.maximum(blurred(light, _OWN_REACH) - np.float32(_PLAINLY_LIT), 0)
    return np.asarray(blurred(compressed(light), _SURROUNDINGS) + _LIT_WORTH * compressed(own))


def _plain_light(light: Array) -> Array:
    """Light that is no noise needs no surroundings, which would cut a dark seam into it."""
    beyond = np.maximum(blurred(light, _PIXEL_REACH) - np.float32(_BEYOND_NOISE), 0)
    return np.asarray(np.float32(_PIXEL_WORTH) * cv2.log(1 + beyond * np.float32(1 / _KNEE)))


def _sharpness(light: Array) -> Array:
    """In haze, the brightest slice beside an object is a blurred one. So its peaks decide."""
    levels = [light]
    for _ in _DETAIL_FLOORS:
        levels.append(cv2.pyrDown(levels[-1]))
    peaks = np.zeros_like(levels[-1])
    for level, floor in reversed(list(enumerate(_DETAIL_FLOORS))):
        size = levels[level].shape[::-1]
        above = levels[level] - cv2.pyrUp(levels[level + 1], dstsize=size) - np.float32(floor)
        peaks = cv2.pyrUp(peaks, dstsize=size) + np.maximum(above, 0)
    return np.asarray(blurred(light, _SURROUNDINGS) + _DETAIL_WORTH * blurred(peaks, _DETAIL_REACH))


class _Peak:
    """Each pixel's best slice, with the scores on either side of it."""

    def __init__(self, size: tuple[int, ...]) -> None:
        self._place, self._total, self._count = np.zeros((3, *size), np.float32)
        self._before, self._after, self._last = np.full((3, *size), -np.inf, np.float32)

    def add(self, position: int, score: Array, wins: Array) -> None:
        np.copyto(self._after, score, where=self._place == position - 1)
        np.copyto(self._before, self._last, where=wins)
        self._place[wins], self._after[wins], self._last = position, -np.inf, score
        is_seen = np.isfinite(score)
        np.add(self._total, score, out=self._total, where=is_seen)
        self._count += is_seen

    def found(self, best: Array) -> tuple[Array, Array]:
        """The top of a parabola through those three, and the best score's rise above the mean."""
        with np.errstate(invalid="ignore", divide="ignore"):
            offset = (self._before - self._after) / (2 * (self._before + self._after - 2 * best))
            rise = best - self._total / self._count
        offset, rise = (np.nan_to_num(values, posinf=0, neginf=0) for values in (offset, rise))
        return self._place + offset.clip(-0.5, 0.5), rise.clip(0)
