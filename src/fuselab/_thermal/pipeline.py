"""Fusing an infrared image with a visible one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np

from .._align.infrared import measured_on
from .._align.models import translation
from .._align.rig import Rig
from .._align.rig.geometry import mirror as mirroring
from .._align.rig.geometry import stretched
from .._core.arrays import Array, FilePath, cast
from .._core.errors import FuselabError, warn
from .._core.regions import Measurement
from .._core.work import Progress, no_progress
from .._filters.fill import known_pixels, without_nan
from .._io.exif import ASCII
from .._io.geotiff import NO_DATA
from .._io.metadata import Metadata
from .._io.origin import Origin, marked
from .._io.radiometry import Overrides
from .fuser import ThermalFuser
from .heat import heat_levels
from .place import thermal_view
from .registration import find_rig
from .settings import ThermalSettings, fitting_method
from .smoothing import TemporalSmoother
from .sources import Scene, Sources, open_sources

_LEAST_COUNT = 200  # a whole scene in Celsius or Fahrenheit is seldom as hot
_READABLE = 640  # pixels along the longer side, that labels need


@dataclass(frozen=True, kw_only=True, eq=False)
class ThermalResult:
    """What ``fuse_thermal`` made.

    Attributes:
        image: The fused image, of the visible image's size and type; or the heat alone.
        metadata: The visible image's, for ``write``, with the infrared file's GPS position,
            XMP and georeference where the visible image has none.
        transforms: For the infrared image and then the visible one, the 3x3 matrix that takes its
            ``(x, y, 1)`` to the visible image's. The first can be given again as ``transform``.
        crop: The ``(rows, columns)`` slices of the visible image that ``image`` covers.
        celsius: The temperature at each pixel of ``image``, with NaN outside the thermal view, or
            ``None`` if the infrared file gives no temperatures.
        measurements: Those that were asked for, after those that the camera stored.
        lens: The thermal lens's barrel distortion, which is undone before the first transform.
        error: How many visible pixels the heat is expected to be off, if its place was estimated.
    """

    image: Array = field(repr=False)
    metadata: Metadata
    transforms: tuple[Array, ...] = field(repr=False)
    crop: tuple[slice, slice]
    celsius: Array | None = field(default=None, repr=False)
    measurements: tuple[Measurement, ...] = ()
    lens: float = 0.0
    error: float | None = None


def fuse_thermal(
    ir: Array | FilePath,
    visible: Array | FilePath | None = None,
    *,
    method: str | None = None,
    align: str | None = None,
    transform: Array | FilePath | None = None,
    points: FilePath | None = None,
    polarity: str = "white-hot",
    colour_from: str = "visible",
    data_range: float | None = None,
    palette: str | None = None,
    range: tuple[float, float] | None = None,
    colour_bar: bool = False,
    emissivity: float | None = None,
    distance: float | None = None,
    reflected_temperature: float | None = None,
    air_temperature: float | None = None,
    humidity: float | None = None,
    unit: str | None = None,
    show_unit: str | None = None,
    mirror: bool = False,
    lens: float = 0.0,
    crop: bool = False,
    measure: str | Sequence[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> ThermalResult:
    """Fuse an infrared image with a visible one, so that warm targets stand out in the scene.

    Args:
        ir: An array or a file, of any type and range: levels, counts or temperatures. A file is
            read as by ``read_thermal``. NaN marks pixels that were not measured.
        visible: An array or a file; by default, the photo in a FLIR file. Where the infrared does
            not reach, it shows alone. With no photo at all, the picture is the heat alone.
        method: A name from ``fuselab list``. By default it is ``salient``; or ``overlay`` with
            ``above`` or ``below``; or ``detail`` with a palette, a colour bar or measurements.
        align: ``auto``, ``none``, ``translation``, ``similarity``, ``affine`` or ``homography``.
            By default, ``none`` for images of one size and ``auto`` for others. ``none`` stretches
            the infrared image over the visible one, unless the files state their own alignment.
        transform: In place of ``align``: a file saved by ``fuselab thermal --save-transform``, or
            the 3x3 matrix that takes infrared ``(x, y, 1)`` to visible pixels.
        points: A CSV file of ``ir_x``, ``ir_y``, ``visible_x`` and ``visible_y`` to align by.
        polarity: How the infrared image shows heat: ``white-hot`` or ``black-hot``.
        colour_from: ``visible``, or ``ir`` to keep the colours of a PET or SPECT image.
        data_range: The visible image's white, for 12-bit data or floats outside 0..1.
        palette: The Matplotlib colour map in which heat is shown; by default, ``inferno``.
        range: The two ends of the scale, in the unit that is shown, or else in the
            infrared image's own values. It gives many pictures one scale.
        colour_bar: Draw the scale, and mark the hottest and the coldest spot.
        emissivity: The surface's, in place of a radiometric file's own.
        distance: To the surface, in metres, in place of the file's own.
        reflected_temperature: Of what the surface mirrors, in °C, in place of the file's own.
        air_temperature: In °C, in place of the file's own.
        humidity: In percent, in place of the file's own.
        unit: ``celsius``, ``fahrenheit`` or ``kelvin``: that of values which state none, and the
            one in which temperatures are shown.
        show_unit: The one in which they are shown, if that is another.
        mirror: The thermal image has its left and right exchanged. Aligning finds that by itself,
            if the images show it.
        lens: With a matrix as ``transform``, an earlier result's ``lens``.
        crop: Keep only the part of the visible image that the thermal camera sees.
        measure: Texts such as ``"fuse=box:X,Y,WIDTH,HEIGHT"``, ``"spot:X,Y"``,
            ``"line:X1,Y1,X2,Y2"`` or ``"difference:fuse,Sp1"``, in the thermal image's own pixels.
            Those that the camera stored are added, and ``"camera"`` asks for just those.
        progress: Called as ``progress(stage, done, total)``.
        **options: The method's own options, such as ``strength``; ``fuselab list`` has them.

    Returns:
        The image, with the alignment that was used.

    Raises:
        FuselabError: An image or an option cannot be used.

    Examples:
        A warm square stands out of a dark scene.

        >>> import numpy as np, fuselab
        >>> ir, visible = np.full((2, 64, 64), 30, np.uint8)
        >>> ir[28:36, 28:36] = 200
        >>> image = fuselab.fuse_thermal(ir, visible).image
        >>> bool(image[32, 32] > 200), int(image[0, 0])
        (True, 30)
    """
    overrides = Overrides(
        emissivity=emissivity,
        distance=distance,
        reflected_temperature=reflected_temperature,
        air_temperature=air_temperature,
        humidity=humidity,
    )
    wants_scale = palette is not None or colour_bar or measure is not None
    settings = ThermalSettings(
        method=fitting_method(options, wants_scale=wants_scale) if method is None else method,
        options=options,
        polarity=polarity,
        colour_from=colour_from,
        data_range=data_range,
        align=align,
        transform=transform,
        lens=lens,
        points=points,
        palette=palette,
        range=range,
        colour_bar=colour_bar,
        overrides=overrides,
        unit=unit,
        show_unit=show_unit,
        mirror=mirror,
        crop=crop,
        measure=(measure,)
        if isinstance(measure, str)
        else None
        if measure is None
        else tuple(measure),
    )
    settings.check()
    sources = open_sources(ir, visible, settings)
    return fuse_pair(sources, settings, progress or no_progress).result


@dataclass(frozen=True, eq=False)
class Fused:
    """A result, with the rig to the visible image, and the rig to the result's own pixels."""

    result: ThermalResult
    rig: Rig
    on_result: Rig


def fuse_pair(sources: Sources, settings: ThermalSettings, progress: Progress) -> Fused:
    progress("Fusing", 0, 1)
    heat, thermal = sources.heat, sources.file.image
    _check_values(sources, settings)
    if sources.file.is_radiometric or sources.unit:
        settings = replace(settings, polarity="white-hot")  # whatever a picture of them shows
    asked = settings.measure is not None
    regions = [*sources.file.regions, *settings.regions]
    measurements = sources.measured(regions, settings.polarity) if asked else []
    if (scene := sources.scene) is None:
        scene, rig, settings = _alone(sources, settings, has_labels=asked or settings.colour_bar)
    else:
        pairs = [(heat, scene.pixels)]
        rig = find_rig(settings, heat.shape, scene.pixels.shape, pairs, sources.name, sources.hints)
    whole = slice(0, rig.visible_size[0]), slice(0, rig.visible_size[1])
    crop = thermal_view(rig) if settings.crop and sources.scene else whole
    pixels, to_result = scene.pixels[crop], translation(-np.array([crop[1].start, crop[0].start]))
    size = (pixels.shape[0], pixels.shape[1])
    on_result = replace(rig, matrix=to_result @ rig.matrix, visible_size=size)
    image = ThermalFuser(settings).fuse(
        heat,
        pixels,
        on_result,
        names=(sources.name, scene.name),
        unit=sources.unit,
        held=thermal.out_of_range,
        measurements=measurements,
    )
    metadata = sources.result_metadata(None if rig.lens else rig.matrix, to_result)
    if scene.known is not None:
        image, metadata = _with_no_data(image, scene.known[crop], metadata)
    result = ThermalResult(
        image=image,
        metadata=marked(metadata, Origin.RESULT),
        transforms=(rig.matrix, np.eye(3)),
        crop=crop,
        celsius=None if thermal.celsius is None else measured_on(thermal.celsius, on_result),
        measurements=tuple(measurements),
        lens=rig.lens,
        error=rig.error,
    )
    progress("Fusing", 1, 1)
    return Fused(result, rig, on_result)


def _check_values(sources: Sources, settings: ThermalSettings) -> None:
    """Without a unit, a number that was meant in degrees is far from the file's own."""
    if sources.unit:
        return
    cause, *remedies = sources.lack_of_temperatures()
    thresholds = {
        name: float(settings.options[name])
        for name in ("above", "below")
        if settings.options.get(name) is not None
    }
    if thresholds and sources.heat.ndim == 2 and sources.heat.dtype != np.uint8:
        low, high = float(np.nanmin(sources.heat)), float(np.nanmax(sources.heat))
        for value in thresholds.values():
            if low > max(_LEAST_COUNT, 2 * value):
                raise FuselabError(
                    f"{cause}, and its values run from {low:g} to {high:g}, far over {value:g}",
                    "give a threshold among them",
                    *remedies,
                )
    speaks_of_values = (
        thresholds or settings.limits or settings.colour_bar or settings.measure is not None
    )
    if speaks_of_values and sources.lacks_djis_program:
        warn(f"{cause}, so the scale is in the file's own values", *remedies)


def _alone(
    sources: Sources, settings: ThermalSettings, *, has_labels: bool
) -> tuple[Scene, Rig, ThermalSettings]:
    """With no photo, the heat in gray stands in for one, and a palette is laid over that."""
    heat, size = sources.heat, (sources.heat.shape[0], sources.heat.shape[1])
    times = math.ceil(_READABLE / max(size)) if has_labels else 1
    known = known_pixels(heat)
    gray = known * heat_levels(
        without_nan(heat), settings.polarity == "black-hot", TemporalSmoother(), known
    )
    gray = cv2.resize(gray[:, ::-1] if settings.mirror else gray, None, fx=times, fy=times)
    shown = (gray.shape[0], gray.shape[1])
    matrix = stretched(size, shown) @ (mirroring(size) if settings.mirror else np.eye(3))
    if settings.method != "overlay":
        settings = replace(settings, method="detail", options={"strength": 0})
    scene = Scene(cv2.merge([cast(gray, np.uint8)] * 3), sources.name, Metadata())
    return scene, Rig(matrix, size, shown, "similarity"), replace(settings, data_range=None)


def _with_no_data(image: Array, known: Array, metadata: Metadata) -> tuple[Array, Metadata]:
    """Where a map's photo has no data, neither has the result. So no other pixel may be 0."""
    least = 1 if image.dtype.kind in "ui" else np.finfo(image.dtype).tiny
    image = np.where(image == 0, image.dtype.type(least), image)
    image[~known] = 0
    return image, replace(metadata, geotiff=(*(metadata.geotiff or ()), (NO_DATA, ASCII, "0")))
