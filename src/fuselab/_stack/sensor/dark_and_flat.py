"""Correcting frames by a dark frame and a flat field, which the user took."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from ..._core.arrays import Array, cast, size_text
from ..._core.errors import FuselabError
from ..._core.work import ordered_map
from ..._filters.planes import in_bands
from ..._io.frame import Frame, Recording
from ..._io.inputs import open_inputs
from ..orientation import turned
from .hot_pixels import spikes
from .marks import mend

_LEAST_LIGHT = 0.05  # of the flat field's mean; what gets less is not brightened
_MOST_UNLIT = 0.5


def corrected(
    recording: Recording, dark: str | None, flat: str | None, *, own_colours: bool = False
) -> Recording:
    """Frames that load as ``(frame - dark) / flat``, with the flat less the dark, over its mean."""
    if dark is None and flat is None:
        return recording
    darks = None if dark is None else _open(Path(dark), "dark frame", recording, own_colours)
    flats = None if flat is None else _open(Path(flat), "flat field", recording, own_colours)
    corrections = [
        _Correction(_of_channel(darks, channel), _of_channel(flats, channel), first)
        for channel, (first, *_) in enumerate(recording.stacks[0])
    ]
    stacks = [
        [list(map(each.applied_to, frames)) for each, frames in zip(corrections, time, strict=True)]
        for time in recording.stacks
    ]
    used = [file for opened in (darks, flats) if opened for file in opened.files]
    return replace(
        recording, stacks=stacks, files=(*recording.files, *used) if recording.files else ()
    )


def _open(path: Path, kind: str, recording: Recording, own_colours: bool) -> Recording:
    opened = open_inputs(path, own_colours=own_colours)
    if shared := set(map(Path.resolve, opened.files)) & set(map(Path.resolve, recording.files)):
        raise FuselabError(
            f"{min(shared)}: is both a {kind} and a frame of the stack", "keep it in another folder"
        )
    if opened.channels not in (1, recording.channels):
        raise FuselabError(
            f"{path}: has {opened.channels} channels, but the stack has {recording.channels}",
            f"give a {kind} with one channel, or with one for each",
        )
    first = recording.first
    for frame in (frame for time in opened.stacks for frames in time for frame in frames):
        if turned(frame, first.orientation).shape[:2] != first.shape[:2]:
            problem = f"is {size_text(frame.shape)}, but {first.name} is {size_text(first.shape)}"
        elif len(frame.shape) > len(first.shape):
            problem = f"is in colour, but {first.name} is gray"
        elif frame.dtype != first.dtype and frame.dtype.kind != "f":
            problem = f"holds {frame.dtype}, but {first.name} holds {first.dtype}"
        else:
            continue
        raise FuselabError(f"{frame.name}: {problem}", f"take and save the {kind} as the frames")
    return opened


def _of_channel(opened: Recording | None, channel: int) -> list[Frame]:
    return [f for time in opened.stacks for f in time[channel % opened.channels]] if opened else []


class _Correction:
    """One channel's. Its pictures are read and averaged when the first frame is."""

    def __init__(self, darks: Sequence[Frame], flats: Sequence[Frame], like: Frame) -> None:
        self._darks, self._flats, self._like = darks, flats, like

    def applied_to(self, frame: Frame) -> Frame:
        # The faults lie on the sensor, whichever way up the camera thought that it was.
        as_first = turned(frame, self._like.orientation)
        load = turned(replace(as_first, load=lambda: self._apply(as_first)), frame.orientation).load
        return replace(frame, load=load, reduced=lambda _: None)

    def _apply(self, frame: Frame) -> Array:
        pixels = frame.load()
        if pixels.shape[:2] != self._like.shape[:2]:  # the source names that fault
            return pixels
        dark, gain, hot = self._maps
        source = np.atleast_3d(pixels)
        out = np.empty(source.shape, pixels.dtype)

        def correct(rows: slice) -> None:
            band = source[rows].astype(np.result_type(pixels.dtype, np.float32))
            band = band if dark is None else band - dark[rows]
            out[rows] = cast(band if gain is None else band * gain[rows], pixels.dtype)

        in_bands(correct, pixels.shape[:2])
        # Subtracting leaves a hole where a hot pixel was clipped, or has passed a tone curve.
        is_photo = pixels.ndim == 3 or pixels.dtype == np.uint8
        if len(hot):
            clipped = source[hot[:, 1], hot[:, 0], 0] == pixels.max()
            mend(out, hot if is_photo else hot[clipped])
        return out.reshape(pixels.shape)

    @cached_property
    def _maps(self) -> tuple[Array | None, Array | None, Array]:
        """What to subtract, what to multiply by, and the ``(x, y)`` of the hot pixels."""
        dark, hot = self._mean(self._darks) if self._darks else None, []
        if dark is not None and self._like.dtype.kind == "u":
            hot = sorted(spikes(dark, np.iinfo(self._like.dtype).max))
        return dark, self._gain(dark) if self._flats else None, np.array(hot, int).reshape(-1, 2)

    def _gain(self, dark: Array | None) -> Array:
        light = self._mean(self._flats) - (0 if dark is None else dark)
        usual = light.mean(axis=(0, 1), dtype=float).astype(np.float32)
        lit = light > _LEAST_LIGHT * usual
        if usual.min() <= 0 or lit.mean() < _MOST_UNLIT:
            raise FuselabError(
                f"{self._flats[0].name}: is too dark to be a flat field",
                "give a picture of an evenly lit blank",
            )
        return np.asarray(np.divide(usual, light, out=np.ones_like(light), where=lit))

    def _mean(self, frames: Sequence[Frame]) -> Array:
        upright = [turned(frame, self._like.orientation) for frame in frames]
        total = np.zeros((*self._like.shape[:2], max((f.shape[2:] or (1,))[0] for f in frames)))
        for pixels in ordered_map(lambda frame: frame.load(), upright, ahead=1):
            total += np.atleast_3d(pixels)
        if not np.isfinite(total).all():
            raise FuselabError(f"{frames[0].name}: has NaN, so it cannot correct the frames")
        return np.divide(total, len(frames), dtype=np.float32)
