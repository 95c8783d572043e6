"""Leica's LIF files, through liffile. Each series, and each tile of one, is a position."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import require
from ..calibration import Calibration, Display
from ..frame import Contents, NoStackError, Recording, check_counts
from .units import micrometres, pixel_size, seconds, stage_place
from .volume import (
    PlaneReader,
    Position,
    check_description,
    check_limit,
    check_sizes,
    volume_recording,
)

SIGNATURE = rb"\x70\0\0\0....\x2a"
_MOST_STEPS = 10_000_000
_COLOURS = {
    **{"Red": (255, 0, 0), "Green": (0, 255, 0), "Blue": (0, 0, 255), "Gray": (255, 255, 255)},
    **{"Cyan": (0, 255, 255), "Magenta": (255, 0, 255), "Yellow": (255, 255, 0)},
}


def open_lif(path: Path) -> Contents:
    liffile = require("liffile", extra="microscopy", purpose=f"{path}: reading LIF")
    with path.open("rb") as file:  # the header counts characters of two bytes
        check_description(path, 2 * int.from_bytes(file.read(13)[9:], "little"))
    reader = PlaneReader(liffile.LifFile(path))
    images = list(reader.file.images)
    tiles = [1 if image.is_flim else image.sizes.get("M", 1) for image in images]
    check_counts(path, positions=min(tiles, default=1))
    check_counts(path, positions=sum(tiles) or 1)
    places = [(series, tile) for series, count in enumerate(tiles) for tile in range(count)]
    calibration = cache(lambda series: _calibration(images[series]))
    origins = cache(lambda series: _tile_places(images[series]))

    def at(index: int) -> Recording:
        position, (series, tile) = Position(path, index, len(places)), places[index]
        _check_image(images[series], position)
        origin = origins(series)[tile] if tile < len(origins(series)) else None
        placed = replace(calibration(series), origin=origin)
        return _recording(reader, images[series], tile, position, placed)

    return Contents(len(places), at, max(tiles, default=1))


def _check_image(image: Any, position: Position) -> None:
    if image.is_flim:
        raise NoStackError(f"{position}: holds lifetime data, not images").among(position.count)
    check_sizes(position.path, image.sizes)
    check_limit(position, max(image.shape, default=1), _MOST_STEPS, "steps along an axis")
    try:
        block = image.memory_block
    except LookupError as error:
        raise EOFError(f"the pixels of {image.name} are missing") from error
    held = min(block.size, position.path.stat().st_size - block.offset)
    if image.nbytes > held:
        raise EOFError(f"{image.name} has {held} of {image.nbytes} bytes")


def _recording(
    reader: PlaneReader, image: Any, tile: int, position: Position, calibration: Calibration
) -> Recording:
    sizes = dict(image.sizes)
    title = f"{image.path}, tile {tile}" if sizes.pop("M", 1) > 1 else image.path
    # A scan along X and Z scatters each plane through the file, and some cameras pad their rows.
    in_one_piece = (
        image.frames.frame_dims[:2] == ("Y", "X") and image.nbytes == image.memory_block.size
    )

    def read(time: int, channel: int, z: int) -> Array:
        place = {"T": time, "C": channel, "Z": z, "M": tile}
        kept = [axis for axis in image.dims if axis not in place]
        with reader.lock:
            if in_one_piece:
                return np.asarray(
                    image.frame(**{a: i for a, i in place.items() if a in image.dims})
                )
            mapped = image.asarray(mode="c", out="memmap")  # liffile swaps BGR in place
        plane = mapped[tuple(place.get(axis, slice(None)) for axis in image.dims)]
        return np.array(plane.transpose([kept.index(axis) for axis in "YXS" if axis in kept]))

    return volume_recording(position, sizes, image.dtype, read, calibration, title, "LIF")


def _tile_places(image: Any) -> list[tuple[float, float] | None]:
    tiles = image.xml_element.iterfind("Data/Image/Attachment[@Name='TileScanInfo']/Tile")
    return [stage_place(tile.get("PosX"), tile.get("PosY"), "m") for tile in tiles]


def _calibration(image: Any) -> Calibration:
    places = {axis: image.coords.get(axis, ()) for axis in "TZYX"}
    steps = {axis: abs(at[1] - at[0]) for axis, at in places.items() if len(at) > 1}
    x, y, z = (micrometres(steps.get(axis), "m") for axis in "XYZ")
    described = image.xml_element.findall("Data/Image/ImageDescription/Channels/*")
    described.sort(key=lambda channel: int(channel.get("BytesInc")))
    scalings = image.xml_element.findall("Data/Image/Attachment/ChannelScalingInfo")
    displays = []
    for number, channel in enumerate(described):
        top = 2 ** min(int(channel.get("Resolution")), 64) - 1
        scaled = image.dtype.kind == "u" and len(scalings) == len(described)
        ends = (("BlackValue", 0), ("WhiteValue", 1)) if scaled else ()
        limits = [top * float(scalings[number].get(*end)) for end in ends]
        displays.append(Display.of(_COLOURS.get(channel.get("LUTName")), limits))
    return Calibration(pixel_size(x, y), seconds(steps.get("T")), (), z, tuple(displays))
