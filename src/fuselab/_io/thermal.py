"""Reading what a thermal camera measured, whatever the file."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from .._core.arrays import Array, FilePath, check_image
from .._core.errors import Advice, FuselabError, warn
from .._core.options import check_choice
from .._core.regions import Region
from .._core.temperature import UNITS, ZERO_CELSIUS
from . import dji
from .exif import MAKE, Exif
from .formats import grid
from .formats.radiometric import SensorData, read_dji, read_flir, roughness
from .formats.table import JPEG, TIFF
from .frame import Frame, displayed, naming_failures
from .geotiff import Georeference, read_raster
from .metadata import Metadata
from .radiometry import Overrides, warn_if_implausible
from .read import ImageFile

_NOISY_STEP = 256  # what one count becomes when its bytes are swapped
_MOST_TELEMETRY = 4  # rows


@dataclass(frozen=True, kw_only=True, eq=False)
class ThermalImage:
    """What ``read_thermal`` found in a file.

    Attributes:
        counts: The sensor's raw values, or the file's own pixels if it has no others. If the file
            marks some pixels as not measured, they are floats with NaN there.
        celsius: The temperature of each pixel as ``float32``, or ``None`` if no unit is known.
        visible: The RGB photo that the camera stored in the same file, or ``None``.
        transform: The camera's own alignment, as the 3x3 matrix that takes ``(x, y, 1)`` in
            ``counts`` to ``visible``, or ``None``.
        metadata: The file's tags, for ``write``.
        out_of_range: Which pixels lie past the camera's limits and are held there, or ``None`` if
            it states no limits.
        conditions: What the temperatures assume, by the names of ``read_thermal``'s arguments.
    """

    counts: Array = field(repr=False)
    celsius: Array | None = field(default=None, repr=False)
    visible: Array | None = field(default=None, repr=False)
    transform: Array | None = field(default=None, repr=False)
    metadata: Metadata = field(default_factory=Metadata)
    out_of_range: Array | None = field(default=None, repr=False)
    conditions: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class ThermalFile:
    """A thermal image, with what else its file says.

    Attributes:
        regions: Those that were set on the camera.
        picture_size: That of the picture which the file shows, if it is not of the counts alone.
        first_row: The row of the file's pixels at which the counts start, below any telemetry.
    """

    image: ThermalImage
    is_radiometric: bool = False
    regions: tuple[Region, ...] = ()
    ground: Georeference | None = None
    picture_size: tuple[int, int] | None = None
    first_row: int | None = None


def read_thermal(
    path: FilePath,
    *,
    emissivity: float | None = None,
    distance: float | None = None,
    reflected_temperature: float | None = None,
    air_temperature: float | None = None,
    humidity: float | None = None,
    unit: str | None = None,
) -> ThermalImage:
    """Read a thermal camera's measurements, where ``read`` gives the picture made of them.

    A FLIR JPEG gives counts and temperatures, and often a photo and its alignment. A DJI R-JPEG
    gives temperatures if the program ``dji-thermal-cli`` is on the PATH. Any other file gives them
    only if it or ``unit`` says what its values are.

    Args:
        path: A radiometric JPEG, a CSV grid, or any image that ``read`` takes.
        emissivity: The surface's, above 0 and at most 1, in place of a radiometric file's own.
        distance: To the surface, in metres, in place of the file's own.
        reflected_temperature: Of what the surface mirrors, in °C, in place of the file's own.
        air_temperature: In °C, in place of the file's own.
        humidity: In percent, in place of the file's own.
        unit: ``celsius``, ``fahrenheit`` or ``kelvin``: that of a TIFF or grid which states none.

    Returns:
        The counts, with whatever else the file holds.

    Raises:
        FuselabError: The file is missing or damaged, or it has no calibration to override.

    Examples:
        >>> import pathlib, fuselab
        >>> _ = pathlib.Path("sensor.csv").write_text("20.5,21\\n36.5,22\\n")
        >>> float(fuselab.read_thermal("sensor.csv", unit="celsius").celsius.max())
        36.5
    """
    overrides = Overrides(
        emissivity=emissivity,
        distance=distance,
        reflected_temperature=reflected_temperature,
        air_temperature=air_temperature,
        humidity=humidity,
    )
    return open_thermal(ImageFile(Path(path)), overrides, unit).image


def infrared_size(path: Path) -> tuple[int, ...]:
    return open_counts(ImageFile(path)).image.counts.shape[:2]


def open_counts(file: ImageFile) -> ThermalFile:
    """For work that needs no temperatures, which in a DJI file take a second to work out."""
    return open_thermal(file, None)


def open_thermal(
    file: ImageFile, overrides: Overrides | None, unit: str | None = None
) -> ThermalFile:
    if overrides:
        overrides.check()
    path, frame = file.path, file.header(allow_nan=True)
    with naming_failures(path):
        if file.format is JPEG and (sensor := _sensor_data(path, frame)):
            return _radiometric(sensor, frame, overrides, path)
        _refuse(overrides, path)
        if raster := read_raster(path) if file.format is TIFF else None:
            pixels, known = raster.pixels, raster.known
            if known is not None:
                pixels = np.where(
                    known if pixels.ndim == 2 else known[..., None], pixels, np.float32(np.nan)
                )
            found = plain(pixels, raster.unit or unit, str(path), frame.metadata())
            return replace(found, ground=raster.ground)
        stated = grid.stated_unit(path) if path.suffix.lower() in grid.SUFFIXES else None
        return plain(frame.load(), stated or unit, str(path), frame.metadata())


def is_dji(metadata: Metadata) -> bool:
    return Exif.parse(metadata.exif).text(MAKE).upper().startswith("DJI")


def _refuse(overrides: Overrides | None, path: Path) -> None:
    if overrides and overrides.given:
        name = next(iter(overrides.given))
        words = name.replace("_", " ")
        raise FuselabError(
            f"{path}: has no camera's calibration, so its {words} cannot be changed",
            Advice(f"leave out {{{name}}}"),
            "set it in the camera maker's software, and export a TIFF",
        )


def _sensor_data(path: Path, frame: Frame) -> SensorData | None:
    if sensor := read_flir(path, Exif.parse(frame.metadata().exif).digital_zoom):
        return sensor
    return read_dji(path, *frame.stored_size) if is_dji(frame.metadata()) else None


def _radiometric(
    sensor: SensorData, frame: Frame, overrides: Overrides | None, path: Path
) -> ThermalFile:
    (height, width), (rows, columns) = frame.stored_size, sensor.counts.shape
    # If only one of the two is on its side, the orientation tag is not about the counts.
    turn = frame.orientation if (height - width) * (rows - columns) >= 0 else 1
    upright = _turning(sensor.counts.shape, turn)
    celsius = held = None
    conditions: dict[str, float] = {}
    if overrides:
        celsius, held, conditions = _temperatures(sensor, is_dji(frame.metadata()), overrides, path)
        warn_if_implausible(conditions, overrides, path)
    photo, transform = sensor.photo, sensor.to_photo
    if photo is not None and transform is not None:
        transform = _turning(photo.shape, turn) @ transform @ np.linalg.inv(upright)
    image = ThermalImage(
        counts=displayed(sensor.counts, path, turn),
        celsius=None if celsius is None else displayed(celsius, path, turn),
        visible=None if photo is None else displayed(photo, path, turn),
        transform=transform,
        metadata=frame.metadata(),
        out_of_range=None if held is None else displayed(held.view(np.uint8), path, turn) > 0,
        conditions=conditions,
    )
    regions = (r.with_ends(r.ends @ upright[:2, :2].T + upright[:2, 2]) for r in sensor.regions)
    return ThermalFile(image, True, tuple(regions), picture_size=(frame.shape[0], frame.shape[1]))


def _temperatures(
    sensor: SensorData, by_dji: bool, overrides: Overrides, path: Path
) -> tuple[Array | None, Array | None, dict[str, float]]:
    """Degrees Celsius, the pixels that are held at a limit, and the conditions."""
    if sensor.radiometry is None:
        if not by_dji:
            _refuse(overrides, path)
        elif overrides.given or dji.is_installed():
            try:
                celsius, conditions = dji.measure(path, overrides)
                if celsius.shape != sensor.counts.shape:
                    raise FuselabError(f"{path}: its temperatures are not of its counts' size")
                return celsius, None, conditions
            except FuselabError as error:
                if overrides.given:
                    raise
                warn(f"{error.cause}, so it has only counts")
        return None, None, {}
    radiometry = sensor.radiometry.overridden(overrides)
    if np.isnan(celsius := radiometry.celsius(sensor.counts)).all():
        warn(f"{path}: its calibration and emissivity give no temperatures, so it has only counts")
        return None, None, radiometry.conditions
    if radiometry.limits is None:
        return celsius, None, radiometry.conditions
    within = np.nan_to_num(celsius, nan=-ZERO_CELSIUS).clip(*radiometry.limits)
    return within, within != celsius, radiometry.conditions


def _turning(shape: tuple[int, ...], orientation: int) -> Array:
    """The matrix from stored pixels to upright ones."""
    matrix = np.eye(3)
    if orientation in (2, 3, 7, 8):
        matrix[0] = -1, 0, shape[1] - 1
    if orientation in (3, 4, 6, 7):
        matrix[1] = 0, -1, shape[0] - 1
    return matrix[[1, 0, 2]] if orientation > 4 else matrix


def plain(pixels: Array, unit: str | None, name: str, metadata: Metadata) -> ThermalFile:
    """Of values that need no calibration."""
    pixels, size, first_row = check_image(pixels, name, allow_nan=True), None, None
    if pixels.dtype.kind == "f" and np.isnan(pixels).all():
        raise FuselabError(f"{name}: holds no data, as none of its pixels has a value")
    if pixels.dtype == np.uint16 and pixels.ndim == 2:
        _warn_if_byte_swapped(pixels, name)
        if (rows := _picture_rows(pixels)) != slice(0, len(pixels)):
            size, first_row, pixels = pixels.shape, rows.start, pixels[rows]
    celsius = None if unit is None else _in_celsius(pixels, unit, name)
    image = ThermalImage(counts=pixels, celsius=celsius, metadata=metadata)
    return ThermalFile(image, picture_size=size, first_row=first_row)


def _in_celsius(values: Array, unit: str, name: str) -> Array:
    check_choice(unit, UNITS, "unit")
    if values.ndim != 2:
        raise FuselabError(
            f"{name}: is in colour, so its values are no temperatures", Advice("leave out {unit}")
        )
    celsius = UNITS[unit].to_celsius(values.astype(float)).astype(np.float32)
    if np.nanmin(celsius) < -ZERO_CELSIUS - 0.01:
        raise FuselabError(
            f"{name}: has the value {np.nanmin(values):g}, which in {unit} is below absolute zero",
            Advice("check {unit}"),
            "mark such pixels as no data",
        )
    return celsius


def _picture_rows(counts: Array) -> slice:
    """Without the rows at its top or bottom in which a sensor reports on itself."""
    if len(counts) < 6 * _MOST_TELEMETRY:
        return slice(0, len(counts))
    inner = counts[_MOST_TELEMETRY:-_MOST_TELEMETRY]
    low, high = int(inner.min()), int(inner.max())
    reach = 2 * (high - low) + _NOISY_STEP

    def telemetry(rows: Array) -> int:
        is_foreign = ((rows < low - reach) | (rows > high + reach)).mean(axis=1) > 0.5
        return int(np.append(is_foreign, False).argmin())

    top, bottom = (telemetry(rows[:_MOST_TELEMETRY].astype(int)) for rows in (counts, counts[::-1]))
    return slice(top, len(counts) - bottom)


def _warn_if_byte_swapped(counts: Array, name: str) -> None:
    if roughness(counts) > max(_NOISY_STEP, 4 * roughness(counts.byteswap())):
        warn(
            f"{name}: its bytes seem to be swapped, as in a PNG that ExifTool takes out of a FLIR "
            "JPEG, so its values are not heat",
            "give the JPEG itself",
            "swap the two bytes of each pixel",
        )
