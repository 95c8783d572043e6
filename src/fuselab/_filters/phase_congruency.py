"""Kovesi's phase congruency (Videre 1, 1999) and its principal moments (DICTA 2003).

The filters are as large as the image, so only one orientation's responses exist at a time.
"""

from functools import partial

import numpy as np

from .._core.arrays import Array
from .._core.work import for_each
from .._native.filters import (
    add_moments,
    angular_spread,
    apply_filter,
    median_power,
    weighted_energy,
)
from .fourier import transform
from .windows import bands

_WAVELENGTHS = 3 * 2.1 ** np.arange(4)
_ANGLES = (np.arange(6) * np.pi / 6).tolist()
_RADIAL_SIGMA = np.log(0.55)
_EPSILON = 1e-4
# A Rayleigh distribution's mean plus two deviations, over Kovesi's empirical 1.7.
_NOISE_MARGIN = float(np.sqrt(np.pi / 2) + 2 * np.sqrt(2 - np.pi / 2)) / 1.7


class PhaseCongruency:
    """A bank of log-Gabor filters, four scales by six orientations, for images of one size."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._bands = bands(shape)
        self._radial = np.empty((len(_WAVELENGTHS), *shape), np.float32)
        self._direction = np.empty(shape, np.float32)
        for_each(self._design, self._bands)
        self._noise_gains = [self._noise_gain(angle) for angle in _ANGLES]

    def __call__(self, image: Array) -> list[Array]:
        """Three planes: the congruency, its largest moment and its smallest."""
        spectrum = np.zeros(image.shape, np.complex64)
        np.subtract(image, image.mean(), out=spectrum.real)
        transform(spectrum[None])
        spectrum *= np.float32(1 / image.size)
        responses = np.empty(self._radial.shape, np.complex64)
        sums = [np.zeros(image.shape, np.float32) for _ in range(5)]
        for angle, gain in zip(_ANGLES, self._noise_gains, strict=True):
            for_each(partial(self._filter, spectrum, angle, responses), self._bands)
            transform(responses, inverse=True)
            power = median_power(responses[0].ravel())
            noise = float(np.sqrt(power / np.log(2) * gain)) * _NOISE_MARGIN
            for_each(partial(_add_orientation, responses, angle, noise, sums), self._bands)
        for_each(partial(_finish, sums), self._bands)
        return sums[:3]

    def _design(self, rows: slice) -> None:
        shape = self._direction.shape
        y, x = (
            np.fft.fftfreq(side).astype(np.float32) * (side / (side - side % 2)) for side in shape
        )
        radius = np.hypot(y[rows, None], x)
        offsets = np.log(np.where(radius > 0, radius, 1))
        offsets = offsets + np.log(_WAVELENGTHS, dtype=np.float32)[:, None, None]
        passed = _low_pass(shape, rows) * (radius > 0)
        self._radial[:, rows] = np.exp(offsets**2 / float(-2 * _RADIAL_SIGMA**2)) * passed
        self._direction[rows] = np.arctan2(-y[rows, None], x)

    def _spread(self, angle: float, rows: slice) -> Array:
        direction = self._direction[rows]
        return angular_spread(direction.ravel(), angle).reshape(direction.shape)

    def _noise_gain(self, angle: float) -> float:
        """White noise's power in the sum of the even filters, over that in the finest filter."""
        spread = self._spread(angle, slice(None))
        total = self._radial.sum(axis=0) * spread
        even = (total + np.roll(total[::-1, ::-1], 1, axis=(0, 1))) / 2
        finest = self._radial[0] * spread
        return float(np.sum(even**2, dtype=float) / np.sum(finest**2, dtype=float))

    def _filter(self, spectrum: Array, angle: float, responses: Array, rows: slice) -> None:
        spread = self._spread(angle, rows).ravel()
        for radial, response in zip(self._radial[:, rows], responses[:, rows], strict=True):
            apply_filter(spectrum[rows].ravel(), spread, radial.ravel(), response.ravel())


def _low_pass(shape: tuple[int, ...], rows: slice) -> Array:
    """A Butterworth filter. On an odd side it is one sample off centre, as Kovesi's was."""
    y, x = (np.fft.fftshift(np.arange(side, dtype=np.float32) - side // 2) / side for side in shape)
    return np.asarray(1 / (1 + ((y[rows, None] ** 2 + x**2) / 0.45**2) ** 15))


def _add_orientation(
    responses: Array, angle: float, noise: float, sums: list[Array], rows: slice
) -> None:
    energy, amplitude = weighted_energy(responses[:, rows].reshape(len(responses), -1), noise)
    energies, xx, yy, xy, amplitudes = (plane[rows].ravel() for plane in sums)
    energies += energy
    amplitudes += amplitude
    add_moments(energy, amplitude, angle, xx, yy, xy)


def _finish(sums: list[Array], rows: slice) -> None:
    """Overwrite the first three sums with the congruency and its moments."""
    energies, xx, yy, xy, amplitudes = (plane[rows] for plane in sums)
    energies /= amplitudes + _EPSILON
    gap, trace = np.sqrt(xy * xy + (xx - yy) ** 2) + _EPSILON, xx + yy
    xx[:], yy[:] = (trace + gap) / 2, (trace - gap) / 2
