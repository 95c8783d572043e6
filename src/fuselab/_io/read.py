"""Reading image files. The content decides the format, not the extension."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from .._core.arrays import Array, FilePath, check_image
from .._core.errors import FuselabError, warn
from .formats.table import Reading, identify
from .frame import Contents, Frame, Recording, naming_failures
from .metadata import Metadata

_kept: ContextVar[dict[Path, "ImageFile"] | None] = ContextVar("kept", default=None)


def read(path: FilePath) -> Array:
    """Read a photo or a microscope image as ``(H, W)``, or ``(H, W, 3)`` in RGB.

    The image is turned upright as its EXIF orientation asks, and has no alpha channel. If the file
    has several time points or channels, as a fused Z-stack may, those axes come first, in that
    order.

    Args:
        path: A JPEG, PNG, BMP, WebP, TIFF, RAW, HEIF, ND2, CZI, LIF or OME-Zarr file. Its content
            decides the format, not its extension.

    Returns:
        The pixels, at the file's own bit depth. Negative values and NaN are kept.

    Raises:
        FuselabError: The file is missing, damaged or no image, or it holds several slices or
            positions.

    Examples:
        >>> import numpy as np, fuselab
        >>> fuselab.write("deep.png", np.full((2, 3), 40000, np.uint16), overwrite=True)
        >>> fuselab.read("deep.png")
        array([[40000, 40000, 40000],
               [40000, 40000, 40000]], dtype=uint16)
    """
    recording = open_file(Path(path))
    _check_single(Path(path), len(recording.stacks[0][0]) * recording.positions)
    if recording.count == 1:
        return _without_alpha(recording.first)
    planes = np.array([_without_alpha(stack[0]) for moment in recording.stacks for stack in moment])
    leading = [count for count in (recording.times, recording.channels) if count > 1]
    return planes.reshape(*leading, *recording.first.shape)


def read_image(path: FilePath) -> Array:
    """The one image in a file, for work that can use neither channels nor NaN."""
    return read_header(Path(path)).load()


def read_header(path: Path, *, allow_nan: bool = False) -> Frame:
    """The same, not yet decoded."""
    return ImageFile(path).header(allow_nan=allow_nan)


def _without_alpha(frame: Frame) -> Array:
    """The pixels, for work that cannot leave out the transparent ones."""
    pixels = frame.load()
    if frame.opaque and frame.opaque() is not None:
        warn(f"{frame.name}: has transparent areas; the pixels under them are used as they are")
    return pixels


def _check_single(path: Path, count: int) -> None:
    if count > 1:
        raise FuselabError(
            f"{path}: holds {count} images, where one is needed", "save each as its own file"
        )


def read_tags(path: Path) -> Metadata:
    return ImageFile(path).tags()


def open_file(path: Path, reading: Reading | None = None, position: int | None = None) -> Recording:
    """Every frame at one of a file's stage positions or scenes, or else at the first."""
    kept = _kept.get()
    file = (kept or {}).get(path) or ImageFile(path, reading)
    try:
        return file.recording(position)
    finally:
        if kept is not None and file.has_several_positions:
            kept.clear()
            kept[path] = file


@contextmanager
def keeping_files_open() -> Iterator[None]:
    """Within it, a file of many positions has its directory read once, not once for each."""
    token = _kept.set({})
    try:
        yield
    finally:
        _kept.reset(token)


class ImageFile:
    """A file that has been identified. Its directory is read when first needed, and only once."""

    def __init__(self, path: Path, reading: Reading | None = None) -> None:
        self.path, self.format = path, identify(path)
        self._contents: Contents | None = None
        self._reading = reading or Reading()
        self._version = self._current_version()

    def recording(self, position: int | None = None) -> Recording:
        path, contents = self.path, self._directory()
        if not contents.count:
            raise FuselabError(f"{path}: holds no images")
        if not isinstance(position or 0, Integral) or (position or 0) not in range(contents.count):
            raise FuselabError(
                f"{path}: there is no position {position}", f"choose 0 to {contents.count - 1}"
            )
        if position is None and contents.tiles > 1:
            warn(
                f"{path}: holds a mosaic of {contents.tiles} tiles, which fuselab does not "
                "stitch, so each tile counts as a position",
                "stitch the results afterwards, for instance in Fiji",
            )
        with naming_failures(path):
            found = contents.at(int(position or 0))
        stacks = [[list(map(self._watched, stack)) for stack in time] for time in found.stacks]
        return replace(found, stacks=stacks)

    def header(self, *, allow_nan: bool = False) -> Frame:
        """The file's one image, not yet decoded."""
        recording = self.recording()
        _check_single(self.path, recording.count * recording.positions)
        frame = recording.first
        return replace(
            frame, load=lambda: check_image(_without_alpha(frame), frame.name, allow_nan=allow_nan)
        )

    def tags(self) -> Metadata:
        """EXIF and the profile, at the least cost: pages are not listed, nor videos decoded."""
        if self.format.tags:
            return self.format.tags(self.path)
        return self.recording().first.metadata()

    @property
    def has_several_positions(self) -> bool:
        """As far as is known without reading more."""
        return self._contents is not None and self._contents.count > 1

    def _directory(self) -> Contents:
        if self._contents is None:
            assert self.format.read
            with naming_failures(self.path):
                self._contents = self.format.read(self.path, self._reading)
        return self._contents

    def _watched(self, frame: Frame) -> Frame:
        """A frame is read more than once, and a change in between would spoil the result."""
        load, reduced = (partial(self._checked, read) for read in (frame.load, frame.reduced))
        opaque = frame.opaque and partial(self._checked, frame.opaque)
        return replace(frame, load=load, reduced=reduced, opaque=opaque)

    def _checked(self, read: Callable[..., Any], *arguments: int) -> Any:
        try:
            return read(*arguments)
        finally:
            if self._current_version() != self._version:
                raise FuselabError(f"{self.path}: changed while it was in use", "start again")

    def _current_version(self) -> tuple[int, int]:
        with naming_failures(self.path):
            status = self.path.stat()
        return status.st_size, status.st_mtime_ns
