"""Fusing an infrared image with a visible one."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._align.infrared import measured_on
from .._align.rig import Rig
from .._core.arrays import Array, FilePath
from .._core.errors import warn
from .._core.work import Progress, no_progress
from .._io.metadata import Metadata
from .._io.origin import Origin, marked
from .._io.radiometry import Overrides
from .._io.thermal import is_dji
from .fuser import ThermalFuser
from .methods import DEFAULT_THERMAL_METHOD
from .registration import find_rig
from .settings import ThermalSettings
from .sources import Sources, open_sources


@dataclass(frozen=True, kw_only=True, eq=False)
class ThermalResult:
    """What ``fuse_thermal`` made.

    Attributes:
        image: The fused image, of the visible image's size and type.
        metadata: The visible image's, for ``write``, with the infrared file's GPS position,
            XMP and georeference where the visible image has none.
        transforms: For the infrared image and then the visible one, the 3x3 matrix that takes its
            ``(x, y, 1)`` to the visible image's. The first can be given again as ``transform``.
        crop: The ``(rows, columns)`` slices of the visible image that ``image`` covers: all of it.
        celsius: The temperature at each pixel of ``image``, with NaN outside the thermal view, or
            ``None`` if the infrared file gives no temperatures.
    """

    image: Array = field(repr=False)
    metadata: Metadata
    transforms: tuple[Array, ...] = field(repr=False)
    crop: tuple[slice, slice]
    celsius: Array | None = field(default=None, repr=False)


def fuse_thermal(
    ir: Array | FilePath,
    visible: Array | FilePath | None = None,
    *,
    method: str = DEFAULT_THERMAL_METHOD,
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
    progress: Progress | None = None,
    **options: Any,
) -> ThermalResult:
    """Fuse an infrared image with a visible one, so that warm targets stand out in the scene.

    Args:
        ir: An array or a file, of any type and range: levels, counts or temperatures. A file is
            read as by ``read_thermal``. NaN marks pixels that were not measured.
        visible: An array or a file; by default, the photo in a FLIR file. Where the infrared does
            not reach, it shows alone.
        method: A name from ``fuselab list``.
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
        range: The two ends of the scale, in °C if the file gives temperatures, and else in the
            infrared image's own values. It gives many pictures one scale.
        colour_bar: Draw the scale, and mark the hottest and the coldest spot.
        emissivity: The surface's, in place of a FLIR file's own.
        distance: To the surface, in metres, in place of a FLIR file's own.
        reflected_temperature: Of what the surface mirrors, in °C, in place of a FLIR file's own.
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
        emissivity=emissivity, distance=distance, reflected_temperature=reflected_temperature
    )
    settings = ThermalSettings(
        method=method,
        options=options,
        polarity=polarity,
        colour_from=colour_from,
        data_range=data_range,
        align=align,
        transform=transform,
        points=points,
        palette=palette,
        range=range,
        colour_bar=colour_bar,
        overrides=overrides,
    )
    settings.check()
    sources = open_sources(ir, visible, settings)
    return fuse_pair(sources, settings, progress or no_progress)[0]


def fuse_pair(
    sources: Sources, settings: ThermalSettings, progress: Progress
) -> tuple[ThermalResult, Rig]:
    progress("Fusing", 0, 1)
    heat, scene, names = sources.heat, sources.scene, sources.names
    if not sources.in_celsius and is_dji(sources.ir_metadata) and _speaks_of_values(settings):
        cause, remedy = sources.lack_of_temperatures()
        warn(f"{cause}, so the scale is in the file's own values", remedy)
    rig = find_rig(settings, heat.shape, scene.shape, [(heat, scene)], names[0], sources.hints)
    if sources.radiometric:  # counts rise with heat, whatever the picture shows
        settings = replace(settings, polarity="white-hot")
    fuser = ThermalFuser(settings)
    result = ThermalResult(
        image=fuser.fuse(heat, scene, rig.matrix, names=names, in_celsius=sources.in_celsius),
        metadata=marked(sources.result_metadata(rig.matrix), Origin.RESULT),
        transforms=(rig.matrix, np.eye(3)),
        crop=(slice(0, scene.shape[0]), slice(0, scene.shape[1])),
        celsius=measured_on(heat, rig.matrix, scene.shape[:2]) if sources.in_celsius else None,
    )
    progress("Fusing", 1, 1)
    return result, rig


def _speaks_of_values(settings: ThermalSettings) -> bool:
    return bool(settings.limits or settings.colour_bar or {"above", "below"} & {*settings.options})
