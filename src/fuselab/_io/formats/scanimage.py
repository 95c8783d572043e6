"""ScanImage's TIFF files, whose pages run through the channels, the slices and the repeats."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError
from ..frame import check_counts
from .units import micrometres


def scanimage_order(first: Any, pages: int, path: Path) -> Array:
    """The number of the page at each time point, channel and slice."""
    channels = len(_numbers(first, "channelsSave", "channelSave"))
    channels = channels or _count(first, "numberOfChannelsSave")
    steps = pages // channels
    slices = _count(first, "actualNumSlices", "numSlices", "stackNumSlices", "numberOfZSlices")
    repeats = max(_count(first, "framesPerSlice") // _count(first, "logAverageFactor"), 1)
    # A fast scan also saves the frames during which the focus flies back.
    volume = max(_count(first, "numFramesPerVolumeWithFlyback"), slices * repeats)
    if slices == 1 or (steps < volume and repeats == 1):  # focused by hand, or stopped early
        slices, repeats, volume = steps, 1, steps
    if pages % (channels * volume or 1) or not steps:
        raise FuselabError(
            f"{path}: its {pages} pages are no whole number of stacks of {slices} slices and "
            f"{channels} channel(s)",
            "save the part that is complete as ImageJ or OME-TIFF",
        )
    check_counts(path, slices=slices, channels=channels, times=steps // volume * repeats)
    numbers = np.arange(pages).reshape(-1, volume, channels)[:, : slices * repeats]
    by_repeat = numbers.reshape(-1, slices, repeats, channels).transpose(0, 2, 3, 1)
    return by_repeat.reshape(-1, channels, slices)


def scanimage_z_step(first: Any) -> float | None:
    steps = _numbers(first, "actualStackZStepSize", "stackZStepSize", "zStepSize")
    return micrometres(abs(steps[0])) if steps else None


def _count(first: Any, *names: str) -> int:
    return max(int(next(iter(_numbers(first, *names)), 1)), 1)


def _numbers(first: Any, *names: str) -> list[float]:
    """The first of these settings that has numbers. Versions differ in its name and its tag."""
    settings = f"{first.software}\n{first.description}"
    for name in names:
        for value in re.findall(rf"\.{name} ?=([^\r\n]*)", settings):
            if numbers := re.findall(r"-?\d+(?:\.\d*)?(?:e-?\d+)?", value):
                return [float(number) for number in numbers]
    return []
