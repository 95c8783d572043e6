"""What one run of the viewer is doing: waiting for frames, stacking them, or showing them."""

import logging
import threading
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from .._core.errors import FuselabError, FuselabWarning, warnings_to
from .._core.options import OptionValue
from .._io.output import Drafts, check_output
from .._io.ownership import Ownership
from .._retouch.matching import OtherFramesError
from .._retouch.sources import OpenedStack, open_for_retouching
from .._stack.settings import StackSettings
from .exports import export, export_paths, retouch_path
from .layers import Layers
from .wording import for_the_page

_MOST_RESULTS = 12


class _ClosingError(Exception):
    pass


class Session:
    def __init__(self, settings: StackSettings, output: Path | None, cache_gb: float) -> None:
        self.settings, self._asked_output, self._cache_gb = settings, output, cache_gb
        self.exported: dict[str, Path] = {}
        self._ownership = Ownership()
        self._paths: dict[str, Path] = {}
        self._layers: Layers | None = None
        self._progress: tuple[str, int, int] | None = None
        self._error: str | None = None
        self._notes: list[str] = []
        self._working = threading.Lock()
        self._closing = False

    @property
    def layers(self) -> Layers:
        if self._layers is None:
            raise FuselabError("no stack is open yet")
        return self._layers

    def require_empty(self) -> None:
        if self._layers or self._working.locked():
            raise FuselabError("a stack is already open", "start fuselab view again for another")

    def describe(self) -> dict[str, Any]:
        progress = self._progress  # read first: once it is None, the work's results are in place
        return {
            "progress": progress and dict(zip(("stage", "done", "total"), progress, strict=True)),
            "error": self._error,
            "notes": self._notes,
            "stack": self._layers and self._layers.describe(),
            "exports": {kind: path.name for kind, path in self._paths.items()},
        }

    def open(self, files: Sequence[Path], align: str | None = None) -> None:
        """Faults that the headers show are raised here; the stacking goes on in the background."""
        self.require_empty()
        stack, output = self._find_work(
            files, replace(self.settings, align=align or self.settings.align)
        )
        check_output(output, overwrite=True, inputs=stack.source.files)
        self._paths = export_paths(output)

        def work() -> None:
            self._layers = Layers(stack, retouch_path(output), self._cache_gb, self._report)

        self._start(work)

    def restack(self, method: str, options: dict[str, OptionValue]) -> None:
        sources = self.layers.sources
        settings = sources.with_method(method, options)
        if settings.files:
            raise FuselabError("the page cannot name files", "give them on the command line")
        if settings in sources.results:
            raise FuselabError("that result is already there", "choose it as the source")
        if len(sources.results) >= _MOST_RESULTS:
            raise FuselabError(f"{_MOST_RESULTS} results are the most", "start the viewer again")
        self._start(lambda: sources.fuse(settings, self._report))

    def would_replace(self, kind: str) -> bool:
        """Whether an export would replace a file that it did not write, or that was edited."""
        drafts = Drafts(overwrite=False, ownership=self._ownership)
        return kind in self._paths and drafts.is_foreign(self._paths[kind])

    def export(self, kind: str, *, far_first: bool, overwrite: bool) -> Path:
        layers, path = self.layers, self._paths[kind]
        with Drafts(overwrite=overwrite, ownership=self._ownership) as drafts:
            export(layers, kind, path, drafts, far_first=far_first)
        self.exported[kind] = path
        return path

    def close(self) -> None:
        self._closing = True
        with self._working:
            pass

    def _find_work(
        self, files: Sequence[Path], settings: StackSettings
    ) -> tuple[OpenedStack, Path]:
        """The stack with its earlier strokes. Unless named, the output avoids other stacks'."""
        for number in count(1):
            ending = "-stacked.tif" if number == 1 else f"-stacked-{number}.tif"
            output = self._asked_output or Path(files[0].stem + ending)
            retouch = retouch_path(output)
            try:
                return open_for_retouching(
                    files, settings, retouch if retouch.exists() else None
                ), output
            except OtherFramesError as error:
                if self._asked_output:
                    raise
                self._notes.append(f"Starting a new retouch file, because of {error.cause}")
        raise AssertionError

    def _start(self, work: Callable[[], None]) -> None:
        if not self._working.acquire(blocking=False):
            raise FuselabError("another stacking is under way", "wait for it")
        self._progress, self._error = ("Starting", 0, 1), None
        threading.Thread(target=self._run, args=[work]).start()

    def _run(self, work: Callable[[], None]) -> None:
        try:
            with warnings_to(self._note):
                work()
        except _ClosingError:
            pass
        except (FuselabError, OSError) as error:
            self._error = for_the_page(error)
        except MemoryError:
            self._error = "out of memory; close other programs, or use smaller images"
        except Exception as error:  # or the page would wait for ever
            logging.getLogger(__name__).exception("Stacking failed")
            self._error = f"stacking failed ({error!r}); the terminal has the details"
        finally:
            self._progress = None
            self._working.release()

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._closing:
            raise _ClosingError
        self._progress = stage, done, total

    def _note(self, warning: FuselabWarning) -> None:
        if (note := for_the_page(warning)) not in self._notes:
            self._notes.append(note)
