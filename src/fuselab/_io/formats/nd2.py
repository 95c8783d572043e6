"""Nikon's ND2 files, through the nd2 package."""

import math
import os
import re
import struct
import threading
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import require, warn
from ..calibration import Calibration, Display
from ..frame import Contents, Recording, check_counts
from .units import micrometres, pixel_size, seconds, stage_place
from .volume import (
    Position,
    check_chunk,
    check_description,
    check_limit,
    check_sizes,
    volume_recording,
)

SIGNATURE = rb"\xda\xce\xbe\x0a"
_FRAME, _END_OF_MAP = b"ImageDataSeq|", b"ND2 CHUNK MAP SIGNATURE 0000001!"
_TIME_STAMP, _MOST_COMPONENTS = 8, 1000


def open_nd2(path: Path) -> Contents:
    nd2 = require("nd2", extra="microscopy", purpose=f"{path}: reading ND2")
    stored = _stored_frames(path)
    with nd2.ND2File(path) as file:
        attributes = file.attributes
        check_limit(path, attributes.componentCount, _MOST_COMPONENTS, "samples a pixel")
        sizes, dtype = dict(file.sizes), file.dtype
        loops = {axis: size for axis, size in sizes.items() if axis not in "CYXS"}
        count = sizes.pop("P", 1)
        check_counts(path, positions=count)
        if rgb := file.is_rgb:
            sizes |= {"C": attributes.channelCount or 1, "S": file.components_per_channel}
        if next(iter(loops), "") == "T":  # a time-lapse is often stopped by hand
            whole = attributes.sequenceCount * loops["T"] // math.prod(loops.values())
            if 0 < whole < loops["T"]:
                warn(f"{path}: the recording stopped after {whole} of {loops['T']} time points")
                sizes["T"] = whole
        check_sizes(path, sizes)
        calibration, points = _calibration(file), _points(file)
    if stored and sizes.get("T", 1) > 1 and not calibration.interval:
        stride = math.prod([*loops.values()][[*loops].index("T") + 1 :])
        calibration = replace(calibration, interval=_mean_period(path, stored, stride, sizes["T"]))
    samples = math.prod(sizes.get(axis, 1) for axis in "CYXS")
    length = max(samples * dtype.itemsize, attributes.heightPx * (attributes.widthBytes or 0))
    if attributes.compressionType == "lossless":
        check_chunk(path, length)
        length = 1
    lock = threading.Lock()

    def read(index: int, time: int, channel: int, z: int) -> Array:
        place = {"T": time, "Z": z, "P": index}
        number = np.ravel_multi_index([place[a] for a in loops], [*loops.values()]) if loops else 0
        # nd2 gives a black plane for one that is not listed, or that lies past the file's end.
        if number >= attributes.sequenceCount or (stored is not None and number not in stored):
            raise EOFError("this plane was not recorded")
        if stored is not None:
            with path.open("rb") as raw:
                if _chunk_length(raw, stored[int(number)]) < _TIME_STAMP + length:
                    raise EOFError("this plane is incomplete")
        # The pixels are a view of the mapped file, so they are copied before it is closed.
        with lock, file:
            planes = file.read_frame(number)
            plane = np.array(planes[channel] if sizes.get("C", 1) > 1 else planes)
            del planes
        return plane[..., 2::-1] if rgb else plane  # from BGR

    def at(index: int) -> Recording:
        position, (title, origin) = Position(path, index, count), points.get(index, ("", None))
        placed = replace(calibration, origin=origin)
        return volume_recording(position, sizes, dtype, partial(read, index), placed, title, "ND2")

    return Contents(count, at)


def _stored_frames(path: Path) -> dict[int, int] | None:
    """Where each frame's chunk lies, which nd2 does not tell. The oldest files have no such map."""
    with path.open("rb") as file:
        if not re.match(SIGNATURE, file.read(4)):
            return None
        file.seek(max(path.stat().st_size - 40, 0))
        if file.read(32) != _END_OF_MAP:
            raise EOFError("its directory is missing")
        length = _chunk_length(file, int.from_bytes(file.read(8), "little"))
        check_description(path, length)
        table, frames, start = file.read(length), {}, 0
        while (name := table[start : table.index(b"!", start) + 1]) != _END_OF_MAP:
            (place,) = struct.unpack_from("<Q", table, start + len(name))
            start += len(name) + 16
            if name.startswith(_FRAME):
                frames[int(name[len(_FRAME) : -1])] = place
            elif name.startswith((b"ImageAttributes", b"ImageMetadata", b"ImageTextInfo")):
                check_description(path, _chunk_length(file, place))
    return frames


def _chunk_length(file: BinaryIO, place: int) -> int:
    """Leaves the file at the start of the chunk's data."""
    end = file.seek(0, os.SEEK_END)
    file.seek(min(place, end))
    head = file.read(16)
    if len(head) < 16 or not re.match(SIGNATURE, head):
        raise EOFError("a chunk is missing")
    name_length, length = struct.unpack("<4xIQ", head)
    if file.seek(name_length, os.SEEK_CUR) + length > end:
        raise EOFError("a chunk is incomplete")
    return int(length)


def _mean_period(path: Path, stored: dict[int, int], stride: int, times: int) -> float | None:
    """A time-lapse that ran as fast as it could states no period, but each frame has its time."""
    stamps: list[float] = []
    with path.open("rb") as file:
        for frame in 0, stride * (times - 1):
            if frame not in stored or _chunk_length(file, stored[frame]) < _TIME_STAMP:
                return None
            stamps += struct.unpack("<d", file.read(_TIME_STAMP))
    return seconds((stamps[1] - stamps[0]) / (times - 1), "ms")


def _calibration(file: Any) -> Calibration:
    channels = getattr(file.metadata, "channels", None) or []
    stated = channels[0].volume.axesCalibrated if channels else (False,) * 3
    x, y, z = (
        micrometres(size) if known else None
        for size, known in zip(file.voxel_size(), stated, strict=True)
    )
    periods = [loop.parameters.periodMs for loop in file.experiment if loop.type == "TimeLoop"]
    return Calibration(
        pixel_size(x, y),
        seconds(periods[0], "ms") if periods else None,
        tuple(entry.channel.name for entry in channels),
        z,
        tuple(Display.of(entry.channel.color[:3]) for entry in channels),
    )


def _points(file: Any) -> dict[int, tuple[str, tuple[float, float] | None]]:
    """Each position's name, and its place on the stage."""
    stage = [loop.parameters.points for loop in file.experiment if loop.type == "XYPosLoop"]
    return {
        index: (point.name or "", stage_place(point.stagePositionUm.x, point.stagePositionUm.y))
        for index, point in enumerate(stage[0] if stage else ())
    }
