"""Small sound microscope files, written from the formats' descriptions.

A ``cube`` has the axes position, T, C, Z, Y and X, and for colour a last one in RGB. Every file
has pixels of 0.25 micrometres, a Z step of 1.5, and a green and a magenta channel.
"""

import struct
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import zarr

from fuselab._core.arrays import Array

from .pictures import tiff

CHANNELS = {"GFP": "00FF00", "Cy5": "FF00FF"}


def czi(
    cube: Array,
    *,
    compression: int = 0,
    along: str = "S",
    without: Collection[Any] = (),
    corner: Callable[..., tuple[int, int]] = lambda *place: (0, 0),
) -> bytes:
    """``along`` is the first axis's letter. ``without`` lists the planes that were not taken.

    ``corner`` gives a plane's first row and column, from its four indices.
    """

    def segment(name: bytes, content: bytes) -> bytes:
        return struct.pack("<16sqq", name, len(content), len(content)) + content

    body, entries, start = b"", [], 32 + 512
    kind = cube.itemsize - 1 + 3 * (cube.ndim == 7)
    for place in np.ndindex(cube.shape[:4]):
        if place in without:
            continue
        plane = cube[place][..., ::-1] if cube.ndim == 7 else cube[place]
        top, left = corner(*place)
        spans = {"X": (left, plane.shape[1]), "Y": (top, plane.shape[0])}
        spans |= {axis: (at, 1) for axis, at in zip(f"{along}TCZ", place, strict=True)}
        entry = struct.pack("<2siqii6xi", b"DV", kind, start + len(body), 0, compression, 6)
        for axis, (at, size) in spans.items():
            entry += struct.pack("<4siifi", axis.encode(), at, size, 0, size)
        data = plane.tobytes()
        if compression == 6:
            data = b"\3\1\1" + imagecodecs.zstd_encode(data[::2] + data[1::2])
        elif compression == 5:
            data = imagecodecs.zstd_encode(data)
        elif compression == 4:
            data = imagecodecs.jpegxr_encode(cube[place], level=1.0)
        head = (struct.pack("<iiq", 0, 0, len(data)) + entry).ljust(256, b"\0")
        body += segment(b"ZISRAWSUBBLOCK", head + data)
        entries.append(entry)
    channels = "".join(
        f'<Channel Name="{name}"><Color>#FF{colour}</Color><High>0.2</High></Channel>'
        for name, colour in list(CHANNELS.items())[: cube.shape[2]]
    )
    distances = "".join(
        f'<Distance Id="{axis}"><Value>{metres}</Value></Distance>'
        for axis, metres in {"X": 2.5e-7, "Y": 2.5e-7, "Z": 1.5e-6}.items()
    )
    xml = (
        f"<ImageDocument><Metadata><Scaling><Items>{distances}</Items></Scaling><DisplaySetting>"
        f"<Channels>{channels}</Channels></DisplaySetting><Information><Image><Dimensions>"
        f"<Channels>{channels}</Channels></Dimensions></Image></Information></Metadata>"
        "</ImageDocument>"
    ).encode()
    directory = segment(b"ZISRAWDIRECTORY", struct.pack("<i124x", len(entries)) + b"".join(entries))
    places = start + len(body), start + len(body) + len(directory)
    head = struct.pack("<ii8x32xiqqiq", 1, 0, 0, *places, 0, 0).ljust(512, b"\0")
    metadata = segment(b"ZISRAWMETADATA", struct.pack("<ii248x", len(xml), 0) + xml)
    return segment(b"ZISRAWFILE", head) + body + directory + metadata


def lif(series: Collection[Array], *, order: str = "TZCYX") -> bytes:
    """Each series has the axes T, C, Z, Y and X, after one of tiles if ``order`` starts with M."""
    numbers = {"X": 1, "Y": 2, "Z": 3, "T": 4, "M": 10}
    steps = {"X": 2.5e-7, "Y": 2.5e-7, "Z": -1.5e-6, "T": 2.5, "M": 1}
    elements, blocks = "", b""
    for index, image in enumerate(series):
        rgb = image.ndim > len(order)
        given, wanted = "MTCZYX"[-len(order) :] + "S" * rgb, order + "S" * rgb
        stored = np.einsum(f"{given}->{wanted}", image[..., ::-1] if rgb else image).copy()
        sizes, strides = (dict(zip(order, n, strict=False)) for n in (stored.shape, stored.strides))
        tints = [(3, "Blue"), (2, "Green"), (1, "Red")] if rgb else [(0, "Green"), (0, "Magenta")]
        channels = "".join(
            f'<ChannelDescription DataType="0" ChannelTag="{tag}" Resolution="{8 * image.itemsize}"'
            f' NameOfMeasuredQuantity="" Min="0" Max="255" Unit="" LUTName="{tint}" BitInc="0"'
            f' IsLUTInverted="0" BytesInc="{c * (image.itemsize if rgb else strides["C"])}"/>'
            for c, (tag, tint) in enumerate(tints[: 3 if rgb else sizes["C"]])
        )
        dimensions = "".join(
            f'<DimensionDescription DimID="{numbers[axis]}" NumberOfElements="{size}" Origin="0" '
            f'Length="{steps[axis] * (size - 1)}" Unit="m" BitInc="0" BytesInc="{strides[axis]}"/>'
            for axis, size in sizes.items()
            if axis != "C" and size > 1
        )
        elements += (
            f'<Element Name="Series{index}"><Data><Image><ImageDescription><Channels>{channels}'
            f"</Channels><Dimensions>{dimensions}</Dimensions></ImageDescription></Image></Data>"
            f'<Memory Size="{stored.nbytes}" MemoryBlockID="Block{index}"/></Element>'
        )
        name = f"Block{index}".encode("utf-16-le")
        head = struct.pack("<IIBQBI", 0x70, 14 + len(name), 42, stored.nbytes, 42, len(name) // 2)
        blocks += head + name + stored.tobytes()
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="Project">'
        f"<Children>{elements}</Children></Element></LMSDataContainerHeader>"
    ).encode("utf-16-le")
    return struct.pack("<IIBI", 0x70, len(xml) + 5, 42, len(xml) // 2) + xml + blocks


def ome_zarr(path: Path, image: Array, zarr_format: Any, **storage: Any) -> None:
    """One position, as OME-Zarr 0.4 in Zarr 2, or 0.5 in Zarr 3. ``storage`` is for the array."""
    units = {"t": "minute", "c": None, "z": "micrometer", "y": "nanometer", "x": "nanometer"}
    kinds = {"t": "time", "c": "channel"}
    axes = [{"name": a, "type": kinds.get(a, "space"), "unit": unit} for a, unit in units.items()]
    scale = [{"type": "scale", "scale": [2, 1, 1.5, 250, 250]}]
    levels = [{"path": "0", "coordinateTransformations": scale}]
    window = {"start": 100, "end": 900, "min": 0, "max": 65535}
    channels = [{"label": name, "color": c, "window": window} for name, c in CHANNELS.items()]
    notes = {"multiscales": [{"axes": axes, "datasets": levels}], "omero": {"channels": channels}}
    attributes: Any = notes if zarr_format == 2 else {"ome": notes}
    group = zarr.create_group(path, zarr_format=zarr_format, attributes=attributes)
    group.create_array("0", data=image, **{"chunks": (1, 1, 1, *image.shape[3:])} | storage)


def ome_set(image: Array, master: str, *, without: Collection[Any] = ()) -> dict[str, bytes]:
    """A TIFF for each plane of a (C, Z, Y, X) image. Only the file ``master`` describes them."""
    places = [place for place in np.ndindex(image.shape[:2]) if place not in without]
    names = {f"{number}.ome.tif": place for number, place in enumerate(places)}
    links = "".join(
        f'<TiffData FirstC="{c}" FirstZ="{z}" IFD="0" PlaneCount="1">'
        f'<UUID FileName="{name}">urn:uuid:{name}</UUID></TiffData>'
        for name, (c, z) in names.items()
    )
    sizes = " ".join(f'Size{axis}="{size}"' for axis, size in zip("CZYX", image.shape, strict=True))
    channels = '<Channel Name="GFP" Color="16711935"/><Channel Name="Cy5" Color="-16711681"/>'
    described = (
        f'<Image><Pixels DimensionOrder="XYZCT" Type="uint16" {sizes} SizeT="1" '
        f'PhysicalSizeX="0.25" PhysicalSizeZ="1.5">{channels}{links}</Pixels></Image>'
    )

    def document(name: str) -> bytes:
        content = described if name == master else f'<BinaryOnly MetadataFile="{master}"/>'
        return (
            '<?xml version="1.0"?><OME xmlns="http://www.openmicroscopy.org/Schemas/OME/2016-06" '
            f'UUID="urn:uuid:{name}">{content}</OME>'
        ).encode()

    planes = {name: tiff(image[at], description=document(name)) for name, at in names.items()}
    return {master: document(master)} | planes


def nd2(cube: Array, *, frames: int | None = None, without: Collection[int] = ()) -> bytes:
    """``frames`` is the number after which the recording stopped. ``without`` lists lost ones."""
    positions, times, channels, slices, height, width = cube.shape[:6]
    samples = cube[..., ::-1] if cube.ndim == 7 else cube[..., None]
    components, bits = channels * samples.shape[-1], 8 * cube.itemsize
    planes = samples.transpose(1, 0, 3, 4, 5, 2, 6).reshape(-1, height, width, components)[:frames]
    attributes = {"uiWidth": width, "uiHeight": height, "uiWidthBytes": planes[0, 0].nbytes}
    attributes |= {"uiComp": components, "uiBpcInMemory": bits, "uiBpcSignificant": bits}
    attributes |= {"uiSequenceCount": len(planes), "uiVirtualComponents": components}
    points = {
        f"i{p:010}": {"dPosX": 0.0, "dPosY": 0.0, "dPosZ": 0.0, "dPosName": f"A{p + 1}"}
        for p in range(positions)
    }
    z_loop = {"uiCount": slices, "dZStep": 1.5, "dZLow": 0.0, "dZHigh": 1.5 * (slices - 1)}
    time_loop = {"uiCount": times, "dPeriod": 2500.0, "dStart": 0.0, "dDuration": 0.0}
    time_loop |= dict.fromkeys(("dAvgPeriodDiff", "dMaxPeriodDiff", "dMinPeriodDiff"), 0.0)
    experiment: dict[str, Any] = {}
    for kind, loop in (4, z_loop), (2, {"uiCount": positions, "Points": points}), (1, time_loop):
        inner = {"ppNextLevelEx": {"i0000000000": experiment}} if experiment else {}
        experiment = {"eType": kind, "uLoopPars": loop, **inner}
    described = {
        f"a{c}": {
            "sDescription": name,
            "uiColor": int(colour, 16),
            "pFluorescentProbe": {"m_sName": name},
        }
        for c, (name, colour) in enumerate(list(CHANNELS.items())[:channels])
    }
    picture = {"uiCount": channels, "uiCompCount": components, "sPlaneNew": described}
    metadata = {"sPicturePlanes": picture, "dCalibration": 0.25, "bCalibrated": True}
    metadata |= {"dAspect": 1.0}
    chunks = {
        b"ImageAttributesLV!": _nd2_value("SLxImageAttributes", attributes),
        b"ImageMetadataLV!": _nd2_value("SLxExperiment", experiment),
        b"ImageMetadataSeqLV|0!": _nd2_value("SLxPictureMetadata", metadata),
        **{b"ImageDataSeq|%d!" % n: bytes(8) + plane.tobytes() for n, plane in enumerate(planes)},
    }
    for number in without:
        del chunks[b"ImageDataSeq|%d!" % number]

    def chunk(name: bytes, data: bytes) -> bytes:
        return struct.pack("<IIQ", 0x0ABECEDA, len(name), len(data)) + name + data

    file, table = chunk(b"ND2 FILE SIGNATURE CHUNK NAME01!", b"Ver3.0".ljust(64, b"\0")), b""
    for name, data in chunks.items():
        table += name + struct.pack("<QQ", len(file), len(data))
        file += chunk(name.ljust(4072, b"\0"), data)  # so that pixels start 4,096 bytes in
    table += b"ND2 CHUNK MAP SIGNATURE 0000001!" + struct.pack("<Q", len(file))
    return file + chunk(b"ND2 FILEMAP SIGNATURE NAME 0001!", table)


def _nd2_value(name: str, value: Any) -> bytes:
    kind = {bool: 1, int: 3, float: 6, str: 8, dict: 11}[type(value)]
    head = bytes([kind, len(name) + 1]) + f"{name}\0".encode("utf-16-le")
    if isinstance(value, str):
        return head + f"{value}\0".encode("utf-16-le")
    if not isinstance(value, dict):
        return head + struct.pack({1: "<?", 3: "<I", 6: "<d"}[kind], value)
    items = b"".join(_nd2_value(*item) for item in value.items())
    length = len(head) + 12 + len(items)
    return head + struct.pack("<IQ", len(value), length) + items + bytes(8 * len(value))
