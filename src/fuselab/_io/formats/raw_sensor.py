"""Work on a RAW file that LibRaw has open: its gain maps, and its camera's own colours."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from ..._core.arrays import Array
from ..._core.light import to_srgb
from ..camera import Camera, DngTag
from ..exif import SHORT, SIGNED_RATIONAL
from .dng import GainMap

_COLOUR_MATRIX, _ILLUMINANT, _D65 = 50721, 50778, 21
_SRGB_FROM_XYZ = np.array(
    [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]]
)
_CLIPPING = 0.97, 0.995  # of a ceiling; demosaicing leaves clipped pixels a little under it


def apply_gain_maps(raw: Any, gain_maps: Sequence[GainMap]) -> None:
    """To the sensor's values, before LibRaw develops them."""
    if not gain_maps:
        return
    levels, is_mosaic = np.array(raw.black_level_per_channel, np.float32), raw.raw_image.ndim == 2
    colours: Any = raw.raw_colors_visible if is_mosaic else None
    linear = np.atleast_3d(raw.raw_image_visible)
    black = np.atleast_3d(levels[colours]) if is_mosaic else levels[: linear.shape[2]]
    for each in gain_maps:
        values = linear if each.stage else np.atleast_3d(raw.raw_image)
        floor = np.broadcast_to(black if each.stage else np.float32(0), values.shape)
        # LibRaw calls the second green 3.
        planes = np.where(colours == 3, 1, colours) if is_mosaic and each.stage == 2 else None
        each.apply(values, floor, raw.white_level, planes)


def describe_camera(
    raw: Any, balance: Sequence[float], calibration: tuple[DngTag, ...], orientation: int
) -> Camera:
    """It spoils the pixels of ``raw``."""
    if raw.num_colors == 1:
        return Camera(neutral=(1.0,), to_srgb=((1.0,),), tags=calibration, orientation=orientation)
    daylight, matrix = np.array(raw.daylight_whitebalance[:3]), _srgb_matrix(raw)
    if not any(tag[0] == _COLOUR_MATRIX for tag in calibration):
        from_xyz = np.linalg.inv(matrix) @ _SRGB_FROM_XYZ * (daylight.min() / daylight)[:, None]
        parts = [part for value in from_xyz.ravel() for part in (round(1e5 * value), 100_000)]
        calibration = (
            *(tag for tag in calibration if tag[0] != _ILLUMINANT),
            (_COLOUR_MATRIX, SIGNED_RATIONAL, 9, tuple(parts)),
            (_ILLUMINANT, SHORT, 1, _D65),
        )
    return Camera(
        neutral=tuple(min(balance[:3]) / gain for gain in balance[:3]),
        to_srgb=tuple(map(tuple, matrix.tolist())),
        tags=calibration,
        orientation=orientation,
    )


def _srgb_matrix(raw: Any) -> Array:
    """LibRaw does not tell every camera's, so a pattern is developed with and without it."""
    import rawpy

    black = max(raw.black_level_per_channel)
    pattern = black + (raw.white_level - black) * np.random.default_rng(0).uniform(0.36, 0.48, 997)
    raw.raw_image[...] = np.resize(pattern.astype(np.uint16), raw.raw_image.shape)
    plain = {"user_wb": [1] * 4, "gamma": (1, 1), "no_auto_bright": True, "adjust_maximum_thr": 0}
    own, srgb = (
        raw.postprocess(output_color=space, output_bps=16, half_size=True, **plain)
        .reshape(-1, 3)[::61]
        .astype(float)
        for space in (rawpy.ColorSpace.raw, rawpy.ColorSpace.sRGB)
    )
    unclipped = ((srgb > 0) & (srgb < 65535)).all(axis=1)
    return np.asarray(np.linalg.lstsq(own[unclipped], srgb[unclipped])[0].T)


def saturation(raw: Any) -> int | None:
    """Above black. Some cameras clip below the most that their files can hold, and say where."""
    stated = min(raw.camera_white_level_per_channel or [0])
    is_lower = 0.75 * raw.white_level < stated < raw.white_level
    return int(stated - min(raw.black_level_per_channel)) if is_lower else None


def raise_clipped(levels: Array, camera: Camera) -> None:
    """A channel that clipped is raised to the pixel's brightest, in place.

    Blending or dimming would otherwise take it back under the ceiling, and turn a white magenta.
    """
    if levels.ndim == 2:
        return
    starts, ends = (65535 * to_srgb(share * camera.ceilings) for share in _CLIPPING)
    places = cv2.inRange(levels, np.zeros(3), starts.astype(float)) == 0
    near = levels[places].astype(np.float32)
    share = ((near - starts) / (ends - starts)).clip(0, 1)
    levels[places] = near + share * (near.max(axis=1, keepdims=True) - near)
