"""An open stack: its layers by name, and their tiles."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .._core.arrays import Array, cast
from .._core.errors import FuselabError
from .._core.work import Progress
from .._retouch.brush import paint
from .._retouch.matching import short_name
from .._retouch.record import Source, Stroke
from .._retouch.sources import BrushSources, OpenedStack
from .._stack.settings import StackSettings
from .canvas import Canvas
from .tiles import TILE, Display, as_png, halving_count, tile_area

_DOUBT_COLOUR = (255, 0, 200)
_DOUBTFUL = 0.3  # the confidence under which the tint begins


class NoSuchLayerError(FuselabError):
    pass


class Layers:
    """Layers are ``retouched``, ``depth``, ``doubt``, ``frame-N`` and ``result-N``."""

    def __init__(
        self, stack: OpenedStack, retouch: Path, cache_gb: float, progress: Progress
    ) -> None:
        self.display = display = Display.of(stack.source)
        self.sources = sources = BrushSources(
            stack, progress, cache_gb=cache_gb, reductions=display.halvings
        )
        self.shape = sources.aligned.shape
        sources.fuse_recorded(progress)
        self._depth = sources.depth(progress)
        sources.cache_frames(progress)
        self.canvas = Canvas(sources, display, retouch)
        # Load the brush's compiled loop now, not in the first stroke.
        paint(np.zeros((1, 1)), np.zeros((1, 1)), Stroke(0, 1, 0, [(0, 0)]), [(0, 0)])

    def _by_name(self) -> dict[str, Source]:
        frames: dict[str, Source] = {f"frame-{i}": i for i in self.sources.aligned.indices}
        return frames | {f"result-{n}": settings for n, settings in enumerate(self.sources.results)}

    def source(self, layer: str) -> Source:
        if (found := self._by_name().get(layer)) is None:
            raise NoSuchLayerError("there is no such frame or result")
        return found

    def describe(self) -> dict[str, Any]:
        with self.canvas.lock:
            record, revision = self.canvas.record, self.canvas.revision
        results, frames = self.sources.results, self.sources.source
        return {
            "width": self.shape[1],
            "height": self.shape[0],
            "tile": TILE,
            "halvings": halving_count(self.shape),
            "frames": [
                {"layer": f"frame-{index}", "name": short_name(frames, index)}
                for index in self.sources.aligned.indices
            ],
            "results": [
                {"layer": f"result-{number}", "name": _label(settings)}
                for number, settings in enumerate(results)
            ],
            "base": f"result-{list(results).index(record.result)}",
            "hasConfidence": results[record.result].maps is not None,
            "revision": revision,
            "strokes": len(record.strokes),
            "undone": len(record.undone),
            "retouchFile": self.canvas.path.name,
        }

    def sharpest(self, x: float, y: float) -> str:
        row, column = np.clip([[y], [x]], 0, np.array(self.shape[:2])[:, None] - 1).astype(int)
        depth = sampled(self._depth, self.shape, row, column).item()
        return f"frame-{min(self.sources.aligned.indices, key=lambda index: abs(index - depth))}"

    def depth(self) -> Array:
        """In frame indices; for a method that gives none, the adaptive method's."""
        maps = self.sources.results[self.canvas.record.result].maps
        return maps[0] if maps else self._depth

    def tile(self, layer: str, level: int, column: int, row: int) -> bytes:
        area = tile_area(column, row)
        exists = level <= halving_count(self.shape)
        if not exists or any(s.start << level >= n for s, n in zip(area, self.shape, strict=False)):
            raise NoSuchLayerError("there is no such tile")
        if layer in ("depth", "doubt"):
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
        if (maps := self.sources.results[self.canvas.record.result].maps) is None:
            raise NoSuchLayerError("this method gives no confidence")
        doubt = 1 - sampled(maps[1], self.shape, rows, columns) / _DOUBTFUL
        colour = np.full((*doubt.shape, 3), _DOUBT_COLOUR, np.uint8)
        return np.dstack([colour, cast(255 * doubt, np.uint8)])


def _label(settings: StackSettings) -> str:
    """The method, and the options that are not at their defaults."""
    defaults = StackSettings(method=settings.method).with_every_option().options
    changed = [f"{k}={str(v).lower()}" for k, v in settings.options.items() if v != defaults.get(k)]
    return ", ".join([settings.method, *changed])


def sampled(plane: Array, shape: tuple[int, ...], rows: Array, columns: Array) -> Array:
    """A map of any size, at those rows and columns of the image that it covers."""
    cells = np.ix_(rows * plane.shape[0] // shape[0], columns * plane.shape[1] // shape[1])
    return np.asarray(plane[cells])
