"""Colours that a file states without an ICC profile, as a profile that any viewer honours."""

import io
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from .._core.light import from_srgb
from .exif import COLOUR_SPACE, Exif

Chromaticities = tuple[float, ...]
"""x and y of white, red, green and blue."""

_D65, _D50 = (0.3127, 0.3290), (0.3457, 0.3585)
SRGB = (*_D65, 0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_ADOBE_RGB = (*_D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_ADOBE_GAMMA = 563 / 256
_P3 = (0.680, 0.320, 0.265, 0.690, 0.150, 0.060)
# The code points of ITU-T H.273. Video's older primaries are shown as sRGB's, and its usual curves
# as sRGB's curve, which ``None`` stands for.
_PRIMARIES = {
    **dict.fromkeys((0, 1, 2, 5, 6, 7), SRGB),
    9: (*_D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, *_P3),
    12: (*_D65, *_P3),
}
_GAMMAS = {**dict.fromkeys((0, 1, 2, 6, 7, 13, 14, 15)), 4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_INTEROP_INDEX, _SONY_ADOBE_RGB = 1, 2
_PROFILE_DATE = slice(24, 36)


def cicp_of(primaries: int, transfer: int) -> bytes | None:
    """The code points as PNG stores them for full-range RGB, or ``None`` if they mean sRGB."""
    plain = _PRIMARIES.get(primaries) == SRGB and _GAMMAS.get(transfer, 0) is None
    return None if plain else bytes([primaries & 255, transfer & 255, 0, 1])


def profile_from_cicp(cicp: bytes | None, *, colour: bool) -> bytes | None:
    """``None`` also for HDR's curves and for a narrow range, which such a profile cannot state."""
    if not cicp or cicp[0] not in _PRIMARIES or cicp[1] not in _GAMMAS or not cicp[3]:
        return None
    return profile_of(_PRIMARIES[cicp[0]], _GAMMAS[cicp[1]], colour=colour)


def profile_from_exif(exif: Exif) -> bytes | None:
    """A camera set to Adobe RGB says so by the DCF standard's index, and embeds no profile."""
    index = exif.interop.get(_INTEROP_INDEX, (0, b""))[1]
    space = exif.photo.get(COLOUR_SPACE, (0, None))[1]
    is_adobe = isinstance(index, bytes) and index.startswith(b"R03") and space != 1
    if is_adobe or space == _SONY_ADOBE_RGB:
        return profile_of(_ADOBE_RGB, _ADOBE_GAMMA, colour=True)
    return None


@lru_cache(maxsize=8)
def profile_of(points: Chromaticities, gamma: float | None, *, colour: bool) -> bytes | None:
    """``gamma`` takes values to light. sRGB, and what passes for it, needs no profile."""
    if np.allclose(points, SRGB, atol=0.002) and abs((gamma or 2.2) - 2.2) < 0.02:
        return None
    import imagecodecs

    srgb_curve = from_srgb(np.linspace(0, 1, 1024, dtype=np.float32))
    white, *primaries = ((x, y, 1.0) for x, y in zip(points[::2], points[1::2], strict=True))
    profile = bytearray(
        imagecodecs.cms_profile(
            "rgb" if colour else "gray",
            whitepoint=white,
            primaries=np.ravel(primaries).tolist() if colour else None,
            gamma=gamma,
            transferfunction=None if gamma else srgb_curve,
        )
    )
    # The same input must give the same bytes, so the profile's date is fixed.
    profile[_PROFILE_DATE] = np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes()
    return bytes(profile)


def linear_profile(icc: bytes | None, *, colour: bool) -> bytes | None:
    """That of linear light in another profile's primaries, or else in sRGB's."""
    from PIL.ImageCms import ImageCmsProfile

    points: Chromaticities = SRGB
    with suppress(OSError, TypeError):  # it is damaged, or has tables in place of primaries
        if icc and colour and not is_srgb(icc):
            own = ImageCmsProfile(io.BytesIO(icc)).profile
            colorants: Any = own.red_colorant, own.green_colorant, own.blue_colorant
            points = (*_D50, *(value for each in colorants for value in each[1][:2]))
    return profile_of(points, 1.0, colour=colour)


def is_srgb(profile: bytes) -> bool:
    return b"sRGB" in profile or "sRGB".encode("utf-16-be") in profile
