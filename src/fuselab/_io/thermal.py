"""Reading what a thermal camera measured, whatever the file."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .._core.arrays import Array, FilePath, check_image
from .._core.errors import FuselabError, warn
from .exif import MAKE, Exif
from .formats.radiometric import SensorData, read_dji, read_flir, roughness
from .formats.table import JPEG, TIFF
from .frame import Frame, displayed, naming_failures
from .geotiff import read_measured
from .metadata import Metadata
from .radiometry import ZERO_CELSIUS, Overrides
from .read import ImageFile

_HOTTEST_MEDIAN = 200  # above it lie scenes in kelvins, and counts
_NOISY_STEP = 256  # what one count becomes when its bytes are swapped


@dataclass(frozen=True, kw_only=True, eq=False)
class ThermalImage:
    """What ``read_thermal`` found in a file.

    Attributes:
        counts: The sensor's raw values, or the file's own pixels if it has no others. If the file
            marks some pixels as not measured, they are floats with NaN there.
        celsius: The temperature of each pixel as ``float32``, or ``None`` if the file gives none.
        visible: The RGB photo that the camera stored in the same file, or ``None``.
        transform: The camera's own alignment, as the 3x3 matrix that takes ``(x, y, 1)`` in
            ``counts`` to ``visible``, or ``None``.
        metadata: The file's tags, for ``write``.
    """

    counts: Array = field(repr=False)
    celsius: Array | None = field(default=None, repr=False)
    visible: Array | None = field(default=None, repr=False)
    transform: Array | None = field(default=None, repr=False)
    metadata: Metadata = field(default_factory=Metadata)


def read_thermal(
    path: FilePath,
    *,
    emissivity: float | None = None,
    distance: float | None = None,
    reflected_temperature: float | None = None,
) -> ThermalImage:
    """Read a thermal camera's measurements, where ``read`` gives the picture made of them.

    A FLIR JPEG gives counts and temperatures, and often a photo and its alignment. A DJI R-JPEG
    gives counts only, because its temperatures need DJI's software. A float TIFF or a CSV grid is
    taken to be in degrees Celsius, unless all its values lie in 0..1 or their median is above 200.

    Args:
        path: A radiometric JPEG, a CSV grid, or any image that ``read`` takes.
        emissivity: The surface's, above 0 and at most 1, in place of a FLIR file's own.
        distance: To the surface, in metres, in place of a FLIR file's own.
        reflected_temperature: Of what the surface mirrors, in °C, in place of a FLIR file's own.

    Returns:
        The counts, with whatever else the file holds.

    Raises:
        FuselabError: The file is missing or damaged, or it has no calibration to override.

    Examples:
        >>> import pathlib, fuselab
        >>> _ = pathlib.Path("sensor.csv").write_text("20.5,21\\n36.5,22\\n")
        >>> float(fuselab.read_thermal("sensor.csv").celsius.max())
        36.5
    """
    overrides = Overrides(
        emissivity=emissivity, distance=distance, reflected_temperature=reflected_temperature
    )
    return open_thermal(ImageFile(Path(path)), overrides)


def infrared_size(path: Path) -> tuple[int, ...]:
    if (file := ImageFile(path)).format is JPEG:
        return open_thermal(file, Overrides()).counts.shape[:2]
    return file.header().shape[:2]


def open_thermal(file: ImageFile, overrides: Overrides) -> ThermalImage:
    overrides.check()
    path, frame = file.path, file.header(allow_nan=True)
    with naming_failures(path):
        if file.format is JPEG and (sensor := _sensor_data(path, frame)):
            return _radiometric(sensor, frame, overrides, path)
        _refuse(overrides, path)
        pixels = read_measured(path, frame) if file.format is TIFF else frame.load()
        return _plain(pixels, frame.metadata(), path, floats=frame.dtype.kind == "f")


def is_dji(metadata: Metadata) -> bool:
    return Exif.parse(metadata.exif).text(MAKE).upper().startswith("DJI")


def _refuse(overrides: Overrides, path: Path) -> None:
    if overrides.given:
        name = next(iter(overrides.given)).replace("_", " ")
        raise FuselabError(
            f"{path}: has no FLIR calibration, so its {name} cannot be changed",
            "set it in the camera maker's software, and export a TIFF",
        )


def _stored_size(frame: Frame) -> tuple[int, int]:
    height, width = frame.shape[:2]
    return (width, height) if frame.orientation > 4 else (height, width)


def _sensor_data(path: Path, frame: Frame) -> SensorData | None:
    if sensor := read_flir(path):
        return sensor
    return read_dji(path, *_stored_size(frame)) if is_dji(frame.metadata()) else None


def _radiometric(
    sensor: SensorData, frame: Frame, overrides: Overrides, path: Path
) -> ThermalImage:
    (height, width), (rows, columns) = _stored_size(frame), sensor.counts.shape
    # If only one of the two is on its side, the orientation tag is not about the counts.
    turn = frame.orientation if (height - width) * (rows - columns) >= 0 else 1
    counts, celsius = displayed(sensor.counts, path, turn), None
    if sensor.radiometry is None:
        _refuse(overrides, path)
    elif np.isnan(celsius := sensor.radiometry.celsius(counts, overrides)).all():
        warn(f"{path}: its calibration and emissivity give no temperatures, so it has only counts")
        celsius = None
    photo, transform = sensor.photo, sensor.to_photo
    if photo is not None and transform is not None:
        back = np.linalg.inv(_turning(sensor.counts.shape, turn))
        transform = _turning(photo.shape, turn) @ transform @ back
    return ThermalImage(
        counts=counts,
        celsius=celsius,
        visible=None if photo is None else displayed(photo, path, turn),
        transform=transform,
        metadata=frame.metadata(),
    )


def _turning(shape: tuple[int, ...], orientation: int) -> Array:
    """The matrix from stored pixels to upright ones."""
    matrix = np.eye(3)
    if orientation in (2, 3, 7, 8):
        matrix[0] = -1, 0, shape[1] - 1
    if orientation in (3, 4, 6, 7):
        matrix[1] = 0, -1, shape[0] - 1
    return matrix[[1, 0, 2]] if orientation > 4 else matrix


def _plain(pixels: Array, metadata: Metadata, path: Path, *, floats: bool) -> ThermalImage:
    pixels = check_image(pixels, str(path), allow_nan=True)
    if pixels.dtype.kind == "f" and np.isnan(pixels).all():
        raise FuselabError(f"{path}: none of its pixels has a value")
    if pixels.dtype == np.uint16 and pixels.ndim == 2:
        _warn_if_byte_swapped(pixels, path)
    celsius = pixels.astype(np.float32) if floats and _are_degrees(pixels) else None
    return ThermalImage(counts=pixels, celsius=celsius, metadata=metadata)


def _are_degrees(pixels: Array) -> bool:
    if pixels.ndim != 2:
        return False
    low, high = np.nanmin(pixels), np.nanmax(pixels)
    if (low >= 0 and high <= 1) or low < -ZERO_CELSIUS or high > np.finfo(np.float32).max:
        return False
    return bool(np.nanmedian(pixels) <= _HOTTEST_MEDIAN)


def _warn_if_byte_swapped(counts: Array, path: Path) -> None:
    if roughness(counts) > max(_NOISY_STEP, 4 * roughness(counts.byteswap())):
        warn(
            f"{path}: its bytes seem to be swapped, as in a PNG that ExifTool takes out of a FLIR "
            "JPEG, so its values are not heat",
            "give the JPEG itself",
            "swap the two bytes of each pixel",
        )
