"""Fusing a whole volume along Z: every channel, time point and position."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import DTypeLike

from .._core.arrays import Array
from .._core.errors import Advice, FuselabError
from .._core.work import Progress, no_progress
from .._io.array_frames import is_array
from .._io.axes import dimension_names, volume_axes
from .fusion import Observer
from .methods import DEFAULT_STACK_METHOD
from .open import open_hyperstack
from .result import StackResult, check_type
from .run import Run
from .settings import StackSettings


def project(
    volume: Any,
    *,
    axes: str | None = None,
    method: str = DEFAULT_STACK_METHOD,
    subject: str = "auto",
    align: str = "auto",
    reference: int | None = None,
    match_exposure: bool | None = None,
    dust: bool = True,
    guide_channel: int | None = None,
    dtype: DTypeLike | None = None,
    data_range: float | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Any:
    """Fuse a volume along Z, keeping its channels, time points and positions apart.

    Nothing is cropped, so every other axis keeps its length and its place.

    Args:
        volume: A NumPy, Dask, Zarr or xarray array. A lazy one is read a slice at a time.
        axes: A letter for each axis: ``Z``, ``Y``, ``X``, ``C`` (channel), ``T`` (time), ``P``
            (position) or ``S`` (RGB). By default an xarray's names decide, and else it is ``ZYX``.
        method: A name from ``fuselab list``.
        subject: ``auto``, ``photo`` or ``specimen``, as in ``fuse_stack``.
        align: As in ``fuse_stack``. The channels of a time point are moved together.
        reference: The slice whose geometry the result has; by default the middle one.
        match_exposure: Even out the slices' brightness first; by default, the method decides.
        dust: Remove dust and hot pixels from slices that move, as in ``fuse_stack``.
        guide_channel: The channel that decides alignment and focus for all.
        dtype: The result's type: ``uint8``, ``uint16`` or ``float32``; by default the volume's.
        data_range: The value of white, as in ``fuse_stack``.
        progress: Called as ``progress(stage, done, total)``.
        **options: The method's own options, which ``fuselab list`` describes.

    Returns:
        A NumPy array without the Z axis. For an xarray it is an xarray, with the same name and
        attributes, and all the coordinates that do not depend on Z.

    Raises:
        FuselabError: The axes are not clear, or a slice or an option cannot be used.

    Examples:
        >>> import numpy as np, fuselab
        >>> volume = np.random.default_rng(0).integers(0, 4096, (48, 64, 5, 2), np.uint16)
        >>> fuselab.project(volume, axes="YXZC", align="none").shape
        (48, 64, 2)
    """
    if not is_array(volume):
        raise FuselabError(
            f"the volume is a {type(volume).__name__}", "give an array, or call fuse_stack"
        )
    check_type(dtype)
    settings = StackSettings(
        method=method,
        options=options,
        subject=subject,
        align=align,
        reference=reference,
        match_exposure=match_exposure,
        dust=bool(dust),
        guide_channel=guide_channel,
        data_range=data_range,
        axes=axes,
    )
    projection = project_volume(volume, settings, Observer(progress or no_progress), dtype)
    if not (names := dimension_names(volume)):
        return projection.image
    z = names[projection.z_axis]
    along_z = [name for name, coordinate in volume.coords.items() if z in coordinate.dims]
    return volume.drop_vars(along_z).isel({z: 0}).copy(deep=False, data=projection.image)


@dataclass(frozen=True)
class Projection:
    """The arrays have the volume's axes in their order, but for Z. The height has no RGB axis."""

    image: Array
    height: Array | None
    z_axis: int


def project_volume(
    volume: Any,
    settings: StackSettings,
    observer: Observer,
    dtype: DTypeLike | None = None,
    *,
    height: bool = False,
) -> Projection:
    letters = volume_axes(volume, settings.axes, "the array")
    if "Z" not in letters:
        raise FuselabError(
            f"the array: its axes {letters} have no Z", Advice("say which it is with {axes}")
        )
    sizes = dict(zip(letters, volume.shape, strict=True))
    kept = letters.replace("Z", "")
    image, heights = _Planes(kept, sizes), _Planes(kept.replace("S", ""), sizes)
    settings = replace(settings, axes=letters, crop=False)
    for place, result in _results(volume, sizes.get("P", 1), settings, observer, dtype, height):
        image.put(place, result.image)
        if height and result.height is not None:
            heights.put(place, result.height)
    assert image.array is not None
    return Projection(image.array, heights.array, letters.index("Z"))


def _results(
    volume: Any,
    positions: int,
    settings: StackSettings,
    observer: Observer,
    dtype: DTypeLike | None,
    maps: bool,
) -> Iterator[tuple[dict[str, int], StackResult]]:
    for position in range(positions or 1):
        hyperstack = open_hyperstack(volume, replace(settings, position=position))
        for time, channels in enumerate(hyperstack.time_points):
            run = Run.start(channels[0], settings, observer.progress)
            run.warn()
            for channel, source in enumerate(channels):
                result = run.fuse(source, settings, observer, dtype, maps=maps)
                yield {"P": position, "T": time, "C": channel}, result


class _Planes:
    """An array that is filled a plane at a time, and takes the first plane's type."""

    def __init__(self, letters: str, sizes: dict[str, int]) -> None:
        self._letters, self._sizes = letters, sizes
        self.array: Array | None = None

    def put(self, place: dict[str, int], plane: Array) -> None:
        if self.array is None:
            self.array = np.empty([self._sizes[letter] for letter in self._letters], plane.dtype)
        within = ["YXS".index(letter) for letter in self._letters if letter in "YXS"]
        index = tuple(place.get(letter, slice(None)) for letter in self._letters)
        self.array[index] = (np.atleast_3d(plane) if len(within) == 3 else plane).transpose(within)
