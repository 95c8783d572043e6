"""The stack that is open: its layers, where its files lie, and what was exported."""

from itertools import chain, count
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from .._core.errors import FuselabError, warnings_to
from .._core.options import OptionValue
from .._core.work import Progress
from .._io.output import Drafts
from .._io.ownership import Ownership
from .._retouch.matching import asks_for_another_method, frames_of
from .._retouch.realign import realigned
from .._retouch.record import Recipe
from .._retouch.sources import OpenedStack
from .._stack.settings import StackSettings
from .exports import Kind, export, export_path, export_paths, preview
from .layers import Layers
from .opening import Place, axis_lengths

_MOST_RESULTS = 12


class Document:
    def __init__(
        self, stack: OpenedStack, place: Place, cache_gb: float, tabs: set[str], progress: Progress
    ) -> None:
        self.place, self._cache_gb, self._tabs = place, cache_gb, tabs
        with warnings_to(lambda _: None):  # opening the stack gave them already
            self._axes = axis_lengths(place.files, stack.settings)
        self.layers = Layers(stack, place.retouch, cache_gb, tabs, progress)
        self.exported: dict[str, Path] = {}
        self._ownership = Ownership()

    def describe(self, tab: str) -> dict[str, Any]:
        place = self.place
        return self.layers.describe(tab) | {
            "work": place.work.id,
            "title": place.title,
            "axes": self._axes,
            "savedIn": "recent work"
            if place.retouch == place.work.own_retouch
            else place.retouch.name,
            "folder": str(place.output.parent),
            "exports": {kind: path.name for kind, path in export_paths(place.output).items()},
        }

    def follow(self, given: StackSettings, progress: Progress) -> bool:
        """Put the method that was asked for beneath earlier strokes, if it is not there."""
        canvas = self.layers.canvas
        if not asks_for_another_method(given, painted := canvas.record.result):
            return False
        options = (painted.options if given.method == painted.method else {}) | given.options
        recipe = replace(painted, method=given.method, options=options).with_every_option()
        self.layers.sources.fuse(recipe, progress)
        canvas.change("result", recipe, "")
        return True

    def new_recipe(
        self, method: str, options: dict[str, OptionValue], span: tuple[int, int] | None
    ) -> Recipe:
        """For another result of the same aligned frames."""
        names, kept = self.layers.canvas.names(), self.layers.sources.aligned.indices
        recipe = replace(
            self.layers.canvas.record.result, method=method, options=options, span=span
        )
        if len(used := frames_of(recipe, kept)) < 2:
            raise FuselabError("a stack needs two or more frames", "widen the range")
        span = None if used == kept else (used[0], used[-1])
        recipe = replace(recipe, span=span).with_every_option()
        if recipe.files:
            raise FuselabError("the page cannot name files", "give them on the command line")
        if recipe in names:
            raise FuselabError("that result is already there", "choose it as the source")
        if len(names) >= _MOST_RESULTS:
            raise FuselabError(f"{_MOST_RESULTS} results are the most", "remove one")
        recipe.chosen_method.check_size(self.layers.shape, self.place.title)
        return recipe

    def restack(self, recipe: Recipe, progress: Progress) -> None:
        self.layers.sources.fuse(recipe, progress)
        self.layers.canvas.keep(recipe)

    def realign(self, align: str, dust: bool, unticked: set[int], progress: Progress) -> None:
        old, path = self.layers, self.place.retouch
        with old.canvas.handing_over() as record:
            source = old.sources.source
            stack = realigned(
                source, record, path, progress, align=align, dust=dust, unticked=unticked
            )
            old.sources.cache.clear()  # or the two together could pass the cap
            new = Layers(stack, path, self._cache_gb, self._tabs, progress)
            new.canvas.save(new.canvas.record)
            self.layers = new

    def export(
        self,
        kind: Kind,
        name: str | None = None,
        *,
        far_first: bool | None = None,
        overwrite: bool = False,
    ) -> Path | None:
        """``None`` if a file is in the way that this did not write, or that was edited since."""
        path = export_path(self.place.output, kind, name)
        inputs = [*self.place.files, self.place.retouch]
        with Drafts(overwrite=overwrite, inputs=inputs, ownership=self._ownership) as drafts:
            if drafts.is_foreign(path):
                return None
            export(self.layers, kind, path, drafts, far_first)
        self.exported[kind] = path
        return path

    def export_under_a_free_name(self) -> Path:
        names = (f"{self.place.output.stem}-{number}.tif" for number in count(2))
        return next(filter(None, (self.export("tif", name) for name in chain([None], names))))

    def write_thumbnail(self) -> None:
        if (work := self.place.work).folder.is_dir():
            with Drafts(overwrite=True) as drafts:
                drafts.write_bytes(work.thumbnail, preview(self.layers, "jpg"))
