"""Writing TIFF files, with EXIF, pixel size, channels and time points."""

import json
import math
import os
import struct
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._version import __version__
from .calibration import Calibration, Display
from .exif import (
    ASCII,
    BYTE,
    DESCRIPTION,
    GPS,
    IPTC,
    LONG,
    ORIENTATION,
    PHOTO,
    RATIONAL,
    SIGNED_RATIONAL,
    SOFTWARE,
    XMP,
    Exif,
)
from .formats.tiff_page import INVERTED_GRAY
from .metadata import Metadata, metadata_for, warn_if_colours_are_lost
from .planes import Planes
from .xmp import xmp_for

_X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT = 282, 283, 296
_UNDEFINED, _DIRECTORY, _LONG8 = 7, 13, 16
_CLASSIC_BYTES = 2**32 - 2**25
# tifffile writes these links only if they are given by name.
_LINKS = {PHOTO: "ExifTag", GPS: "GPSTag"}


def write_tiff(temporary: Path, planes: Planes, path: Path) -> None:
    """A plain TIFF if that holds it all; else ImageJ's kind where it can be, or else OME-TIFF."""
    import tifffile

    shape, dtype, metadata = planes.shape, planes.dtype, planes.metadata
    leading = {axis: count for axis, count in planes.counts.items() if count > 1}
    channels = leading.get("C", 1)
    calibration = planes.calibration.of_channels(range(channels), channels)
    shown = len(shape) == 2 and any(display != Display() for display in calibration.displays)
    displays = calibration.displays if shown else ()
    calibration = replace(calibration, pixel_size=metadata.pixel_size, displays=displays)
    big = math.prod((*leading.values(), *shape)) * dtype.itemsize > _CLASSIC_BYTES
    exif, icc = metadata_for(metadata, shape)
    options: dict[str, Any] = {"metadata": None} | tag_options(metadata, exif, path, big=big)
    options["photometric"] = "rgb" if len(shape) == 3 else "minisblack"
    warn_if_colours_are_lost(path, metadata, carried=icc)
    named_ome = path.stem.lower().endswith(".ome")
    if leading or metadata.pixel_size or named_ome or displays:
        axes = "".join(leading) + "YXS"[: len(shape)]
        imagej = not (big or named_ome) and dtype.char in ("B" if len(shape) == 3 else "BHf")
        options.pop("description", None)
        options |= (_imagej_options if imagej else _ome_options)(axes, leading, calibration)
        if not imagej and planes.settings:
            made = {"fuselab": __version__, "settings": planes.settings}
            options["metadata"] |= {
                "Creator": f"fuselab {__version__}",
                "Description": json.dumps(made),
            }
        if imagej:  # it takes a file with an orientation for another program's, and drops the LUTs
            options["extratags"] = [tag for tag in options["extratags"] if tag[0] != ORIENTATION]
        if imagej and len(displays) == 1:
            options |= _lut_options(displays[0], dtype)
    # tifffile would write the samples with NumPy's tofile, which can overlook a full disk.
    place = tifffile.imwrite(
        temporary,
        shape=(*leading.values(), *shape),
        dtype=dtype,
        iccprofile=icc,
        bigtiff=big,
        byteorder="<",
        returnoffset=True,
        **options,
    )
    assert place
    with temporary.open("r+b") as file:
        file.seek(place[0])
        for plane in planes.images:
            file.write(np.ascontiguousarray(plane, dtype.newbyteorder("<")).data)
    if exif:
        append_directories(temporary, exif)


def tag_options(metadata: Metadata, exif: Exif | None, path: Path, *, big: bool) -> dict[str, Any]:
    """tifffile's arguments for the first directory. ``append_directories`` adds the others."""
    options = _exif_options(exif or Exif(), big)
    blocks = {XMP: (BYTE, xmp_for(metadata.xmp, path)), IPTC: (_UNDEFINED, metadata.iptc)}
    options["extratags"] += [
        (tag, kind, len(block), block, True) for tag, (kind, block) in blocks.items() if block
    ]
    options["extratags"] += [
        (tag, kind, len(value), value, True) for tag, kind, value in metadata.geotiff or ()
    ]
    return options


def _exif_options(exif: Exif, big: bool) -> dict[str, Any]:
    """The first directory's tags. tifffile has arguments of its own for some."""
    tags = dict(exif.main)
    options: dict[str, Any] = {}
    for name, tag in (("software", SOFTWARE), ("description", DESCRIPTION)):
        kind, text = tags.pop(tag, (None, None))
        if kind == ASCII:
            options[name] = text
    across, down, unit = (
        tags.pop(tag, (RATIONAL, 0))[1] for tag in (_X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT)
    )
    if all(getattr(value, "denominator", 0) and 1e-6 < value < 1e9 for value in (across, down)):
        options["resolution"] = (float(across), float(down))
        options["resolutionunit"] = unit if unit in (1, 2, 3) else 2
    extra: list[tuple[Any, ...]] = []
    for tag, (kind, value) in tags.items():
        values = value if isinstance(value, tuple | bytes) else (value,)
        count = len(values)
        if kind in (RATIONAL, SIGNED_RATIONAL):
            values = tuple(part for v in values for part in (v.numerator, v.denominator))
        extra.append((tag, kind, count, values, True))
    links = exif.linked(exif.head, 0)[1]
    extra += [(_LINKS[tag], _LONG8 if big else LONG, 1, 0, True) for tag in links]
    return options | {"extratags": extra}


def append_directories(path: Path, exif: Exif) -> None:
    """tifffile cannot write EXIF's directories, so they go at the end, and the links are set."""
    with path.open("r+b") as file:
        head = file.read(16)
        big = head[2:3] == b"+"
        count, entry = ("<Q", "<HHQQ") if big else ("<H", "<HHII")
        end = file.seek(0, os.SEEK_END)
        data, places = exif.linked(head if big else head[:8], end + end % 2)
        file.write(bytes(end % 2) + data)
        file.seek(int.from_bytes(head[8:] if big else head[4:8], "little"))
        (entries,) = struct.unpack(count, file.read(struct.calcsize(count)))
        table = file.read(entries * struct.calcsize(entry))
        file.seek(-len(table), os.SEEK_CUR)
        for tag, kind, length, value in struct.iter_unpack(entry, table):
            kind = LONG if kind == _DIRECTORY else kind  # the only type that DNG allows for links
            file.write(struct.pack(entry, tag, kind, length, places.get(tag, value)))


def _imagej_options(
    axes: str, counts: Mapping[str, int], calibration: Calibration
) -> dict[str, Any]:
    notes: dict[str, Any] = {"axes": axes}
    options: dict[str, Any] = {"imagej": True, "metadata": notes}
    if pixel_size := calibration.pixel_size:
        notes["unit"] = "um"
        options |= {"resolution": (1 / pixel_size[0], 1 / pixel_size[1]), "resolutionunit": "NONE"}
        if (origin := calibration.origin) and any(origin):  # ImageJ names the pixel that lies at 0
            notes["xorigin"] = -origin[0] / pixel_size[0]
            notes["yorigin"] = -origin[1] / pixel_size[1]
    if calibration.interval:
        notes["finterval"] = calibration.interval
    if len(calibration.channel_names) == counts.get("C", 1):
        notes["Labels"] = list(calibration.channel_names) * counts.get("T", 1)
    if axes.endswith("CYX"):
        notes["mode"] = "composite"
    displays = calibration.displays
    if displays and (limits := displays[0].limits):
        notes["min"], notes["max"] = limits
    if len(displays) > 1 and any(display.lut for display in displays):
        notes["LUTs"] = [display.table for display in displays]
    if len(displays) > 1 and all(display.limits for display in displays):
        notes["Ranges"] = tuple(end for display in displays for end in display.limits or ())
    return options


def _lut_options(display: Display, dtype: np.dtype[Any]) -> dict[str, Any]:
    """ImageJ keeps a lone channel's LUT in TIFF's own tags."""
    if np.array_equal(display.table, Display().table):
        return {}
    if np.array_equal(display.table, INVERTED_GRAY):
        return {"photometric": "miniswhite"}
    kind = "palette" if dtype == np.uint8 else "minisblack"
    return {"photometric": kind, "colormap": display.table * np.uint16(257)}


def _ome_options(axes: str, counts: Mapping[str, int], calibration: Calibration) -> dict[str, Any]:
    # tifffile's own UUID is random, and the same input must give the same bytes.
    notes: dict[str, Any] = {"axes": axes, "UUID": "urn:uuid:00000000-0000-0000-0000-000000000000"}
    options: dict[str, Any] = {"ome": True, "metadata": notes}
    if pixel_size := calibration.pixel_size:
        notes |= {"PhysicalSizeX": pixel_size[0], "PhysicalSizeY": pixel_size[1]}
        per_centimetre = (1e4 / pixel_size[0], 1e4 / pixel_size[1])
        options |= {"resolution": per_centimetre, "resolutionunit": "CENTIMETER"}
        if origin := calibration.origin:
            place = {"PositionX": origin[0], "PositionY": origin[1]}
            units = {"PositionXUnit": "µm", "PositionYUnit": "µm"}
            planes = math.prod(counts.values())
            notes["Plane"] = {name: [value] * planes for name, value in (place | units).items()}
    if calibration.interval:
        notes["TimeIncrement"] = calibration.interval
    channels: dict[str, list[Any]] = {}
    if calibration.channel_names:
        channels["Name"] = list(calibration.channel_names)
    if any(display.colour for display in calibration.displays):
        colours = [display.colour or (255, 255, 255) for display in calibration.displays]
        channels["Color"] = [int.from_bytes(bytes((*rgb, 255)), signed=True) for rgb in colours]
    if channels:
        notes["Channel"] = channels
    return options
