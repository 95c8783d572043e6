"""The sensor data that FLIR and DJI put into a JPEG, as ExifTool's tag tables describe it."""

import math
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..._core.arrays import Array
from ..._core.errors import warn
from ..._core.regions import Region
from ..._core.temperature import ZERO_CELSIUS
from ..radiometry import Radiometry

_FLIR_PREFIX, _FLIR_PREFIX_SIZE = b"FLIR\0", 8
_COUNTS, _PHOTO, _CAMERA, _TOOLS, _PICTURE_IN_PICTURE = _RECORDS = 0x01, 0x0E, 0x20, 0x21, 0x2A
_TOOL_KINDS = {1: ("spot", 2), 2: ("box", 4), 4: ("line", 4)}  # and how many numbers place each
_TOOLS_START, _TOOL_HEADER_SIZE = 12, 36
_ENTRY_SIZE = _IMAGE_HEADER_SIZE = 32
_PNG, _JPEG = b"\x89PNG", b"\xff\xd8\xff"
_SMALLEST_DJI_SENSOR = 160 * 120


@dataclass(frozen=True)
class SensorData:
    """As stored, before any turn that EXIF asks for."""

    counts: Array
    radiometry: Radiometry | None = None
    photo: Array | None = None
    to_photo: Array | None = None
    regions: tuple[Region, ...] = ()


def read_flir(path: Path, zoom: float) -> SensorData | None:
    """``None`` if the JPEG holds no counts of FLIR's. They span the sensor at any ``zoom``."""
    records = _flir_records(path)
    if _COUNTS not in records:
        return None
    counts = _counts(records[_COUNTS])
    radiometry = _radiometry(records[_CAMERA]) if _CAMERA in records else None
    photo = _photo(records[_PHOTO], path) if _PHOTO in records else None
    regions = tuple(r for r in _regions(records.get(_TOOLS, b"")) if r.lies_in(counts.shape))
    if photo is None or _PICTURE_IN_PICTURE not in records:
        return SensorData(counts, radiometry, photo, None, regions)
    to_photo = _alignment(records[_PICTURE_IN_PICTURE], counts.shape, photo.shape, zoom)
    return SensorData(counts, radiometry, photo, to_photo, regions)


def flir_records_in(path: Path) -> tuple[bool, bool]:
    """Whether the JPEG holds counts, and whether it holds a photo too."""
    records = _flir_records(path)
    return _COUNTS in records, _COUNTS in records and _PHOTO in records


def has_dji_counts(path: Path) -> bool:
    """Of a JPEG that DJI made."""
    return sum(map(len, _segments(path, "APP3"))) >= 2 * _SMALLEST_DJI_SENSOR


def read_dji(path: Path, height: int, width: int) -> SensorData | None:
    """The counts have the picture's proportions, but some cameras enlarge the picture."""
    if not has_dji_counts(path):
        return None
    data = b"".join(_segments(path, "APP3"))
    rows = round(math.sqrt(len(data) / 2 * height / width))
    columns = round(rows * width / height)
    if 2 * rows * columns != len(data):
        raise ValueError("its thermal data does not fit its picture")
    return SensorData(np.frombuffer(data, "<u2").reshape(rows, columns).astype(np.uint16))


def roughness(counts: Array) -> float:
    """The mean step between neighbours. Swapping the bytes of counts multiplies it."""
    steps = np.diff(counts.ravel().astype(np.int32))
    return float(np.abs(steps).mean()) if steps.size else 0.0


def _segments(path: Path, marker: str) -> Iterator[bytes]:
    from PIL.JpegImagePlugin import JpegImageFile

    with JpegImageFile(path) as image:
        yield from (data for name, data in image.applist if name == marker)


def _flir_records(path: Path) -> dict[int, bytes]:
    """The first record of each type in the FFF block, which is spread over several segments."""
    parts = [data for data in _segments(path, "APP1") if data.startswith(_FLIR_PREFIX)]
    if not parts:
        return {}
    parts.sort(key=lambda part: part[6])  # some programs number every part 0
    data = b"".join(part[_FLIR_PREFIX_SIZE:] for part in parts)
    if not data.startswith((b"FFF\0", b"AFF\0")):
        raise ValueError("its FLIR data has no header")
    order = ">" if 100 <= int.from_bytes(data[20:24]) < 200 else "<"  # by the format's version
    start, count = struct.unpack_from(f"{order}II", data, 24)
    records: dict[int, bytes] = {}
    for place in range(start, start + count * _ENTRY_SIZE, _ENTRY_SIZE):
        kind, offset, length = struct.unpack_from(f"{order}H10xII", data, place)
        if kind in _RECORDS and kind not in records:
            if offset + length > len(data):
                raise EOFError("its FLIR data ends early")
            records[kind] = data[offset : offset + length]
    return records


def _byte_order(record: bytes) -> str:
    """Each record has its own, and starts with a small number that shows it."""
    return "<" if int.from_bytes(record[:2], "little") < 256 else ">"


def _image(record: bytes) -> tuple[tuple[int, int], bytes]:
    width, height = struct.unpack_from(f"{_byte_order(record)}2xHH", record)
    return (height, width), record[_IMAGE_HEADER_SIZE:]


def _decode_png(data: bytes, size: tuple[int, int]) -> Array:
    import imagecodecs

    if struct.unpack_from(">II", data, 16) != size[::-1]:
        raise ValueError("an image in its FLIR data is not of the stated size")
    return np.asarray(imagecodecs.png_decode(data))


def _counts(record: bytes) -> Array:
    size, data = _image(record)
    if data.startswith(_PNG):
        counts = _decode_png(data, size)
        if counts.dtype != np.uint16 or counts.ndim != 2:
            raise NotImplementedError("FLIR counts that are not 16-bit gray")
        # Most models write the PNG's samples in the wrong byte order, and nothing says which do.
        return min(counts.byteswap(), counts, key=roughness)
    if data.startswith(_JPEG) and len(data) != 2 * math.prod(size):
        raise NotImplementedError("FLIR counts compressed as JPEG-LS")
    if not data or len(data) != 2 * math.prod(size):
        raise ValueError("its FLIR counts are not of the stated size")
    return np.frombuffer(data, f"{_byte_order(record)}u2").reshape(size).astype(np.uint16)


def _photo(record: bytes, path: Path) -> Array | None:
    import simplejpeg

    size, data = _image(record)
    if data.startswith(_JPEG):
        if math.prod(simplejpeg.decode_jpeg_header(data)[:2]) != math.prod(size):
            raise ValueError("its photo is not of the stated size")
        return np.asarray(simplejpeg.decode_jpeg(data))
    if data.startswith(_PNG):
        pixels = _decode_png(data, size)
        if pixels.shape[2:] == (3,) and pixels.dtype == np.uint8:  # its channels are Y, Cb and Cr
            return cv2.cvtColor(pixels[..., [0, 2, 1]], cv2.COLOR_YCrCb2RGB)
    warn(f"{path}: its photo is in a form that fuselab does not read")
    return None


def _radiometry(record: bytes) -> Radiometry:
    def numbers(place: int, form: str) -> tuple[float, ...]:
        return struct.unpack_from(_byte_order(record) + form, record, place)

    emissivity, distance, reflected, air, window, transmission, humidity = numbers(0x20, "6f4xf")
    r1, b, f = numbers(0x58, "3f")
    alpha1, alpha2, beta1, beta2, x = numbers(0x70, "5f")
    highest, lowest = (kelvin - ZERO_CELSIUS for kelvin in numbers(0x98, "2f"))
    o, r2 = numbers(0x308, "if")
    return Radiometry(
        emissivity=emissivity,
        distance=distance,
        reflected_temperature=reflected - ZERO_CELSIUS,
        air_temperature=air - ZERO_CELSIUS,
        window_temperature=window - ZERO_CELSIUS,
        window_transmission=transmission,
        humidity=humidity if humidity > 2 else 100 * humidity,  # some files hold a percentage
        planck_r1=r1,
        planck_r2=r2,
        planck_b=b,
        planck_f=f,
        planck_o=o,
        air_alphas=(alpha1, alpha2),
        air_betas=(beta1, beta2),
        air_x=x,
        limits=(round(lowest, 2), round(highest, 2)) if lowest < highest else None,
    )


def _regions(record: bytes) -> Iterator[Region]:
    """The spots, boxes and lines that were set on the camera. The last one states no length."""
    order, place = _byte_order(record), _TOOLS_START
    while place + _TOOL_HEADER_SIZE <= len(record):
        length, size, kind = struct.unpack_from(f"{order}H2xH4xH", record, place)
        name, count = _TOOL_KINDS.get(kind, ("", 0))
        start = place + _TOOL_HEADER_SIZE
        if name and size == 2 * count and start + size <= len(record):
            yield Region(name, struct.unpack_from(f"{order}{count}h", record, start))
        place += length if length > _TOOL_HEADER_SIZE else len(record)


def _alignment(
    record: bytes, ir: tuple[int, ...], photo: tuple[int, ...], zoom: float
) -> Array | None:
    """The record says how much wider the photo is than the zoomed view, and where that lies."""
    wider, right, down = struct.unpack_from("<fhh", record)
    if not 0.1 < wider < 20 or abs(right) > photo[1] / 2 or abs(down) > photo[0] / 2:
        return None
    scale = photo[1] * zoom / (wider * ir[1])
    x, y = ((photo[axis] - 1 - scale * (ir[axis] - 1)) / 2 for axis in (1, 0))
    return np.array([[scale, 0, x + right], [0, scale, y + down], [0, 0, 1]])
