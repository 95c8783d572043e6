"""Zeiss's CZI files, through czifile. Each scene, and each tile of one, is a position."""

import warnings
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError, require
from ..calibration import Calibration, Display
from ..frame import Contents, Recording
from .units import micrometres, pixel_size, seconds
from .volume import PlaneReader, Position, volume_recording

SIGNATURE = b"ZISRAWFILE"
_KNOWN_TO_CZIFILE, _ZSTD, _ZSTD_WITH_HEADER = (0, 1, 4), 5, 6
_MOST_PLANES_IN_A_BLOCK = 100_000

_Planes = dict[tuple[int, ...], tuple[Any, tuple[int, ...]]]
"""For each T, C and Z: the block that holds the plane, and its place in that block."""


def open_czi(path: Path) -> Contents:
    czifile = require("czifile", extra="microscopy", purpose=f"{path}: reading CZI")
    # czifile only warns if the directory is lost, and then takes whichever blocks it can find.
    with warnings.catch_warnings(record=True, action="always") as remarks:
        reader = PlaneReader(czifile.CziFile(str(path)))
        directory, document = reader.file.subblock_directory, reader.file.metadata()
    if faults := [remark for remark in remarks if "czifile" in remark.filename]:
        raise ValueError(faults[0].message)
    tiles: dict[tuple[int, int], list[Any]] = {}
    for block in directory:
        if block.stored_shape == block.shape:  # the others are a pyramid's smaller copies
            tiles.setdefault((_start(block, "S"), block.mosaic_index or 0), []).append(block)
    keys, tile_counts = sorted(tiles), Counter(scene for scene, _ in tiles)
    root = ElementTree.fromstring(document)

    def at(index: int) -> Recording:
        scene, tile = keys[index]
        named = root.find(f"Metadata/Information/Image/Dimensions/S/Scenes/Scene[@Index='{scene}']")
        title = f"scene {scene}" if named is None else named.get("Name", f"scene {scene}")
        title += f", tile {tile}" if tile_counts[scene] > 1 else ""
        return _recording(reader, tiles[scene, tile], Position(path, index, len(keys)), root, title)

    return Contents(len(keys), at, max(tile_counts.values(), default=1))


def _recording(
    reader: PlaneReader, blocks: list[Any], position: Position, root: Any, title: str
) -> Recording:
    sizes = _sizes(blocks, position)
    others = any(size > 1 for axis, size in sizes.items() if axis not in "TCZYXS")
    planes = {} if others else _planes(blocks, position)
    steps = [sorted({place[axis] for place in planes}) for axis in range(3)]
    sizes |= {axis: len(values) for axis, values in zip("TCZ", steps, strict=True)}
    slice_counts = Counter(place[:2] for place in planes)
    lone = {place[:2] for place in planes if sizes["C"] > 1 and slice_counts[place[:2]] == 1}

    def read(*indices: int) -> Array:
        place = tuple(values[i] for values, i in zip(steps, indices, strict=True))
        if place not in planes:
            if place[:2] in lone:  # a channel that was taken once for each stack
                return np.zeros([sizes[axis] for axis in "YXS"], np.dtype(blocks[0].dtype).base)
            raise EOFError("this plane was not recorded")
        block, within = planes[place]
        inner = dict(zip("TCZ", within, strict=True))
        with reader.lock:
            samples = _decode(block)
        samples = samples[tuple(slice(None) if a in "YX0" else inner.get(a, 0) for a in block.axes)]
        return samples.swapaxes(0, 1) if block.axes.index("X") < block.axes.index("Y") else samples

    dtype = np.dtype(blocks[0].dtype).base
    return volume_recording(position, sizes, dtype, read, _calibration(root, dtype), title)


def _start(block: Any, axis: str) -> int:
    return int(block.start[block.axes.index(axis)]) if axis in block.axes else 0


def _size(block: Any, axis: str) -> int:
    return int(block.shape[block.axes.index(axis)]) if axis in block.axes else 1


def _sizes(blocks: list[Any], position: Position) -> dict[str, int]:
    """Of all axes but T, C and Z. CZI calls the scene S, and czifile the RGB axis 0."""
    forms = {(block.dtype, _size(block, "Y"), _size(block, "X")) for block in blocks}
    if len(forms) > 1:
        raise FuselabError(
            f"{position}: its planes differ in size or type", "export each channel as OME-TIFF"
        )
    first = blocks[0]
    others = [axis for axis in first.axes if axis not in "STCZYX0"]
    sizes = {a: max(len({_start(b, a) for b in blocks}), _size(first, a)) for a in others}
    return sizes | {"Y": _size(first, "Y"), "X": _size(first, "X"), "S": _size(first, "0")}


def _planes(blocks: list[Any], position: Position) -> _Planes:
    planes: _Planes = {}
    for block in blocks:
        starts, sizes = ([measure(block, axis) for axis in "TCZ"] for measure in (_start, _size))
        if min(sizes) < 1 or sizes[0] * sizes[1] * sizes[2] > _MOST_PLANES_IN_A_BLOCK:
            raise ValueError(f"a block claims the size {block.shape}")
        for within in product(*map(range, sizes)):
            place = tuple(start + step for start, step in zip(starts, within, strict=True))
            if place in planes:
                raise FuselabError(
                    f"{position}: is a mosaic with unnumbered tiles, which fuselab does not stitch",
                    "stitch it in ZEN",
                )
            planes[place] = block, within
    return planes


def _decode(block: Any) -> Array:
    """czifile's releases for Python 3.11 lack Zstandard, with which ZEN now saves by default."""
    import imagecodecs

    segment = block.data_segment()
    if block.compression in _KNOWN_TO_CZIFILE:
        return np.asarray(segment.data())
    if block.compression not in (_ZSTD, _ZSTD_WITH_HEADER):
        raise NotImplementedError(f"compression {block.compression}")
    data = segment.data(raw=True)
    header = data[: data[0]] if block.compression == _ZSTD_WITH_HEADER else b""
    octets = np.frombuffer(imagecodecs.zstd_decode(data[len(header) :]), np.uint8)
    if len(header) == 3 and header[2] & 1:  # all the low bytes, then all the high ones
        octets = octets.reshape(2, -1).T.ravel()
    samples: Array = octets.view(np.dtype(block.dtype).base).reshape(block.shape)
    return samples[..., 2::-1] if samples.shape[-1] > 2 else samples  # from BGR


def _calibration(root: ElementTree.Element, dtype: np.dtype[Any]) -> Calibration:
    x, y, z = (
        micrometres(root.findtext(f"Metadata/Scaling/Items/Distance[@Id='{axis}']/Value"), "m")
        for axis in "XYZ"
    )
    dimensions = "Metadata/Information/Image/Dimensions"
    names = tuple(c.get("Name", "") for c in root.iterfind(f"{dimensions}/Channels/Channel"))
    displays = []
    for channel in root.iterfind("Metadata/DisplaySetting/Channels/Channel"):
        colour = channel.findtext("Color", "").strip()[1:][-6:]  # #RRGGBB or #AARRGGBB
        ends = (channel.findtext("Low") or 0, channel.findtext("High") or 1)
        limits = [float(end) * np.iinfo(dtype).max for end in ends] if dtype.kind == "u" else []
        displays.append(Display.of(list(bytes.fromhex(colour)) or None, limits))
    interval = seconds(root.findtext(f"{dimensions}/T/Positions/Interval/Increment"))
    return Calibration(pixel_size(x, y), interval, names if all(names) else (), z, tuple(displays))
