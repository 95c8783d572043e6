"""Giving a file's axes other meanings than the file does."""

import math
import threading
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from .._core.arrays import Array
from .._core.errors import FuselabError
from .array_frames import open_volume
from .calibration import Calibration
from .formats.table import TIFF, Reading, identify
from .formats.tiff import stored_axes, tiff_metadata
from .formats.tiff_calibration import instrument_of
from .formats.tiff_data import check_decodable, opened_tiff, read_page, read_unlisted
from .frame import Recording, check_counts, displayed_shape, naming_failures
from .read import open_file


def open_relabelled(path: Path, axes: str, position: int | None, reading: Reading) -> Recording:
    """A TIFF's axes are named in the order in which it stores them, as tifffile lists them."""
    if identify(path) is not TIFF:
        return renamed(open_file(path, reading, position), axes, str(path))
    stored = _StoredTiff(path)
    old = stored.axes.replace("I", "Z").replace("Q", "Z")
    if stored.count > 1 and old == "YX":  # pages that were appended one by one
        return renamed(open_file(path, position=position), axes, str(path))
    if old.endswith("YXS") and len(axes) == len(old) and axes.endswith("YX"):
        axes = f"{axes[:-3]}YX{axes[-3]}"  # samples lie innermost, wherever the user lists them
    if len(axes) == len(old) + 1:  # this file is one slice of many
        axes = axes.removeprefix("Z")
    if len(axes) != len(old):
        raise FuselabError(
            f"{path}: has axes {stored.axes} of lengths {stored.shape}, which {axes} does not fit",
            f"give {len(old)} letters, in that order",
        )
    changes = {was: now for was, now in zip(old, axes, strict=True) if was != now}
    if len(set(old)) == len(old) and {*changes, *changes.values()} <= set("TCZ"):
        return _permuted(open_file(path, position=position), changes)
    if stored.count > 1:
        raise FuselabError(f"{path}: holds several series, so only T, C and Z can be exchanged")
    sizes = dict(zip(axes, stored.shape, strict=True))
    displayed_shape(path, sizes["Y"], sizes["X"], colour=False)
    slices, channels, times, positions = (sizes.get(letter, 1) for letter in "ZCTP")
    check_counts(path, slices=slices, channels=channels, times=times, positions=positions)
    recording = open_volume(stored, axes, position, str(path))
    calibration = _after(changes, _stated_calibration(path))
    metadata = partial(tiff_metadata, path, calibration.pixel_size)
    stacks = [
        [[replace(f, name=f"{path}, {f.name}", metadata=metadata) for f in stack] for stack in time]
        for time in recording.stacks
    ]
    return replace(
        recording,
        stacks=stacks,
        files=(path,),
        calibration=calibration,
        instrument=stored.instrument,
    )


def renamed(recording: Recording, axes: str, name: str) -> Recording:
    """Where the stored order is unknown, the one axis that ``axes`` lacks takes the new letter."""
    sizes = {"T": recording.times, "Z": len(recording.stacks[0][0]), "C": recording.channels}
    old = "".join(letter for letter, size in sizes.items() if size > 1)
    gone = [letter for letter in old if letter not in axes]
    new = [letter for letter in axes if letter not in f"{old}YXS"]
    if not gone and new in ([], ["Z"]):
        return recording
    if len(gone) != 1 or len(new) != 1 or new == ["P"]:
        raise FuselabError(
            f"{name}: has axes {old}YX, which {axes} does not fit", "change just one of its letters"
        )
    return _permuted(recording, {gone[0]: new[0]})


def _permuted(recording: Recording, changes: dict[str, str]) -> Recording:
    """The letters that no change gives are left to the axes of length one."""
    sources = {now: was for was, now in changes.items()}
    spare = [letter for letter in sources if letter not in changes]
    sources |= {letter: spare.pop() for letter in changes if letter not in sources}
    order = ["TCZ".index(sources.get(letter, letter)) for letter in "TCZ"]
    stacks = np.array(recording.stacks, dtype=object).transpose(order).tolist()
    return replace(recording, stacks=stacks, calibration=_after(changes, recording.calibration))


def _stated_calibration(path: Path) -> Calibration:
    with suppress(FuselabError):  # its axes are often given because it cannot be opened without
        return open_file(path).calibration
    return Calibration()


def _after(changes: dict[str, str], old: Calibration) -> Calibration:
    """What the file says of the axes that keep their meaning."""
    touched = {*changes, *changes.values()}
    return replace(
        Calibration() if "C" in touched else old,
        pixel_size=None if touched & {"Y", "X"} else old.pixel_size,
        interval=None if "T" in touched else old.interval,
        z_step=None if "Z" in changes else old.z_step,
    )


class _StoredTiff:
    """A TIFF's first series as a lazy array, whatever its tags say of colour and axes."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        with naming_failures(path), opened_tiff(path) as tiff:
            self._series = series = tiff.series[0]
            self.count, self.dtype = len(tiff.series), series.dtype
            self.axes, self.shape = stored_axes(series)
            self.instrument = instrument_of(tiff)
            check_decodable(series.keyframe, path)
            self._page_shape = tuple(size for size in series.keyframe.shape if size > 1)
            self._pages = [] if series.is_truncated else list(series)

    def __getitem__(self, key: Any) -> Array:
        index = () if key is ... else key if isinstance(key, tuple) else (key,)
        outer = self.shape[: -len(self._page_shape)]
        pages = np.arange(math.prod(outer)).reshape(outer)[index[: len(outer)]]
        within = (*[slice(None)] * pages.ndim, *index[len(outer) :])
        with naming_failures(self._path):
            pixels = np.array([self._page(number) for number in pages.ravel().tolist()])
            return np.asarray(pixels.reshape(*pages.shape, *self._page_shape)[within])

    def _page(self, number: int) -> Array:
        if self._series.is_truncated:
            return read_unlisted(self._series, number)
        if self._pages[number] is None:
            raise EOFError(f"page {number} is missing")
        return read_page(self._pages[number], self._lock)
