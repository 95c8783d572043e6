"""The only place where a result's type is chosen and made."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import cv2
import numpy as np
from numpy.typing import DTypeLike

from .._core.arrays import Array, cast, convert_depth
from .._core.deferred import Deferred
from .._core.errors import FuselabError, warn
from .._core.ranges import warn_if_dim
from .._filters.fill import blanked
from .._filters.planes import in_bands
from .._io.metadata import Metadata
from .._io.origin import Origin, marked
from .check import Finding
from .depth.estimate import DepthMap
from .fusion import Fusion
from .plan import Plan
from .source import FrameSource

BIT_DEPTHS = {8: np.uint8, 16: np.uint16, 32: np.float32}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class StackResult:
    """What ``fuse_stack`` made. Frame indices count the selected frames, from 0.

    The maps are worked out when they are first read. That needs no frame again.

    Attributes:
        image: The fused image, of the frames' type unless it is a sum, merges brackets, or another
            was asked for.
        metadata: The reference frame's, for ``write``.
        transforms: For each frame, the 3x3 matrix that takes its ``(x, y, 1)`` to the reference's.
        crop: The ``(rows, columns)`` slices of the reference frame that ``image`` covers.
        depth: For each pixel, the frame index at which it is sharp (float32), or ``None``.
        confidence: For each pixel, how clear that choice was (0..1), or ``None``.
        reference: The index of the frame whose geometry the image has.
        dropped: The indices of the frames that were left out.
        height: For each pixel, micrometres from the first frame (float32), with NaN where nothing
            was in focus; or ``None`` if there is no depth or no Z step.
        spots: The ``(x, y)`` on the sensor of each dust spot and hot pixel that was removed.
        subject: ``"photo"`` or ``"specimen"``, as it was stated or concluded.
        findings: The places where the frames do not explain the image, with the largest first.
            Each has a ``box`` (left, top, right, bottom), the ``frames`` concerned and a ``cause``.
    """

    image: Array
    metadata: Metadata
    transforms: tuple[Array, ...]
    crop: tuple[slice, slice]
    depth: Deferred[Array] = Deferred()
    confidence: Deferred[Array] = Deferred()
    reference: int
    dropped: tuple[int, ...]
    height: Deferred[Array] = Deferred(optional=True)
    spots: tuple[tuple[float, float], ...] = ()
    subject: str = "photo"
    findings: tuple[Finding, ...] = ()

    def __repr__(self) -> str:
        shown = ("metadata", "crop", "reference", "dropped")
        return f"StackResult({', '.join(f'{name}={getattr(self, name)!r}' for name in shown)})"

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in vars(self)}


def finish(
    fusion: Fusion,
    source: FrameSource,
    plan: Plan,
    findings: list[Finding],
    dtype: DTypeLike | None = None,
    recorded: Array | None = None,
) -> StackResult:
    """Give the image ``dtype``, or else the frames' type, and say how it was made.

    ``recorded`` marks the pixels that some frame has a value for, if any frame lacks one.
    """
    image = fusion.image
    if not source.levels.are_stored and not fusion.is_stored:
        image = source.levels.stored(cast(image, source.dtype))
    if recorded is not None:
        where = recorded if image.ndim == 2 else recorded[..., None]
        image = blanked(image, recorded) if source.levels.has_nan else image * where
    metadata = marked(source.frames[plan.reference].metadata(), Origin.RESULT)
    if source.light:
        wanted = None if dtype is None else np.dtype(dtype)
        image, metadata = source.light.result(in_type(image, source, np.uint16), metadata, wanted)
    elif fusion.is_stored and image.dtype != source.dtype:
        image = _sum_in_type(image, source.name, dtype)
    else:
        image = in_type(image, source, source.dtype if dtype is None else dtype)
    depth_map = fusion.depth_map
    depth = (lambda: depth_map().depth) if depth_map and fusion.depth is None else fusion.depth
    return StackResult(
        image=image,
        metadata=metadata,
        transforms=plan.transforms,
        crop=plan.crop,
        depth=depth,
        confidence=fusion.confidence,
        reference=plan.reference,
        dropped=tuple(sorted(plan.left_out)),
        height=partial(_height, depth_map, source.z_step) if depth_map and source.z_step else None,
        spots=(*((s.x, s.y) for s in plan.marks.shadows), *plan.marks.hot_pixels),
        subject=plan.subject,
        findings=tuple(findings),
    )


def _sum_in_type(total: Array, name: str, dtype: DTypeLike | None) -> Array:
    """A sum has no white to be scaled by, so it keeps its values or is refused."""
    wanted = np.dtype(total.dtype if dtype is None else dtype)
    image = total.astype(wanted)
    if wanted.kind != "f" and not np.array_equal(image, total):
        raise FuselabError(
            f"{name}: its sum reaches {total.max()}, which {wanted} cannot hold",
            "write a TIFF, and let the sum choose its type",
        )
    return image


def _height(depth_map: Callable[[], DepthMap], z_step: float) -> Array:
    found = depth_map()
    return blanked(found.depth * np.float32(z_step), found.in_focus)


def check_type(dtype: DTypeLike | None) -> None:
    if dtype is not None and not any(np.dtype(kind) == dtype for kind in BIT_DEPTHS.values()):
        raise FuselabError(f"dtype is {dtype}", "use uint8, uint16 or float32")


def in_type(values: Array, source: FrameSource, dtype: DTypeLike) -> Array:
    """Values on the frames' scale, such as a fusion or an aligned frame, as an image of a type."""
    wanted = np.dtype(dtype)
    if source.dtype == np.uint8 and wanted != np.uint8:  # the blend has more than 8 bits to give
        return _converted(values, wanted, source.white)
    # Rounding to the frames' type first makes every export of one result agree.
    image = _converted(values, source.dtype, None)
    if wanted == source.dtype:
        return image
    if source.levels.has_nan and wanted.kind != "f":
        warn(f"{source.name}: {wanted} cannot hold its NaN, so they are black")
        image = np.nan_to_num(image, nan=-np.inf)
    if not source.levels.has_white:
        return cast(image, wanted) if wanted.kind == "f" else _stretched(image, source, wanted)
    if wanted == np.uint8:
        warn_if_dim(image, source.name, source.data_range)
    # A white that was guessed from 16-bit pixels would differ between channels.
    white = source.data_range or (65535 if source.dtype == np.uint16 else 1)
    return _converted(image, wanted, white)


def _stretched(image: Array, source: FrameSource, dtype: np.dtype[Any]) -> Array:
    black, white = source.levels.stored(np.array([source.levels.black, source.levels.white]))
    warn(
        f"{source.name}: its values from {black:g} to {white:g} are stretched to fill {dtype}",
        "to measure them, keep the frames' own type",
    )
    return _converted(image - black, dtype, white - black)


def _converted(values: Array, dtype: np.dtype[Any], white: float | None) -> Array:
    """Rescale ``white``, if given, to the type's. Bands of rows spare a full-size temporary."""
    if white is None and values.dtype == dtype and values.flags.c_contiguous:
        return values
    image = np.empty(values.shape, dtype)

    def convert(rows: slice) -> None:
        band = values[rows]
        if band.ndim == 3 and band.dtype == np.float32 and not band.flags.c_contiguous:
            band = cv2.merge(list(np.moveaxis(band, -1, 0)))  # several times NumPy's speed
        image[rows] = cast(band, dtype) if white is None else convert_depth(band, dtype, white)

    in_bands(convert, values.shape[:2])
    return image
