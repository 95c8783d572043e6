"""A stack's reduced frames as they would lie on each other, on which corrections are tried."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from ..._align import graph
from ..._align.local.flow import resampled, well_inside
from ..._align.mismatch import CELL, Trial, View, mismatch, relief
from ..._align.models import resized
from ..._core.arrays import Array, block_means
from ..._core.spool import Spool
from ..._core.work import thread_count
from ..._filters.perspective import warp_perspective
from ..measure.evidence import Evidence, focus_distances, halved_in_light
from ..plan import Plan

BRACKETED = 1.25  # a frame that is this much brighter or darker was exposed otherwise on purpose
CLIPPED = 0.97  # of white
_NEXT_TAKEN = 0.5  # a blur before the subject looks like one behind it, so order has a say
_MOST_PIXELS = 300_000
_SMOOTHED = 0.4  # of the noise is left in what a view compares


@dataclass(frozen=True)
class Placed:
    """The frames of ``transforms``, with the corrections so far, as a plan has them."""

    evidence: Evidence
    reference: int
    transforms: Mapping[int, Array]
    gains: Mapping[int, Array] = field(default_factory=dict)
    shading: Spool | None = None
    fields: Spool | None = None
    hidden: Mapping[int, Array] = field(default_factory=dict)

    @classmethod
    def by(cls, plan: Plan, evidence: Evidence) -> Self:
        poses = {index: plan.transforms[index] for index in plan.kept}
        gains = {index: plan.gains[index] for index in poses}
        fields = plan.local.fields if plan.local else None
        return cls(evidence, plan.reference, poses, gains, plan.shading, fields, plan.hidden)

    def corrected(self, **corrections: Any) -> Self:
        return replace(self, **corrections)

    def among(self, frames: list[int]) -> Self:
        transforms = {index: self.transforms[index] for index in frames}
        reference = self.reference if self.reference in frames else frames[0]
        return replace(self, transforms=transforms, reference=reference)

    @property
    def frames(self) -> list[int]:
        return sorted(self.transforms)

    @property
    def trial_shrink(self) -> int:
        """How far previews are reduced to try a motion on them."""
        pixels = np.prod(self.evidence.preview_size)
        return int(2 ** max(np.ceil(np.log2(pixels / _MOST_PIXELS) / 2), 0))

    @property
    def can_compare(self) -> bool:
        """Whether thumbnails have cells enough to tell a place from the whole."""
        return min(self.evidence.preview_size) // self.evidence.shrink >= 4 * CELL

    def nearest_in_focus(self, index: int) -> list[int]:
        """The other frames."""
        sharpness, others = self.evidence.sharpness, [i for i in self.frames if i != index]
        distances = np.abs(sharpness[others] - sharpness[index]).mean(axis=(1, 2))
        distances[np.abs(np.subtract(others, index)) == 1] *= _NEXT_TAKEN
        return [others[place] for place in distances.argsort(kind="stable")]

    @cached_property
    def tree(self) -> list[graph.Pair]:
        """Neighbours in focus that join all the frames, outwards from the reference."""
        frames = self.frames
        distances, places = focus_distances(self.evidence.sharpness[frames]), np.arange(len(frames))
        distances[np.abs(places[:, None] - places) == 1] *= _NEXT_TAKEN
        pairs = graph.spanning_tree(distances)
        return graph.outwards([(frames[a], frames[b]) for a, b in pairs], self.reference)

    def focus_order(self) -> list[int]:
        """From one end of the sweep to the other."""
        depths = graph.steps_along(self.tree, self.reference)
        return list(graph.steps_along(self.tree, max(depths, key=depths.__getitem__)))

    def thumbnail(self, index: int) -> tuple[Array, Array]:
        """Its levels, and which of them count."""
        levels = self.evidence.thumbnail(index)
        return self._placed(index, levels, self.evidence.shrink)

    def preview(self, index: int, shrink: int = 1) -> tuple[Array, Array]:
        """The same, in gray and ``shrink`` times smaller than the preview."""
        levels = self.evidence.preview(index)
        if shrink > 1:
            levels = halved_in_light(block_means(levels, shrink // 2))
        return self._placed(index, levels, shrink)

    def view(self, index: int) -> View:
        return self._views(index)

    def preview_view(self, index: int, shrink: int) -> View:
        return View(*self.preview(index, shrink), self.noise(index, shrink))

    def noise(self, index: int, shrink: int) -> float:
        return _SMOOTHED * self.evidence.noise * self.gain(index) / shrink

    def gain(self, index: int) -> float:
        return float(np.mean(self.gains.get(index, 1)) ** (1 / self.evidence.power))

    def mismatch(self, first: int, second: int) -> Array:
        """Of two thumbnails."""
        pair = min(first, second), max(first, second)
        if pair not in self._mismatches:
            self._mismatches[pair] = mismatch(*map(self.view, pair), one_step=True).astype(
                np.float16
            )
        return self._mismatches[pair].astype(np.float32)

    def trial(self, candidate: Self, pairs: Iterable[graph.Pair], cells: Array) -> Trial:
        """How the ``candidate``'s light compares with this, in cells that it was not fitted to."""

        def change(pair: graph.Pair) -> Array:
            before, after = (
                mismatch(*map(placed.view, pair), any_gain=False) for placed in (self, candidate)
            )
            return np.asarray(relief(before, after)[cells])

        return Trial.until_clear(map(change, pairs))

    @cached_property
    def _mismatches(self) -> dict[graph.Pair, Array]:
        return {}

    @cached_property
    def _views(self) -> Callable[[int], View]:
        alone = replace(self)  # without the cache, so that no cycle keeps the views alive

        def view(index: int) -> View:
            return View(*alone.thumbnail(index), alone.noise(index, alone.evidence.shrink))

        return lru_cache(thread_count() + 2)(view)

    def _placed(self, index: int, levels: Array, shrink: int) -> tuple[Array, Array]:
        size = levels.shape[:2]
        shown, flow = self.evidence.shown(index), None
        seen = np.ones(levels.shape[:2], np.float32)
        if shown is not None:
            seen = block_means(shown.astype(np.float32), shrink)
        if self.gain(index) < 1 / BRACKETED:
            clipped = np.atleast_3d(levels).max(axis=2) > CLIPPED * 255
            seen[clipped] = 0
        if self.fields is not None and index in self.fields:
            flow = block_means(self.fields[index], shrink) / shrink
        scale = 1 / (self.evidence.factor * shrink)
        to_source = resized(np.linalg.inv(self.transforms[index]), scale)
        counts = well_inside(seen, to_source, flow)
        levels = resampled(levels, to_source, flow)
        if index in self.gains:
            gains = self.gains[index] if levels.ndim == 3 else self.gain(index)
            levels = levels * np.asarray(gains, np.float32)
        if self.shading and index in self.shading:
            shade = enlarged(
                self.shading[index] ** (1 / self.evidence.power),
                self.evidence.shrink / shrink,
                size,
            )
            levels = levels * (shade[..., None] if levels.ndim == 3 else shade)
        if index in self.hidden:
            counts &= (
                enlarged(self.hidden[index], CELL * self.evidence.shrink / shrink, size) < 0.25
            )
        return levels, counts


def enlarged(values: Array, times: float, size: tuple[int, ...]) -> Array:
    shift = (1 / times - 1) / 2
    to_values = np.array([[1 / times, 0, shift], [0, 1 / times, shift], [0, 0, 1]])
    return warp_perspective(values.astype(np.float32), to_values, size)
