"""The nonsubsampled contourlet transform, one band at a time.

A. L. da Cunha, J. Zhou and M. N. Do, "The nonsubsampled contourlet transform: theory, design, and
applications", IEEE Transactions on Image Processing 15(10), 2006.

A pyramid parts the scales, and a tree of two-channel banks parts each scale's directions. Every
filter is a short FIR one, designed by mapping: a polynomial in a trigonometric polynomial ``x``.
Nothing is subsampled, so a band's filter is the product of the responses on its path, and the FFT
applies it. The image is mirrored into a margin, and is periodic beyond that.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .._core.arrays import Array

_ROOT_2 = math.sqrt(2)


@dataclass(frozen=True)
class Band:
    """Real frequency responses. Over all bands, their products sum to 1."""

    analysis: Array
    synthesis: Array

    def then(self, other: "Band") -> "Band":
        return Band(self.analysis * other.analysis, self.synthesis * other.synthesis)


def _pyramid_channel(x: Array) -> Band:
    """The paper's maximally flat prototypes, which pass ``x = 1``; ``-x`` gives the other channel.

    Both channels have the shorter filter on the analysis side: "pyrexc" in the authors' toolbox.
    """
    zero = (1 + x) / 2
    return Band(
        zero * (_ROOT_2 + (1 - _ROOT_2) * x),
        zero * (_ROOT_2 + (4 - 3 * _ROOT_2 + (2 * _ROOT_2 - 3) * x) * x),
    )


def _fan_channels(x: Array) -> tuple[Band, Band]:
    """Vetterli and Kovacevic's 5/3 bank ("vk"): the channels that pass ``x = -1`` and ``x = 1``."""
    below, above = (1 - x) / 2, (1 + x) / 2
    return Band(below * (2 + x), below), Band(above, above * (2 - x))


class Contourlet:
    """The transform for images of one size. Scale ``j``, 0 the finest, has ``2**splits[j]`` bands.

    Bands are made as they are asked for, so memory does not grow with their number.
    """

    def __init__(self, size: tuple[int, ...], splits: Sequence[int]) -> None:
        from scipy import fft

        self.splits = tuple(splits)
        margin = 2 ** (len(splits) + 1)  # the reach of the pyramid's analysis filters
        rows, columns = (fft.next_fast_len(length + 2 * margin, real=True) for length in size)
        self._padded = rows, columns
        self._margins = (margin, rows - size[0] - margin), (margin, columns - size[1] - margin)
        self._inside = slice(margin, margin + size[0]), slice(margin, margin + size[1])
        self._down = 2 * np.pi * fft.fftfreq(rows)[:, None]
        self._across = 2 * np.pi * fft.rfftfreq(columns)[None]

    def spectrum(self, image: Array) -> Array:
        from scipy import fft

        return np.asarray(fft.rfft2(self.pad(image)))

    def image(self, spectrum: Array) -> Array:
        return self.crop(self._inverse(spectrum))

    def analyse(self, spectrum: Array, band: Band) -> Array:
        """The band's coefficients, margin included."""
        return self._inverse(spectrum * band.analysis)

    def synthesise(self, coefficients: Array, band: Band) -> Array:
        """What these coefficients add to the spectrum of the reconstruction."""
        from scipy import fft

        spectrum: Array = fft.rfft2(coefficients)
        spectrum *= band.synthesis
        return spectrum

    def pad(self, image: Array) -> Array:
        return np.pad(image, self._margins, "symmetric")

    def crop(self, coefficients: Array) -> Array:
        return coefficients[self._inside]

    def lowpass(self, depth: int | None = None) -> Band:
        """What is left after the finest ``depth`` scales; by default, after all."""
        one = np.ones((1, 1), np.float32)
        band = Band(one, one)
        for scale in range(len(self.splits) if depth is None else depth):
            band = band.then(_pyramid_channel(self._pyramid_map(scale)))
        return band

    def directions(self, scale: int) -> Iterator[Band]:
        """The bands of one scale, each a wedge of frequencies ``(across, down)``.

        The first half has ``down / across`` rising from -1 to 1 in equal steps, and the second
        half ``across / down``. The filters are upsampled as the pyramid's are, so that the scale
        meets the sharp part of their response.
        """
        ring = self.lowpass(scale).then(_pyramid_channel(-self._pyramid_map(scale)))
        if self.splits[scale] == 0:
            yield ring
            return
        down, across = self._down * 2**scale, self._across * 2**scale
        level, steep = _fan_channels(_single(np.cos(across) / 2) - _single(np.cos(down) / 2))
        yield from _wedges(ring.then(level), across, down, self.splits[scale] - 1)
        yield from _wedges(ring.then(steep), down, across, self.splits[scale] - 1)

    def _pyramid_map(self, scale: int) -> Array:
        """1 at frequency zero and -1 round the edge of the scale's square."""
        down, across = (np.cos(2**scale * w / 2) ** 2 for w in (self._down, self._across))
        return np.asarray(_single(2 * down) * _single(across) - 1)

    def _inverse(self, spectrum: Array) -> Array:
        from scipy import fft

        return np.asarray(fft.irfft2(spectrum, self._padded))


def _wedges(
    band: Band, major: Array, minor: Array, splits: int, k: int = 0, n: int = 1
) -> Iterator[Band]:
    """Halve, ``splits`` times, the wedge where ``minor / major`` is within ``1 / n`` of ``k / n``.

    The fan filter, upsampled and sheared, has ``x = sin(n minor - k major) sin(major)``: a
    checkerboard for the first cut and parallelograms after it, changing sign at slope ``k / n``.
    """
    if splits == 0:
        yield band
        return
    x = _single(np.sin(n * minor)) * _single(np.cos(k * major) * np.sin(major))
    x -= _single(np.cos(n * minor)) * _single(np.sin(k * major) * np.sin(major))
    halves = [band.then(channel) for channel in _fan_channels(x)]
    del band, x  # the tree's open branches are most of the transform's memory
    for side in (-1, 1):
        yield from _wedges(halves.pop(0), major, minor, splits - 1, 2 * k + side, 2 * n)


def _single(values: Array) -> Array:
    return values.astype(np.float32)
