"""Stacking, as Python programs call it."""

from collections.abc import Callable
from os import PathLike, fspath
from typing import Any

from numpy.typing import DTypeLike

from .._core.arrays import Array, FilePath
from .._core.errors import FuselabError
from .._core.work import Progress, no_progress
from .._io.inputs import FramesLike
from .fusion import Observer
from .methods import DEFAULT_STACK_METHOD
from .open import open_source
from .result import StackResult, check_type
from .run import Run
from .settings import ALL_FRAMES, StackSettings


def fuse_stack(
    frames: FramesLike,
    *,
    method: str = DEFAULT_STACK_METHOD,
    subject: str = "auto",
    align: str = "auto",
    reference: int | None = None,
    crop: bool | None = None,
    match_exposure: bool | None = None,
    dust: bool = True,
    dark: FilePath | None = None,
    flat: FilePath | None = None,
    select: slice | None = None,
    channel: int | None = None,
    time: int | None = None,
    guide_channel: int | None = None,
    axes: str | None = None,
    position: int | None = None,
    z_step: float | None = None,
    raw: bool = False,
    hdr: bool = False,
    slabs: int | None = None,
    dtype: DTypeLike | None = None,
    data_range: float | None = None,
    progress: Progress | None = None,
    on_step: Callable[[str, Array], None] | None = None,
    **options: Any,
) -> StackResult:
    """Fuse frames taken at different focus into one image that is sharp throughout.

    Args:
        frames: Two or more arrays or files; or a folder, a multi-page TIFF or a video. An array
            of frames may be lazy, like Dask's or Zarr's, and is then read a frame at a time.
        method: A name from ``fuselab list``.
        subject: ``photo``, or ``specimen``, whose slices may show different things and whose
            values are data. With ``auto``, what the files state decides, and else the pixels.
        align: ``auto``, ``none``, ``translation``, ``similarity``, ``affine`` or ``homography``;
            or ``local``, which also follows parts that move, as ``auto`` does if it sees any.
        reference: The frame whose geometry and metadata the result has; by default the middle one.
        crop: Keep only the area that all frames cover, rather than the whole reference frame.
            By default a photo is cropped, and a specimen is not.
        match_exposure: Even out exposure and white balance first; by default, for a photo, and if
            the method wants it.
        dust: Remove the dust spots and hot pixels that stay on the sensor while the frames move.
        dark: A picture taken with no light, or a folder of them, to subtract from each frame.
        flat: A picture of an evenly lit blank, or a folder of them, to divide each frame by.
        select: The frames to use, such as ``slice(10, 50, 2)``.
        channel: Which channel of a microscope file to fuse, from 0. Needed if it has several.
        time: Which of its time points, from 0. Needed if it has several.
        guide_channel: The channel that decides alignment and focus for ``channel``.
        axes: What the axes of an array or a mislabelled file are, such as ``"CZYX"``.
        position: Which stage position or scene of a microscope file to fuse, from 0.
        z_step: Micrometres between frames, for the height; by default what the file states.
        raw: Give the linear colours of RAW frames, with no white balance, to ``write`` as a DNG.
        hdr: Merge the exposure bracket at each focus. The image is linear light in floats, with 1
            for the middle exposure's white; or an exposure fusion, if ``dtype`` is a whole number.
        slabs: Stack overlapping runs of this many frames, and then those.
        dtype: The image's type: ``uint8``, ``uint16`` or ``float32``; by default the frames'.
        data_range: The value of white, if the type does not tell it. Any values work without it.
        progress: Called as ``progress(stage, done, total)``.
        on_step: Called as ``on_step(name, picture)`` with each stage's picture, on 0..1.
        **options: The method's own options, which ``fuselab list`` describes.

    Returns:
        The image, with its maps and its alignment.

    Raises:
        FuselabError: A frame or an option cannot be used.

    Examples:
        Two frames, each sharp in one half, give an image that is sharp in both.

        >>> import cv2, numpy as np, fuselab
        >>> sharp = np.random.default_rng(0).integers(0, 256, (64, 128), np.uint8)
        >>> soft = cv2.GaussianBlur(sharp, (0, 0), 2)
        >>> left = np.hstack([sharp[:, :64], soft[:, 64:]])
        >>> right = np.hstack([soft[:, :64], sharp[:, 64:]])
        >>> result = fuselab.fuse_stack([left, right], align="none")
        >>> result.depth[32, [20, 100]].round().tolist()
        [0.0, 1.0]

    References:
        P. J. Burt and E. H. Adelson, "The Laplacian pyramid as a compact image code", IEEE
        Transactions on Communications 31 (1983).
    """
    if not isinstance(select, slice | None):
        raise FuselabError(f"select is {select!r}", "give a slice, such as slice(10, 50, 2)")
    for name, path in {"dark": dark, "flat": flat}.items():
        if not isinstance(path, str | PathLike | None):
            raise FuselabError(f"{name} is of type {type(path).__name__}", "name a file or folder")
    check_type(dtype)
    settings = StackSettings(
        method=method,
        options=options,
        subject=subject,
        align=align,
        reference=reference,
        crop=crop,
        match_exposure=match_exposure,
        dust=bool(dust),
        dark=None if dark is None else fspath(dark),
        flat=None if flat is None else fspath(flat),
        select=ALL_FRAMES if select is None else (select.start, select.stop, select.step),
        channel=channel,
        time=time,
        guide_channel=guide_channel,
        data_range=data_range,
        axes=axes,
        position=position,
        z_step=z_step,
        raw=bool(raw),
        hdr=bool(hdr),
        slabs=slabs,
    )
    observer = Observer(progress or no_progress, on_step)
    source = open_source(frames, settings)
    run = Run.start(source, settings, observer.progress)
    run.warn()
    return run.fuse(source, settings, observer, dtype)
