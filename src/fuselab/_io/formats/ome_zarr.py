"""OME-Zarr folders, through zarr: single images, bioformats2raw's series, and plates."""

import json
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError, require
from ..calibration import Calibration, Display
from ..frame import Contents, Recording
from .units import micrometres, pixel_size, seconds
from .volume import Position, volume_recording

RGB_MARK = "fuselab_rgb"
"""OME-Zarr has no RGB. With this attribute, each three channels are one colour picture."""

_BY_TYPE = {"time": "T", "channel": "C"}


def is_zarr(path: Path) -> bool:
    return any((path / name).is_file() for name in ("zarr.json", ".zgroup", ".zarray"))


def image_parts(path: Path) -> list[tuple[Path, Path]]:
    """For each position, the folder of its pixels and the file that describes them."""
    parts = []
    for image in (path / name for name in _image_paths(path)):
        try:
            pixels = _largest(image, _notes(image))
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            pixels = image  # opening this position names the fault
        parts.append((pixels, _notes_file(image)))
    return parts


def chunk_files(folder: Path) -> list[Path]:
    return sorted(
        file for file in folder.rglob("[!.]*") if file.name != "zarr.json" and file.is_file()
    )


def open_ome_zarr(path: Path) -> Contents:
    zarr = require("zarr", extra="microscopy", purpose=f"{path}: reading OME-Zarr")
    try:
        if not (images := _image_paths(path)):
            raise FuselabError(
                f"{path}: is Zarr with no OME description of its axes",
                "save it as OME-Zarr",
                "in Python, open it with zarr and give the array",
            )
        return Contents(
            len(images), lambda i: _open_image(zarr, images[i], Position(path, i, len(images)))
        )
    except (KeyError, TypeError, AttributeError) as error:
        raise ValueError(f"its description is incomplete: {error}") from error


def _open_image(zarr: Any, name: str, position: Position) -> Recording:
    notes = _notes(position.path / name)
    pyramid = notes["multiscales"][0]
    largest = _largest(position.path / name, notes)
    array = zarr.open_array(zarr.storage.LocalStore(largest, read_only=True), mode="r")
    stated = [{"name": a} if isinstance(a, str) else a for a in pyramid.get("axes", "tczyx")]
    axes = [_BY_TYPE.get(axis.get("type", ""), axis["name"].upper()) for axis in stated]
    if len(set(axes)) != array.ndim or [a for a in axes if a in ("Y", "X")] != ["Y", "X"]:
        raise FuselabError(
            f"{position}: its axes {''.join(axes)} do not describe an array of shape {array.shape}",
            "save it with the axes T, C, Z, Y and X",
        )
    sizes = dict(zip(axes, array.shape, strict=True))
    if rgb := bool(notes.get(RGB_MARK)):
        sizes |= {"C": sizes["C"] // 3, "S": 3}

    def read(time: int, channel: int, z: int) -> Array:
        place = {"T": time, "Z": z, "Y": slice(None), "X": slice(None)}
        place["C"] = slice(3 * channel, 3 * channel + 3) if rgb else channel
        plane = np.asarray(array[tuple(place.get(axis, 0) for axis in axes)])
        return np.moveaxis(plane, 0, -1) if rgb else plane

    scales = _scale(pyramid, len(axes)) * _scale(pyramid["datasets"][0], len(axes))
    steps = {a: (s, axis.get("unit")) for a, s, axis in zip(axes, scales, stated, strict=True)}
    x, y, z = (micrometres(*steps.get(axis, (None,))) for axis in "XYZ")
    channels = [] if rgb else notes.get("omero", {}).get("channels", [])
    names = tuple(str(channel.get("label") or "") for channel in channels)
    calibration = Calibration(
        pixel_size(x, y),
        seconds(*steps.get("T", (None,))),
        names if all(names) else (),
        z,
        tuple(map(_display, channels)),
    )
    return volume_recording(position, sizes, array.dtype, read, calibration, name)


def _largest(image: Path, notes: Any) -> Path:
    return Path(image, notes["multiscales"][0]["datasets"][0]["path"])


def _notes_file(group: Path) -> Path:
    return group / ("zarr.json" if (group / "zarr.json").is_file() else ".zattrs")


def _notes(group: Path) -> Any:
    """Read as plain JSON, since every position of a plate needs those of all its wells."""
    file = _notes_file(group)
    notes = json.loads(file.read_bytes()) if file.is_file() else {}
    if file.name == "zarr.json":  # version 0.5
        attributes = notes.get("attributes", {})
        return attributes.get("ome", attributes)
    return notes


def _image_paths(root: Path) -> list[str]:
    notes = _notes(root)
    if "multiscales" in notes:
        return [""]
    if "plate" in notes:
        wells = [well["path"] for well in notes["plate"]["wells"]]
        return [f"{well}/{field}" for well in wells for field in _fields(_notes(root / well))]
    if "bioformats2raw.layout" in notes:
        return list(takewhile(lambda name: (root / name).is_dir(), map(str, count())))
    return _fields(notes) if "well" in notes else []


def _fields(notes: Any) -> list[str]:
    return [field["path"] for field in notes["well"]["images"]]


def _scale(holder: Any, axes: int) -> Array:
    steps = holder.get("coordinateTransformations", [])
    return np.array(next((s["scale"] for s in steps if s["type"] == "scale"), [1] * axes), float)


def _display(channel: Any) -> Display:
    window = channel.get("window", {})
    limits = [float(window[end]) for end in ("start", "end") if window.get(end) is not None]
    return Display.of(list(bytes.fromhex(channel.get("color", "").lstrip("#"))) or None, limits)
