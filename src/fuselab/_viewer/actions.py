"""What the page's controls do. A function's name is its route, and its form is what it is sent."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from msgspec.structs import asdict

from .._core.errors import FuselabError, FuselabWarning, warnings_to
from .._retouch.record import Stroke
from . import forms
from .document import Document
from .exports import export_path
from .layers import Layers, NoSuchLayerError
from .session import Session


@dataclass(frozen=True)
class Caller:
    """A tab of the page, and the stack that it shows."""

    session: Session
    tab: str
    stack: str | None

    @property
    def document(self) -> Document:
        document = self.session.document
        if self.stack not in (None, document.layers.id):
            raise NoSuchLayerError("another tab has opened another stack")
        return document

    @property
    def layers(self) -> Layers:
        return self.document.layers


def clear(caller: Caller, _: forms.Nothing) -> None:
    caller.session.begin_drop()


def open_drop(caller: Caller, _: forms.Nothing) -> None:
    caller.session.open_drop()


def open_from_card(caller: Caller, form: forms.OnCard) -> None:
    caller.session.open_from_card(form.number)


def run_card(caller: Caller, _: forms.Nothing) -> None:
    caller.session.run_card()


def open_recent(caller: Caller, form: forms.Recent) -> None:
    caller.session.open_recent(form.id)


def delete_recent(caller: Caller, form: forms.Recent) -> None:
    caller.session.delete_recent(form.id)


def open_plane(caller: Caller, form: forms.Plane) -> None:
    caller.session.open_plane(caller.document, **asdict(form))


def cancel(caller: Caller, _: forms.Nothing) -> None:
    caller.session.worker.cancel()


def leave(caller: Caller, _: forms.Nothing) -> None:
    caller.session.tabs.discard(caller.tab)


def sharpest(caller: Caller, at: forms.Point) -> dict[str, Any]:
    return {"layer": caller.layers.sharpest(at.x, at.y)}


def stroke(caller: Caller, form: forms.Stroke) -> None:
    source = (layers := caller.layers).source(form.layer)
    layers.canvas.add(Stroke(source, form.radius, form.softness, form.points), caller.tab)


def undo(caller: Caller, _: forms.Nothing) -> None:
    caller.layers.canvas.undo(caller.tab)


def redo(caller: Caller, _: forms.Nothing) -> None:
    caller.layers.canvas.redo(caller.tab)


def rebase(caller: Caller, form: forms.Layer) -> None:
    caller.layers.canvas.change("result", caller.layers.recipe(form.layer), caller.tab)


def crop(caller: Caller, form: forms.Crop) -> None:
    height, width = caller.layers.shape[:2]
    left, top, right, bottom = form.area or (0, 0, width, height)
    if not (left < right <= width and top < bottom <= height):
        raise FuselabError("that crop is not inside the picture")
    caller.layers.canvas.change("trim", form.area, caller.tab)


def rename(caller: Caller, form: forms.Rename) -> None:
    caller.layers.canvas.keep(caller.layers.recipe(form.layer), form.name.strip())


def remove(caller: Caller, form: forms.Layer) -> None:
    caller.layers.canvas.remove(caller.layers.recipe(form.layer))


def restack(caller: Caller, form: forms.Restack) -> dict[str, Any]:
    document, worker = caller.document, caller.session.worker
    recipe = document.new_recipe(form.method, form.options, form.span)
    worker.start(partial(document.restack, recipe, worker.report))
    return {"layer": document.layers.layer_of(recipe)}


def realign(caller: Caller, form: forms.Realign) -> None:
    worker = caller.session.worker
    worker.start(partial(caller.document.realign, **asdict(form), progress=worker.report))


def find_flaws(caller: Caller, _: forms.Nothing) -> None:
    worker = caller.session.worker
    worker.start(partial(caller.layers.find_flaws, worker.report))


def export(caller: Caller, form: forms.Export) -> dict[str, Any]:
    warnings: list[FuselabWarning] = []
    with warnings_to(warnings.append):
        path = caller.document.export(**asdict(form))
    if path is None:
        return {"exists": export_path(caller.document.place.output, form.kind, form.name).name}
    return {"saved": str(path), "warnings": list(map(caller.session.wording, warnings))}


Action = Callable[[Caller, Any], dict[str, Any] | None]
ACTIONS: tuple[Action, ...] = (
    *(clear, open_drop, open_from_card, run_card, open_recent, delete_recent, open_plane),
    *(cancel, leave, sharpest, stroke, undo, redo, rebase, crop, rename, remove),
    *(restack, realign, find_flaws, export),
)
