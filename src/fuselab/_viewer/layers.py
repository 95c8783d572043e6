"""An open stack: its layers by name, and their tiles."""

import math
import secrets
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .._core.arrays import Array, cast
from .._core.errors import FuselabError
from .._core.work import Progress, reporting
from .._retouch.matching import short_name
from .._retouch.record import Recipe, Source
from .._retouch.sources import BrushSources, OpenedStack
from .canvas import Canvas
from .flaws import MOST_PIXELS, Flaws, find_flaws
from .tiles import TILE, Display, as_png, halving_count, tile_area
from .wording import result_label

_DOUBT_COLOUR, _FLAW_COLOUR = (255, 0, 200), (255, 30, 0)
_DOUBTFUL = 0.3  # the confidence under which the tint begins


class NoSuchLayerError(FuselabError):
    pass


class Layers:
    """Layers are ``retouched``, ``depth``, ``doubt``, ``flaws``, ``frame-N`` and ``result-N``.

    ``id`` tells a page whether this is still the stack that it shows.
    """

    def __init__(
        self, stack: OpenedStack, retouch: Path, cache_gb: float, tabs: set[str], progress: Progress
    ) -> None:
        self.id = secrets.token_hex(6)
        self.display = display = Display.of(stack.source)
        self.sources = sources = BrushSources(
            stack, progress, cache_gb=cache_gb, reductions=display.halvings
        )
        self.shape = sources.aligned.shape
        for recipe in sources.record.recipes():
            sources.fuse(recipe, progress)
        self._depth = sources.depth(progress)
        sources.cache_frames(progress)
        self.canvas = Canvas(sources, display, retouch, tabs)
        self._numbers = {recipe: number for number, recipe in enumerate(sources.results)}
        self._flaws: Flaws | None = None

    def source(self, layer: str) -> Source:
        frames: dict[str, Source] = {f"frame-{i}": i for i in self.sources.aligned.indices}
        results = {self.layer_of(recipe): recipe for recipe in self.sources.results}
        if (found := (frames | results).get(layer)) is None:
            raise NoSuchLayerError("there is no such frame or result")
        return found

    def recipe(self, layer: str) -> Recipe:
        if not isinstance(found := self.source(layer), Recipe):
            raise FuselabError("that is a frame, not a result")
        return found

    def layer_of(self, recipe: Recipe) -> str:
        """A number is never given to another result, since pages keep tiles by it."""
        with self.canvas.lock:
            return f"result-{self._numbers.setdefault(recipe, len(self._numbers))}"

    def describe(self, tab: str) -> dict[str, Any]:
        with self.canvas.lock:
            record, names, edits = (
                self.canvas.record,
                self.canvas.names(),
                self.canvas.describe(tab),
            )
            has_confidence = self.sources.results[record.result].maps is not None
        frames = [
            {
                "layer": f"frame-{index}",
                "number": index + 1,
                "name": short_name(self.sources.source, index),
                "used": not placed.dropped,
                "ticked": not placed.unticked,
            }
            for index, placed in enumerate(record.frames)
        ]
        return edits | {
            "id": self.id,
            "width": self.shape[1],
            "height": self.shape[0],
            "tile": TILE,
            "halvings": halving_count(self.shape),
            "frames": frames,
            "results": [
                {"layer": self.layer_of(recipe), "name": name or result_label(recipe)}
                for recipe, name in names.items()
            ],
            "base": self.layer_of(record.result),
            "settings": record.result,
            "done": self.sources.done,
            "hasConfidence": has_confidence,
            "flaws": self._flaws and {"revision": self._flaws.revision, "at": self._flaws.places},
        }

    def sharpest(self, x: float, y: float) -> str:
        row, column = np.clip([[y], [x]], 0, np.array(self.shape[:2])[:, None] - 1).astype(int)
        depth = sampled(self._depth, self.shape, row, column).item()
        return f"frame-{min(self.sources.aligned.indices, key=lambda index: abs(index - depth))}"

    def depth(self) -> Array:
        """In frame indices; for a method that gives none, the adaptive method's."""
        maps = self.sources.results[self.canvas.record.result].maps
        return maps[0] if maps else self._depth

    def find_flaws(self, progress: Progress) -> None:
        """In the picture as it is retouched so far."""
        halvings = math.ceil(math.log(math.prod(self.shape[:2]) / MOST_PIXELS, 4))
        level, indices = (
            min(max(halvings, 0), halving_count(self.shape)),
            self.sources.aligned.indices,
        )
        with self.canvas.lock:
            picture = self.display.area(self.canvas.picture, level).copy()
            revision = self.canvas.revision
        if not self._flaws or self._flaws.revision != revision:
            counted = reporting(indices, "Looking for flaws", len(indices), progress)
            frames = (self.display.area(self.sources[index], level) for index in counted)
            self._flaws = find_flaws(picture, frames, revision)

    def tile(self, layer: str, level: int, column: int, row: int) -> bytes:
        area = tile_area(column, row)
        exists = level <= halving_count(self.shape)
        if not exists or any(s.start << level >= n for s, n in zip(area, self.shape, strict=False)):
            raise NoSuchLayerError("there is no such tile")
        if layer in ("depth", "doubt", "flaws"):
            rows, columns = (
                np.arange(0, n, 2**level)[s] for s, n in zip(area, self.shape, strict=False)
            )
            return as_png(self._overlay(layer, rows, columns))
        if layer != "retouched":
            pixels = self.display.area(self.sources[self.source(layer)], level, area)
        else:
            with self.canvas.lock:
                pixels = self.display.area(self.canvas.picture, level, area).copy()
        return as_png(pixels, self.display.icc)

    def _overlay(self, layer: str, rows: Array, columns: Array) -> Array:
        if layer == "depth":
            first, *_, last = self.sources.aligned.indices
            share = (sampled(self.depth(), self.shape, rows, columns) - first) / (last - first)
            return cv2.applyColorMap(cast(255 * share, np.uint8), cv2.COLORMAP_VIRIDIS)[..., ::-1]
        if layer == "flaws" and self._flaws:
            return _tint(sampled(self._flaws.excess, self.shape, rows, columns) ** 2, _FLAW_COLOUR)
        if layer == "doubt" and (maps := self.sources.results[self.canvas.record.result].maps):
            return _tint(1 - sampled(maps[1], self.shape, rows, columns) / _DOUBTFUL, _DOUBT_COLOUR)
        raise NoSuchLayerError("this result has no such map")


def _tint(strength: Array, colour: tuple[int, int, int]) -> Array:
    plain = np.full((*strength.shape, 3), colour, np.uint8)
    return np.dstack([plain, cast(255 * strength, np.uint8)])


def sampled(plane: Array, shape: tuple[int, ...], rows: Array, columns: Array) -> Array:
    """A map of any size, at those rows and columns of the image that it covers."""
    cells = np.ix_(rows * plane.shape[0] // shape[0], columns * plane.shape[1] // shape[1])
    return np.asarray(plane[cells])
