"""Zeiss's CZI files. Each scene, and each tile of one, is a position."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError
from ..calibration import Calibration, Display
from ..frame import Contents, Recording, check_counts
from .czi_blocks import Block, read_directory
from .units import micrometres, pixel_size, seconds
from .volume import Position, check_chunk, check_limit, check_sizes, volume_recording

SIGNATURE = b"ZISRAWFILE"
_MOST_JOINED_PIXELS, _MOST_PIECES = 250_000_000, 1_000_000

_Planes = dict[tuple[int, ...], list[Block]]
"""For each T, C and Z, the blocks that hold a piece of that plane."""


class _Box(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)

    @property
    def area(self) -> int:
        return self.shape[0] * self.shape[1]

    def within(self, outer: "_Box") -> tuple[slice, slice]:
        rows = slice(self.top - outer.top, self.bottom - outer.top)
        return rows, slice(self.left - outer.left, self.right - outer.left)


def open_czi(path: Path) -> Contents:
    blocks, document = read_directory(path)
    scenes: dict[int, list[Block]] = defaultdict(list)
    for block in blocks:
        scenes[block.scene].append(block)
    tiles: dict[tuple[int, int], list[Block]] = defaultdict(list)
    for scene, members in scenes.items():
        joined = _is_one_picture(members)
        for block in members:
            tiles[scene, 0 if joined else block.tile].append(block)
    keys, tile_counts = sorted(tiles), Counter(scene for scene, _ in tiles)
    root = ElementTree.fromstring(document)
    named = root.iterfind("Metadata/Information/Image/Dimensions/S/Scenes/Scene[@Name]")
    names = {scene.get("Index"): scene.get("Name", "") for scene in named}
    calibration = cache(partial(_calibration, root))

    def at(index: int) -> Recording:
        scene, tile = keys[index]
        title = names.get(str(scene), f"scene {scene}")
        title += f", tile {tile}" if tile_counts[scene] > 1 else ""
        position, members = Position(path, index, len(keys)), tiles[scene, tile]
        return _recording(position, members, calibration(members[0].dtype), title)

    return Contents(len(keys), at, max(tile_counts.values(), default=1))


def _is_one_picture(blocks: list[Block]) -> bool:
    """Zeiss's writers cut a large plane into pieces, which they number like a mosaic's tiles.

    Such pieces meet exactly, whereas tiles that were taken one by one overlap or leave gaps.
    """
    planes: dict[tuple[int, ...], list[_Box]] = defaultdict(list)
    for block in blocks:
        planes[tuple(at for a, at in block.starts.items() if a not in "YX")].append(_box(block))
    pieces = max(planes.values(), key=len)
    return len(pieces) > 1 and _fill_a_box(pieces) and _around(pieces).area <= _MOST_JOINED_PIXELS


def _recording(
    position: Position, blocks: list[Block], calibration: Calibration, title: str
) -> Recording:
    first = blocks[0]
    others = {
        axis: max(len({block.starts.get(axis) for block in blocks}), size)
        for axis, size in first.sizes.items()
        if axis not in set("TCZYXS")
    }
    _check_blocks(blocks, position)
    # With a further axis the position is refused, and planes would seem to lie on each other.
    planes = _planes([first] if max(others.values(), default=1) > 1 else blocks, position)
    times, channels, depths = (sorted({place[axis] for place in planes}) for axis in range(3))
    slices = range(depths[0], depths[-1] + 1)  # a gap is a slice that was lost
    seen = _seen_by_each_stack(planes, position)
    canvas = _around(seen.values())
    shape = (*canvas.shape, first.sizes["S"])
    counts = (len(times), len(channels), len(slices))
    sizes = others | dict(zip("TCZYXS", (*counts, *shape), strict=True))
    if (size := calibration.pixel_size) and position.count > 1:
        calibration = replace(calibration, origin=(canvas.left * size[0], canvas.top * size[1]))
    slice_counts = Counter(place[:2] for place in planes)

    def read(time: int, channel: int, z: int) -> Array:
        place = times[time], channels[channel], slices[z]
        taken_once = len(channels) > 1 and slice_counts[place[:2]] == 1
        if place not in planes and not taken_once:
            raise EOFError("this plane was not recorded")
        plane = np.zeros(shape, first.dtype)
        for block in planes.get(place, ()):
            if (part := _shared([_box(block), seen[place[:2]]])).area:
                plane[part.within(canvas)] = _piece(block, place)[part.within(_box(block))]
        return plane

    return volume_recording(position, sizes, first.dtype, read, calibration, title, "CZI")


def _check_blocks(blocks: list[Block], position: Position) -> None:
    for block in blocks:
        check_sizes(position.path, block.sizes)
        check_chunk(position, block.nbytes)
    if sum(b.nbytes for b in blocks if not b.compressed) > position.path.stat().st_size:
        raise EOFError("it states more pixels than it holds")
    if len({(block.dtype, block.sizes["S"]) for block in blocks}) > 1:
        raise _unlike_planes(position)


def _planes(blocks: list[Block], position: Position) -> _Planes:
    spans = [[range(*_span(block, axis)) for axis in "TCZ"] for block in blocks]
    pieces = sum(len(times) * len(channels) * len(slices) for times, channels, slices in spans)
    check_limit(position, pieces, _MOST_PIECES, "planes and pieces of planes a position")
    planes: _Planes = defaultdict(list)
    for block, span in zip(blocks, spans, strict=True):
        for place in product(*span):
            planes[place].append(block)
        check_counts(position, times=len(planes))
    return dict(planes)


def _seen_by_each_stack(planes: _Planes, position: Position) -> dict[tuple[int, ...], _Box]:
    """For each T and C, the area that all its slices cover, so that no padding is fused."""
    stacks: dict[tuple[int, ...], set[_Box]] = defaultdict(set)
    for place, blocks in planes.items():
        pieces = list(map(_box, blocks))
        if not _fill_a_box(pieces):
            raise FuselabError(
                f"{position}: the pieces of a plane overlap or leave a gap",
                "if it is a mosaic, stitch it in ZEN",
                "otherwise copy it again",
            )
        stacks[place[:2]].add(_around(pieces))
    boxes = set().union(*stacks.values())
    if len({box.shape for box in boxes}) > 1:
        raise _unlike_planes(position)
    if not _shared(boxes).area:
        raise FuselabError(
            f"{position}: its planes lie so far apart that they share no area",
            "export each channel and time point as OME-TIFF",
        )
    return {stack: _shared(slices) for stack, slices in stacks.items()}


def _unlike_planes(position: Position) -> FuselabError:
    return FuselabError(
        f"{position}: its planes differ in size or type", "export each channel as OME-TIFF"
    )


def _piece(block: Block, place: tuple[int, ...]) -> Array:
    inner = {axis: at - _span(block, axis)[0] for axis, at in zip("TCZ", place, strict=True)}
    samples = block.decode().reshape([*block.sizes.values()])
    samples = samples[tuple(slice(None) if a in "YXS" else inner.get(a, 0) for a in block.sizes)]
    return (
        samples if [a for a in block.sizes if a in "YX"] == ["Y", "X"] else samples.swapaxes(0, 1)
    )


def _span(block: Block, axis: str) -> tuple[int, int]:
    start = block.starts.get(axis, 0)
    return start, start + block.sizes.get(axis, 1)


def _box(block: Block) -> _Box:
    (top, bottom), (left, right) = _span(block, "Y"), _span(block, "X")
    return _Box(top, left, bottom, right)


def _around(boxes: Iterable[_Box]) -> _Box:
    tops, lefts, bottoms, rights = zip(*boxes, strict=True)
    return _Box(min(tops), min(lefts), max(bottoms), max(rights))


def _shared(boxes: Iterable[_Box]) -> _Box:
    tops, lefts, bottoms, rights = zip(*boxes, strict=True)
    return _Box(max(tops), max(lefts), min(bottoms), min(rights))


def _fill_a_box(pieces: list[_Box]) -> bool:
    """With no gap or overlap, the areas add up, and all corners but the outer four pair off."""
    whole = _around(pieces)
    unpaired: set[tuple[int, int]] = set()
    for box in (*pieces, whole):
        unpaired ^= set(product((box.top, box.bottom), (box.left, box.right)))
    return not unpaired and sum(piece.area for piece in pieces) == whole.area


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
