"""What the samples of a TIFF page mean."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..._core.arrays import Array
from ..._core.errors import FuselabError
from ..exif import ORIENTATION
from ..frame import displayed, displayed_shape, opaque_in, warn_of_extra_samples
from .tiff_data import check_decodable

_MIN_IS_WHITE, _MIN_IS_BLACK, _RGB, _PALETTE, _YCBCR = 0, 1, 2, 3, 6
_JPEG_COMPRESSIONS = (6, 7)
ALPHAS = (1, 2)
"""The kinds of extra sample that state transparency: premultiplied, and not."""
_MOST_SAMPLES = 64  # Photoshop allows 56 channels
_SMOOTH_STEP = 16  # Fire's mean step is 3, and a photo's is several times this
INVERTED_GRAY = np.tile(np.arange(255, -1, -1, dtype=np.uint8), (3, 1))


@dataclass(frozen=True)
class PageLayout:
    """Turns the samples of a page, and of all pages like it, into gray or RGB.

    Attributes:
        palette: The colour that each sample stands for.
        lut: Instead, the (3, 256) colours in which measured values are only shown.
    """

    page: Any
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    orientation: int
    palette: Array | None
    lut: Array | None

    @classmethod
    def of(cls, page: Any, path: Path, *, measured: bool) -> "PageLayout":
        """``measured``: the values are intensities, and a palette only tints them on screen."""
        check_decodable(page, path)
        kind = page.photometric
        if kind == _YCBCR and page.compression in _JPEG_COMPRESSIONS and page.planarconfig == 1:
            kind = _RGB  # the JPEG decoder converts it
        known = kind in (_MIN_IS_WHITE, _MIN_IS_BLACK, _RGB, _PALETTE)
        if not known or page.dtype is None or page.dtype.kind == "c":
            name = getattr(kind, "name", str(kind)).replace("SEPARATED", "CMYK")
            raise FuselabError(f"{path}: holds {name} pixels", "save it as gray or RGB")
        if kind == _MIN_IS_WHITE and page.dtype.kind not in "bu" and not measured:
            raise FuselabError(f"{path}: zero is white but black is undefined", "save it as gray")
        if page.imagedepth > 1 or (kind != _RGB and page.samplesperpixel > 2):
            raise FuselabError(
                f"{path}: packs several planes into one page", "save it as ImageJ or OME-TIFF"
            )
        if kind == _RGB and not 3 <= page.samplesperpixel <= _MOST_SAMPLES:
            raise ValueError(f"RGB with {page.samplesperpixel} samples a pixel")
        palette = _colour_map(page).T if kind == _PALETTE and not measured else None
        lut = _lut(page) if measured and kind != _RGB else None
        stated = page.tags.valueof(ORIENTATION, 1)
        orientation = int(stated) if stated in range(1, 9) else 1
        colour = kind == _RGB or palette is not None
        shape = displayed_shape(
            path, page.imagelength, page.imagewidth, colour=colour, orientation=orientation
        )
        dtype = np.dtype(np.uint8 if palette is not None or page.dtype == bool else page.dtype)
        if dtype == np.float16:
            dtype = np.dtype(np.float32)
        return cls(page, shape, dtype, orientation, palette, lut)

    @property
    def _colour_samples(self) -> int:
        return 3 if len(self.shape) == 3 and self.palette is None else 1

    @property
    def alpha(self) -> int | None:
        """Which sample of a pixel is its alpha."""
        extras = zip(
            range(self._colour_samples, self.page.samplesperpixel),
            self.page.extrasamples,
            strict=False,
        )
        return next((index for index, kind in extras if kind in ALPHAS), None)

    def _by_pixel(self, samples: Array) -> Array:
        samples = samples.reshape(self.page.shape)
        return np.moveaxis(samples, 0, -1) if self.page.axes.startswith("S") else samples

    def opaque(self, samples: Array, name: str) -> Array | None:
        assert self.alpha is not None
        return opaque_in(self._by_pixel(samples)[..., [0, self.alpha]], name, self.orientation)

    def pixels(self, samples: Array, name: str) -> Array:
        page, samples, count = self.page, self._by_pixel(samples), self._colour_samples
        if samples.ndim == 3 and samples.shape[2] > count:
            if others := [n for n in range(count, samples.shape[2]) if n != self.alpha]:
                warn_of_extra_samples(samples[..., others], name)
            samples = samples[..., :3] if count == 3 else samples[..., 0]
        if self.palette is not None:
            return displayed(self.palette.take(samples, axis=0), name, self.orientation)
        samples = samples.astype(self.dtype, copy=False)
        if page.photometric == _MIN_IS_WHITE and self.lut is None:
            samples = (2**page.bitspersample - 1) - samples
        if self.dtype == np.uint8 and (bits := np.array(page.bitspersample)).max() < 8:
            samples = np.rint(samples * (255 / (2**bits - 1))).astype(np.uint8)
        return displayed(samples, name, self.orientation)


def _colour_map(page: Any) -> Array:
    """In 8 bits."""
    colours: Array = page.colormap
    return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)


def is_indexed_colour(page: Any) -> bool:
    """A lookup table such as Fire runs smoothly; a colour photo's palette jumps about."""
    if page.photometric != _PALETTE:
        return False
    colours = _colour_map(page).astype(int)
    used = colours[:, : np.flatnonzero(colours.any(axis=0)).max(initial=1) + 1]
    steps = np.diff(used)
    return bool((steps < 0).any() and np.abs(steps).max(axis=0).mean() > _SMOOTH_STEP)


def _lut(page: Any) -> Array | None:
    if page.colormap is not None:
        colours = _colour_map(page)
        return colours[:, np.linspace(0, colours.shape[1] - 1, 256).round().astype(int)]
    return INVERTED_GRAY if page.photometric == _MIN_IS_WHITE else None
