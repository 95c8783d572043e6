"""Fusing an infrared image with a visible one."""

from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from .._align.rig import Rig
from .._core.arrays import Array, FilePath, check_image
from .._core.errors import FuselabError
from .._core.work import Progress, no_progress
from .._io.metadata import Metadata
from .._io.origin import Origin, marked
from .._io.read import identify, read_header
from .fuser import ThermalFuser
from .methods import DEFAULT_THERMAL_METHOD
from .registration import find_rig
from .settings import ThermalSettings


@dataclass(frozen=True, kw_only=True, eq=False)
class ThermalResult:
    """What :func:`fuse_thermal` made.

    Attributes:
        image: The fused image, of the visible image's size and type.
        metadata: The visible image's, for :func:`write`.
        transforms: For the infrared image and then the visible one, the 3x3 matrix that takes its
            ``(x, y, 1)`` to the visible image's. The first can be given again as ``transform``.
        crop: The ``(rows, columns)`` slices of the visible image that ``image`` covers: all of it.
    """

    image: Array = field(repr=False)
    metadata: Metadata
    transforms: tuple[Array, ...] = field(repr=False)
    crop: tuple[slice, slice]


def fuse_thermal(
    ir: Array | FilePath,
    visible: Array | FilePath,
    *,
    method: str = DEFAULT_THERMAL_METHOD,
    align: str | None = None,
    transform: Array | FilePath | None = None,
    points: FilePath | None = None,
    polarity: str = "white-hot",
    colour_from: str = "visible",
    data_range: float | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> ThermalResult:
    """Fuse an infrared image with a visible one, so that warm targets stand out in the scene.

    Args:
        ir: An array or a file, of any type and range: levels, counts or temperatures.
        visible: An array or a file. Where the infrared does not reach, it shows alone.
        method: A name from ``fuselab list``.
        align: ``auto``, ``none``, ``translation``, ``similarity``, ``affine`` or ``homography``.
            By default, ``none`` for images of one size and ``auto`` for others. ``none`` stretches
            the infrared image over the visible one.
        transform: In place of ``align``: a file saved by ``fuselab thermal --save-transform``, or
            the 3x3 matrix that takes infrared ``(x, y, 1)`` to visible pixels.
        points: A CSV file of ``ir_x``, ``ir_y``, ``visible_x`` and ``visible_y`` to align by.
        polarity: How the infrared image shows heat: ``white-hot`` or ``black-hot``.
        colour_from: ``visible``, or ``ir`` to keep the colours of a PET or SPECT image.
        data_range: The visible image's white, for 12-bit data or floats outside 0..1.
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
    settings = ThermalSettings(
        method=method,
        options=options,
        polarity=polarity,
        colour_from=colour_from,
        data_range=data_range,
        align=align,
        transform=transform,
        points=points,
    )
    settings.check()
    return fuse_pair(ir, visible, settings, progress or no_progress)[0]


def fuse_pair(
    ir: Array | FilePath, visible: Array | FilePath, settings: ThermalSettings, progress: Progress
) -> tuple[ThermalResult, Rig]:
    progress("Fusing", 0, 1)
    heat, ir_name, _ = _load(ir, "the infrared image")
    scene, visible_name, metadata = _load(visible, "the visible image")
    rig = find_rig(settings, heat.shape, scene.shape, [(heat, scene)], ir_name)
    result = ThermalResult(
        image=ThermalFuser(settings).fuse(heat, scene, rig.matrix, names=(ir_name, visible_name)),
        metadata=marked(metadata, Origin.RESULT),
        transforms=(rig.matrix, np.eye(3)),
        crop=(slice(0, scene.shape[0]), slice(0, scene.shape[1])),
    )
    progress("Fusing", 1, 1)
    return result, rig


def _load(image: Array | FilePath, role: str) -> tuple[Array, str, Metadata]:
    if not isinstance(image, str | PathLike):
        return check_image(image, role), role, Metadata()
    path = Path(image)
    if path.is_dir() or identify(path) == "video":
        raise FuselabError(
            f"{path}: is not one image", "use 'fuselab thermal' for folders and videos"
        )
    frame = read_header(path)
    return frame.load(), str(path), frame.metadata()
