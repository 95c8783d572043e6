"""Merging the exposure bracket at each focus into one frame of all its light."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import cv2
import numpy as np

from .._align.warp import warp
from .._core.arrays import Array
from .._core.errors import Advice, FuselabError
from .._core.light import from_srgb, to_srgb
from .._core.work import for_each, no_progress, ordered_map, spans
from .._filters.planes import by_bands, from_planes
from .._io.camera import Camera
from .._io.frame import Frame
from .decide.planning import decide
from .measure.reading import measure
from .scene_light import SceneLight
from .settings import StackSettings
from .source import FrameSource

_LEAST_STEP = 0.25  # stops; flicker and a lens's breathing change less than a bracket does
_QUANTILES = np.linspace(0.01, 0.99, 99)
_CLIPPING = 0.75, 0.95  # of a ceiling, in light; a camera's curve bends well before it
_READ_NOISE = 0.002  # the light whose shot noise is as large as the noise of black
_MOVED = 0.25  # a share of the light by which exposures differ only if something moved


def merged_brackets(source: FrameSource, camera: Camera | None) -> tuple[list[Frame], SceneLight]:
    """A frame for each focus, which is merged when it is loaded."""
    if source.dtype.kind != "u" or source.dtype.itemsize > 2:
        raise FuselabError(f"{source.name}: brackets are merged from photos of 8 or 16 bits")
    exposures = _Exposures(source, camera)
    stops = np.cumsum([0, *(exposures.stops(*pair) for pair in pairwise(range(len(source))))])
    levels = _levels(stops)
    if not levels.any():
        raise FuselabError(
            f"{source.name}: its frames all have one exposure, so there are no brackets to merge",
            Advice("leave out {hdr}"),
        )
    usual = np.array([np.median(stops[levels == level]) for level in range(levels.max() + 1)])
    middle = len(usual) // 2
    times = 2.0 ** (usual - usual[middle])
    light = SceneLight(camera=camera, brackets=(float(times[0]), float(times[-1])))
    if len(brackets := _brackets(levels)) < 2:
        raise FuselabError(
            f"{source.name}: is one bracket, at one focus; a stack needs two or more"
        )

    def merged(bracket: list[int]) -> Frame:
        order = sorted(bracket, key=levels.__getitem__)
        main = min(order, key=lambda index: abs(levels[index] - middle))
        steps = np.cumsum([0, *(exposures.stops(*pair) for pair in pairwise(order))])
        own = (times[levels[main]] * 2 ** (steps - steps[order.index(main)])).tolist()
        return Frame(
            source.frames[main].name,
            source.shape,
            np.dtype(np.uint16),
            partial(exposures.merge, order, own, order.index(main), light),
            source.frames[main].metadata,
            full_range=True,
        )

    return list(map(merged, brackets)), light


def _levels(stops: Array) -> Array:
    """Each frame's place among the exposures, from the darkest."""
    ordered = np.sort(stops)
    return np.searchsorted(ordered[1:][np.diff(ordered) > _LEAST_STEP], stops, side="right")


def _brackets(levels: Array) -> list[list[int]]:
    """A bracket at each focus, or a whole sweep at each exposure."""
    sweeps = [np.flatnonzero(levels == level).tolist() for level in range(levels.max() + 1)]
    if len(set(map(len, sweeps))) == 1:
        return [list(bracket) for bracket in zip(*sweeps, strict=True)]
    brackets: list[list[int]] = [[]]
    for index, level in enumerate(levels):
        if level in levels[brackets[-1]]:
            brackets.append([])
        brackets[-1].append(index)
    return brackets


class _Exposures:
    def __init__(self, source: FrameSource, camera: Camera | None) -> None:
        self._source = source
        self._ceilings = camera.ceilings if camera else np.ones(1, np.float32)
        levels = np.arange(np.iinfo(source.dtype).max + 1) / source.white
        self._light = from_srgb(levels.clip(0, 1)).astype(np.float32)
        self._quantiles = list(ordered_map(self._spread, range(len(source))))

    def _spread(self, index: int) -> Array:
        """The quantiles of a frame's light, in shares of the ceiling. No motion changes them."""
        levels = np.rint(np.atleast_3d(self._source.preview(index, 512))).astype(np.intp)
        return np.quantile(self._light.take(levels) / self._ceilings, _QUANTILES, axis=(0, 1))

    def stops(self, first: int, second: int) -> float:
        """By how many the second frame is brighter, in the tones that both show well."""
        pair = np.array([self._quantiles[first], self._quantiles[second]])
        if not (both := (pair.min(axis=0) > 0) & (pair.max(axis=0) < _CLIPPING[0])).any():
            raise FuselabError(
                f"{self._source.frames[second].name}: shows no tone well that "
                f"{self._source.frames[first].name} does, so its exposure cannot be measured",
                "leave it out",
            )
        ratios, weights = np.log2(pair[1][both] / pair[0][both]), np.sqrt(pair.min(axis=0)[both])
        return float(np.quantile(ratios, 0.5, weights=weights, method="inverted_cdf"))

    def _unclipped(self, light: Array) -> Array:
        start, end = _CLIPPING
        return np.asarray(((end - (light / self._ceilings).max(axis=2)) / (end - start)).clip(0, 1))

    def merge(self, indices: list[int], times: list[float], main: int, scene: SceneLight) -> Array:
        """Each exposure counts by the inverse of its noise, and not where it clipped or moved.

        The darkest comes first, and ``main`` is the place of the one that the others must fit.
        """
        frames = self._aligned(indices, times, main)
        merged = np.empty(np.atleast_3d(frames[0]).shape, np.uint16)

        def merge_rows(rows: slice) -> None:
            around = slice(max(rows.start - 2, 0), rows.stop + 2)
            lights = [np.atleast_3d(self._light.take(frame[around])) for frame in frames]
            own = slice(rows.start - around.start, rows.stop - around.start)
            merged[rows] = scene.levels_of(self._weighed(lights, times, main))[own]

        for_each(merge_rows, spans(len(merged), 64))
        return merged.reshape(self._source.shape)

    def _weighed(self, lights: list[Array], times: list[float], main: int) -> Array:
        fits = [np.ones(lights[0].shape[:2], np.float32), *map(self._unclipped, lights[1:])]
        around = [
            cv2.blur(each.mean(axis=2), (5, 5)) / t for each, t in zip(lights, times, strict=True)
        ]
        # What moved is taken from the main exposure, or from the next darker that did not clip.
        expected, time = around[0], np.full_like(around[0], times[0])
        for place in range(1, main + 1):
            chosen = fits[place] == 1
            expected, time = (
                np.where(chosen, around[place], expected),
                np.where(chosen, times[place], time),
            )
        total, weights = np.zeros_like(lights[0]), np.zeros_like(expected)
        for light, exposure, fit, near in zip(lights, times, fits, around, strict=True):
            miss = (near - expected) / (_MOVED * expected + 4 * _READ_NOISE / time)
            weight = fit * exposure**2 / (expected * exposure + _READ_NOISE) / (1 + miss**4) ** 2
            total += light * (weight / exposure)[..., None]
            weights += weight
        return np.asarray(total / weights[..., None])

    def _aligned(self, indices: Sequence[int], times: list[float], main: int) -> list[Array]:
        """Each is compared with its neighbour towards the main one, in the light that both hold."""
        source = self._source
        frames, to_main = list(ordered_map(source.load, indices)), {main: np.eye(3)}
        for place in sorted(range(len(frames)), key=lambda place: abs(place - main))[1:]:
            other = place + (1 if place < main else -1)
            longer = max(times[place], times[other])
            pair = [self._exposed(indices[p], frames[p], longer / times[p]) for p in (other, place)]
            settings = StackSettings(subject="photo", reference=0, dust=False, align="auto")
            try:
                plan = decide(measure(FrameSource(pair), no_progress), settings)
                to_main[place] = to_main[other] @ plan.transforms[1]
            except FuselabError:  # they share too little to tell
                to_main[place] = to_main[other]
        for place, matrix in to_main.items():
            if not np.array_equal(matrix, np.eye(3)):
                gains, limits = np.ones(np.atleast_3d(frames[0]).shape[2]), (0, source.white)
                planes = warp(
                    frames[place], np.linalg.inv(matrix), source.shape, gains, limits, None
                )
                frames[place] = np.rint(from_planes(planes)).astype(source.dtype)
        return frames

    def _exposed(self, index: int, pixels: Array, times: float) -> Frame:
        table = np.rint(255 * to_srgb(self._light * times / self._ceilings.min())).astype(np.uint8)
        levels = by_bands(table.take, pixels, np.uint8)
        return Frame(self._source.frames[index].name, levels.shape, levels.dtype, lambda: levels)
