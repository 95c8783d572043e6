"""OME-Zarr folders: single images, bioformats2raw's series, and plates.

ngff-zarr interprets an image's axes, whose description differs between the format's versions, and
zarr reads the pixels.
"""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, takewhile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError, require
from ..calibration import Calibration, Display
from ..frame import Contents, Recording, check_counts
from .units import coordinate, micrometres, pixel_size, seconds
from .volume import Position, check_chunk, check_limit, check_sizes, volume_recording

RGB_MARK = "fuselab_rgb"
"""OME-Zarr has no RGB. With this attribute, each three channels are one colour picture."""

_BY_TYPE = {"time": "T", "channel": "C"}
_MOST_JSON_BYTES, _MOST_CHUNKS_IN_A_PLANE, _MOST_CHUNKS_IN_A_SHARD = 50_000_000, 50_000, 1_000_000
# Chunks of only the fill value need no file, so a few bytes can describe hours of blank pixels.
_MOST_BLANK_CHUNKS, _MOST_BLANK_FOR_EACH_STORED = 1000, 100


class _Axis(NamedTuple):
    letter: str
    step: float = 0.0
    start: float = 0.0
    unit: str | None = None


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def is_fuselabs(store: Path) -> bool:
    """Whether it has the mark of the stores that fuselab writes."""
    try:
        return "version" in _notes(store)["fuselab"]
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return False


def image_parts(path: Path) -> list[tuple[Path, Path]]:
    """For each position, the folder of its pixels and the file that describes them."""
    parts = []
    for image in (path / name for name in _image_paths(path)):
        try:
            pixels = _largest(image, _notes(image))
        except (FuselabError, OSError, ValueError, LookupError, TypeError, AttributeError):
            pixels = image  # opening this position names the fault
        parts.append((pixels, _notes_file(image)))
    return parts


def chunk_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if _is_chunk(file) and file.is_file())


def _is_chunk(file: Path) -> bool:
    return file.name != "zarr.json" and not file.name.startswith(".")


def open_ome_zarr(path: Path) -> Contents:
    zarr = require("zarr", extra="microscopy", purpose=f"{path}: reading OME-Zarr")
    from .zarr_store import ListedStore, lost_chunks

    with _incomplete_as_damage():
        images = _image_paths(path)
    if not images:
        raise FuselabError(
            f"{path}: is Zarr with no OME description of its axes",
            "save it as OME-Zarr",
            "in Python, open it with zarr and give the array",
        )
    file_counts: dict[int, int] = {}

    def at(index: int) -> Recording:
        position, image = Position(path, index, len(images)), path / images[index]
        with _incomplete_as_damage():
            notes = _notes(image)
            largest = _largest(image, notes)
            for name in "zarr.json", ".zarray", ".zattrs":
                _check_json(largest / name)
            store = ListedStore(largest, path)
            if len(store.keys) < file_counts.setdefault(index, len(store.keys)):
                raise lost_chunks(path)
            array = zarr.open_array(store, mode="r")
            recording = _recording(position, array, notes, images[index])
        _check_stored(position, array, sum(map(_is_chunk, map(Path, store.keys))))
        return recording

    return Contents(len(images), at)


@contextmanager
def _incomplete_as_damage() -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, AttributeError) as error:
        raise ValueError(f"its description is incomplete: {error}") from error


def _recording(position: Position, array: Any, notes: Any, title: str) -> Recording:
    # ngff-zarr takes seconds to load, so first comes what holds if Y and X are last, as is usual.
    usual = [*[""] * array.ndim, "Y", "X"][-array.ndim :]
    check_counts(position, times=max(array.shape[:-2], default=1))
    check_sizes(position.path, dict(zip(usual, array.shape, strict=True)))
    _check_chunks(position, array, usual)
    stated = _axes(notes, position)
    axes = [axis.letter for axis in stated]
    unique = len(axes) == len(set(axes)) == array.ndim
    if not unique or [a for a in axes if a in ("Y", "X")] != ["Y", "X"]:
        raise FuselabError(
            f"{position}: its axes {''.join(axes)} do not describe an array of shape {array.shape}",
            "save it with the axes T, C, Z, Y and X",
        )
    sizes = dict(zip(axes, array.shape, strict=True))
    if rgb := bool(notes.get(RGB_MARK)):
        sizes |= {"C": sizes["C"] // 3, "S": 3}
    check_sizes(position.path, sizes)
    _check_chunks(position, array, axes)

    def read(time: int, channel: int, z: int) -> Array:
        place = {"T": time, "Z": z, "Y": slice(None), "X": slice(None)}
        place["C"] = slice(3 * channel, 3 * channel + 3) if rgb else channel
        plane = np.asarray(array[tuple(place.get(axis, 0) for axis in axes)])
        return np.moveaxis(plane, 0, -1) if rgb else plane

    # ngff-zarr would drop a channel that has no display range, and its name with it.
    channels = [] if rgb else notes.get("omero", {}).get("channels", [])
    calibration = _calibration(stated, channels)
    return volume_recording(position, sizes, array.dtype, read, calibration, title, "OME")


def _check_chunks(position: Position, array: Any, axes: list[str]) -> None:
    if min(array.chunks) < 1:
        raise ValueError("its chunks have no size")
    check_chunk(position, math.prod(array.chunks) * array.dtype.itemsize)
    sides = zip(axes, array.shape, array.chunks, strict=True)
    in_a_plane = math.prod(-(-size // chunk) for axis, size, chunk in sides if axis in ("Y", "X"))
    check_limit(position, in_a_plane, _MOST_CHUNKS_IN_A_PLANE, "chunks a plane")
    in_a_shard = math.prod(array.shards or array.chunks) // math.prod(array.chunks)
    check_limit(position, in_a_shard, _MOST_CHUNKS_IN_A_SHARD, "chunks a shard")


def _check_stored(position: Position, array: Any, stored: int) -> None:
    sides = zip(array.shape, array.shards or array.chunks, strict=True)
    described = math.prod(-(-size // piece) for size, piece in sides)
    if described - stored > max(_MOST_BLANK_CHUNKS, _MOST_BLANK_FOR_EACH_STORED * stored):
        raise FuselabError(
            f"{position}: holds only {stored:,} of the {described:,} chunks that it describes",
            "copy it again",
            "if it really is almost blank, open it with zarr in Python and give the array",
        )


def _axes(notes: Any, position: Position) -> list[_Axis]:
    """ngff-zarr is shown only the largest level's description, over an array of one pixel.

    Given the folder, it would list the chunks of every level, however many they claim to be.
    """
    ngff = require("ngff_zarr", extra="microscopy", purpose=f"{position}: reading OME-Zarr")
    pyramid = dict(notes["multiscales"][0])
    pyramid["datasets"] = [pyramid["datasets"][0] | {"path": "0"}]
    pyramid.pop("version", None)  # up to 0.5, the layout tells all that is needed
    further = pyramid.pop("coordinateTransformations", None) or []  # ngff-zarr drops these
    described: dict[str, Any] = {"multiscales": [pyramid]}
    if "coordinateSystems" in pyramid:
        described = {"ome": described | {"version": notes.get("version", "0.6")}}
    stand_in = {"zarr_format": 2, "shape": [1], "chunks": [1], "dtype": "|u1", "order": "C"}
    stand_in |= {"compressor": None, "filters": None, "fill_value": 0}
    files = {".zgroup": {"zarr_format": 2}, ".zattrs": described, "0/.zarray": stand_in}
    parsed = ngff.from_ome_zarr({name: json.dumps(file).encode() for name, file in files.items()})
    image, system = parsed.images[0], parsed.metadata.intrinsic_coordinate_system
    steps = np.array([image.scale[axis.name] for axis in system.axes], float)
    starts = np.array([image.translation[axis.name] for axis in system.axes], float)
    # From 0.6 on, they lead to other coordinate systems, which leave the image's own as it is.
    for change in [] if "ome" in described else further:
        scale, shift = np.array(change.get("scale", 1), float), change.get("translation", 0)
        with np.errstate(all="ignore"):
            steps, starts = steps * scale, starts * scale + shift
    return [
        _Axis(_BY_TYPE.get(axis.type, axis.name.upper()), step, start, axis.unit)
        for axis, step, start in zip(system.axes, steps.tolist(), starts.tolist(), strict=True)
    ]


def _calibration(axes: list[_Axis], channels: list[Any]) -> Calibration:
    by_letter = {axis.letter: axis for axis in axes}
    t, z, y, x = (by_letter.get(letter, _Axis(letter)) for letter in "TZYX")
    left, top = coordinate(x.start, x.unit), coordinate(y.start, y.unit)
    names = tuple(str(channel.get("label") or "") for channel in channels)
    return Calibration(
        pixel_size(micrometres(x.step, x.unit), micrometres(y.step, y.unit)),
        seconds(t.step, t.unit),
        names if all(names) else (),
        micrometres(z.step, z.unit),
        tuple(map(_display, channels)),
        None if left is None or top is None else (left, top),
    )


def _largest(image: Path, notes: Any) -> Path:
    return Path(image, notes["multiscales"][0]["datasets"][0]["path"])


def _notes_file(group: Path) -> Path:
    return group / ("zarr.json" if (group / "zarr.json").is_file() else ".zattrs")


def _check_json(file: Path) -> None:
    if file.is_file():
        check_limit(file, file.stat().st_size, _MOST_JSON_BYTES, "bytes of JSON")


def _notes(group: Path) -> Any:
    """Read as plain JSON, since every position of a plate needs those of all its wells."""
    file = _notes_file(group)
    _check_json(file)
    notes = json.loads(file.read_bytes()) if file.is_file() else {}
    if file.name == "zarr.json":  # from version 0.5 on
        attributes = notes.get("attributes", {})
        return attributes.get("ome", attributes)
    return notes


def _image_paths(root: Path) -> list[str]:
    notes = _notes(root)
    if "multiscales" in notes:
        return [""]
    if "plate" in notes:
        wells, fields = notes["plate"]["wells"], []
        check_counts(root, positions=len(wells))
        for well in (entry["path"] for entry in wells):
            fields += [f"{well}/{field}" for field in _fields(root / well, _notes(root / well))]
            check_counts(root, positions=len(fields) or 1)
        return fields
    if "bioformats2raw.layout" in notes:
        return _series(root)
    return _fields(root, notes) if "well" in notes else []


def _series(root: Path) -> list[str]:
    """Those that the OME group lists, in its order. Only without a list are they numbered."""
    if listed := _notes(root / "OME").get("series"):
        check_counts(root, positions=len(listed))
        return [str(name) for name in listed]
    return list(takewhile(lambda name: (root / name).is_dir(), map(str, count())))


def _fields(well: Path, notes: Any) -> list[str]:
    check_counts(well, positions=len(notes["well"]["images"]) or 1)
    return [field["path"] for field in notes["well"]["images"]]


def _display(channel: Any) -> Display:
    window = channel.get("window", {})
    limits = [float(window[end]) for end in ("start", "end") if window.get(end) is not None]
    return Display.of(list(bytes.fromhex(channel.get("color", "").lstrip("#"))) or None, limits)
