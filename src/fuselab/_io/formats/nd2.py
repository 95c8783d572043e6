"""Nikon's ND2 files, through the nd2 package."""

import math
import threading
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import require, warn
from ..calibration import Calibration, Display
from ..frame import Contents, Recording
from .units import micrometres, pixel_size, seconds
from .volume import Position, volume_recording

SIGNATURE = rb"\xda\xce\xbe\x0a"


def open_nd2(path: Path) -> Contents:
    nd2 = require("nd2", extra="microscopy", purpose=f"{path}: reading ND2")
    with nd2.ND2File(path) as file:
        sizes, dtype, attributes = dict(file.sizes), file.dtype, file.attributes
        loops = {axis: size for axis, size in sizes.items() if axis not in "CYXS"}
        count = sizes.pop("P", 1)
        if file.is_rgb:
            sizes |= {"C": attributes.channelCount or 1, "S": file.components_per_channel}
        calibration, titles = _calibration(file), _titles(file)
    if next(iter(loops), "") == "T":  # a time-lapse is often stopped by hand
        whole = attributes.sequenceCount * loops["T"] // math.prod(loops.values())
        if 0 < whole < loops["T"]:
            warn(f"{path}: the recording stopped after {whole} of {loops['T']} time points")
            sizes["T"] = whole
    lock = threading.Lock()

    def read(index: int, time: int, channel: int, z: int) -> Array:
        place = {"T": time, "Z": z, "P": index}
        number = np.ravel_multi_index([place[a] for a in loops], [*loops.values()]) if loops else 0
        if number >= attributes.sequenceCount:  # nd2 would give a black plane
            raise EOFError("this plane was not recorded")
        # The pixels are a view of the mapped file, so they are copied before it is closed.
        with lock, file:
            planes = file.read_frame(number)
            plane = np.array(planes[channel] if sizes.get("C", 1) > 1 else planes)
            del planes
        return plane

    def at(index: int) -> Recording:
        position, title = Position(path, index, count), titles.get(index, "")
        return volume_recording(position, sizes, dtype, partial(read, index), calibration, title)

    return Contents(count, at)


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


def _titles(file: Any) -> dict[int, str]:
    stage = [loop.parameters.points for loop in file.experiment if loop.type == "XYPosLoop"]
    return {index: point.name or "" for index, point in enumerate(stage[0])} if stage else {}
