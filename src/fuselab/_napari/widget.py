"""The panel: choose a layer and its Z axis, and fuse it on another thread."""

import threading
from functools import partial

from magicgui import widgets
from napari.layers import Image
from napari.qt.threading import create_worker
from psygnal import Signal
from psygnal.qt import start_emitting_from_queue
from qtpy.QtCore import Qt

import napari

from .._align.models import STACK_ALIGNMENTS
from .._core.errors import FuselabError, warnings_to, worded
from .._stack.methods import DEFAULT_STACK_METHOD, STACK_METHODS
from .._stack.project import Projection
from .._stack.settings import StackSettings
from .layers import Task, labelled_axis, volume_of

# The settings that the panel has a control for. Advice about any other is left out.
_CONTROLS = {"align": "the Alignment list", "method": "the Method list"}
_NO_CHANNELS = -1


class _CancelledError(Exception):
    pass


class StackWidget(widgets.Container):  # type: ignore[misc]
    _progressed = Signal(str, int, int)

    def __init__(self, viewer: napari.Viewer) -> None:
        self._viewer, self._cancelled, self._busy = viewer, threading.Event(), False
        self.layer = widgets.ComboBox(label="Layer", choices=self._volumes)
        self.z_axis = widgets.ComboBox(label="Z axis", choices=self._axes)
        self.channel_axis = widgets.ComboBox(
            label="Channel axis",
            choices=lambda box: [("none", _NO_CHANNELS), *self._axes(box)],
            tooltip="Channels are moved together if the stack needs aligning.",
        )
        self.method = widgets.ComboBox(
            label="Method", choices=list(STACK_METHODS), value=DEFAULT_STACK_METHOD
        )
        self.alignment = widgets.ComboBox(
            label="Alignment", choices=list(STACK_ALIGNMENTS), value="auto"
        )
        self.with_height = widgets.CheckBox(text="Add a height layer", value=True)
        self.start = widgets.PushButton(text="Fuse")
        self.cancel = widgets.PushButton(text="Cancel", enabled=False)
        self.bar = widgets.ProgressBar(label="Progress", value=0)
        self.status = widgets.Label(label=" ")
        self.status.native.setTextFormat(Qt.TextFormat.PlainText)
        self.status.native.setWordWrap(True)
        self.status.max_width = 320  # a long message would widen the panel
        choices = [self.layer, self.z_axis, self.channel_axis, self.method, self.alignment]
        actions = [self.with_height, self.start, self.cancel, self.bar, self.status]
        super().__init__(widgets=[*choices, *actions])

        for event in (viewer.layers.events.inserted, viewer.layers.events.removed):
            event.connect(self._offer_layers)
        self.layer.changed.connect(self._guess_axes)
        self.start.clicked.connect(self._start)
        self.cancel.clicked.connect(self._cancel)
        self.native.destroyed.connect(self._cancelled.set)
        self._progressed.connect(self._show_progress, thread="main")
        start_emitting_from_queue(50)
        self._guess_axes()

    def _volumes(self, _: object) -> list[tuple[str, Image]]:
        images = [layer for layer in self._viewer.layers if isinstance(layer, Image)]
        return [(layer.name, layer) for layer in images if layer.ndim > 2]

    def _axes(self, _: object) -> list[tuple[str, int]]:
        if (layer := self.layer.value) is None:
            return []
        sizes = zip(layer.axis_labels, volume_of(layer).shape, strict=False)
        return [(f"{label} ({size} long)", axis) for axis, (label, size) in enumerate(sizes)]

    def _offer_layers(self, _: object) -> None:
        self.layer.reset_choices()
        self.start.enabled = self.layer.value is not None and not self._busy

    def _guess_axes(self) -> None:
        self.z_axis.reset_choices()
        self.channel_axis.reset_choices()
        if (layer := self.layer.value) is not None:
            z, channel = labelled_axis(layer, "Z"), labelled_axis(layer, "C")
            outer = [axis for axis in range(layer.ndim - 2) if axis != channel]
            self.z_axis.value = max(outer, default=0) if z is None else z
            self.channel_axis.value = _NO_CHANNELS if channel is None else channel
        self.start.enabled = layer is not None and not self._busy

    def _start(self) -> None:
        settings = StackSettings(method=self.method.value, align=self.alignment.value)
        channel = None if self.channel_axis.value == _NO_CHANNELS else self.channel_axis.value
        try:
            task = Task.of(self.layer.value, self.z_axis.value, channel, settings)
        except FuselabError as error:
            self.status.value = _for_the_panel(error)
            return
        self._cancelled.clear()
        self._set_busy(True, "Starting")
        height = self.with_height.value and settings.chosen_method.maps
        ends = {"returned": partial(self._finish, task), "errored": self._fail}
        create_worker(self._work, task, height, _connect=ends)

    def _work(self, task: Task, height: bool) -> tuple[Projection | None, str]:
        """The result, if there is one, and what to say. Only a fault in fuselab is raised."""
        notes = ["Done"]
        try:
            with warnings_to(lambda warning: notes.append(_for_the_panel(warning))):
                return task.run(self._report, height=height), "\n".join(dict.fromkeys(notes))
        except (_CancelledError, FuselabError) as error:
            return None, _for_the_panel(error)

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise _CancelledError
        self._progressed.emit(stage, done, total)

    def _show_progress(self, stage: str, done: int, total: int) -> None:
        if self._busy and not self._cancelled.is_set():
            self.bar.max, self.bar.value, self.status.value = max(total, 1), done, stage

    def _cancel(self) -> None:
        self._cancelled.set()
        self.status.value = "Stopping"

    def _finish(self, task: Task, outcome: tuple[Projection | None, str]) -> None:
        projection, status = (None, "Cancelled") if self._cancelled.is_set() else outcome
        self._set_busy(False, status)
        if projection is not None:
            self.bar.value = self.bar.max
            task.add_layers(self._viewer, projection)

    def _fail(self, error: Exception) -> None:
        self._set_busy(False, "Failed")
        raise error  # napari shows it, with its traceback

    def _set_busy(self, busy: bool, status: str) -> None:
        self._busy = self.cancel.enabled = busy
        self.start.enabled = not busy and self.layer.value is not None
        self.bar.value, self.status.value = 0, status


def _for_the_panel(problem: Exception) -> str:
    return worded(problem, lambda name, _: _CONTROLS.get(name))
