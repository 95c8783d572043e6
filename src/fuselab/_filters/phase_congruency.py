"""Kovesi's phase congruency (Videre 1, 1999) and its principal moments (DICTA 2003)."""

import numpy as np

from .._core.arrays import Array

_WAVELENGTHS = 3 * 2.1 ** np.arange(4)
_ANGLES = np.arange(6) * np.pi / 6
_RADIAL_SIGMA = np.log(0.55)
_ANGULAR_SIGMA = np.pi / 6 / 1.2
_EPSILON = 1e-4
# A Rayleigh distribution's mean plus two deviations, over Kovesi's empirical 1.7.
_NOISE_MARGIN = float(np.sqrt(np.pi / 2) + 2 * np.sqrt(2 - np.pi / 2)) / 1.7


class PhaseCongruency:
    """A bank of log-Gabor filters, four scales by six orientations, for images of one size."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        y, x = (
            np.fft.fftfreq(side).astype(np.float32) * (side / (side - side % 2)) for side in shape
        )
        radius, direction = np.hypot(y[:, None], x), np.arctan2(-y[:, None], x)
        radius[0, 0] = 1
        offsets = np.log(radius) + np.log(_WAVELENGTHS, dtype=np.float32)[:, None, None]
        self._radial = np.exp(offsets**2 / float(-2 * _RADIAL_SIGMA**2)) * _low_pass(shape)
        self._radial[:, 0, 0] = 0
        self._angular = []
        for angle in _ANGLES.tolist():
            turn = np.abs(direction - angle)
            self._angular.append(
                np.exp(np.minimum(turn, 2 * np.pi - turn) ** 2 / (-2 * _ANGULAR_SIGMA**2))
            )
        self._noise_gains = [_noise_gain(self._radial, spread) for spread in self._angular]

    def __call__(self, image: Array) -> Array:
        """Three planes: the congruency, its largest moment and its smallest."""
        from scipy import fft

        spectrum = fft.fft2((image - image.mean()).astype(np.float32))
        energies, amplitudes, xx, yy, xy = np.zeros((5, *image.shape), np.float32)
        for angle, spread, gain in zip(_ANGLES, self._angular, self._noise_gains, strict=True):
            responses = fft.ifft2(spectrum * spread * self._radial, overwrite_x=True)
            energy, amplitude = _weighted_energy(responses, gain)
            energies += energy
            amplitudes += amplitude
            squared = (energy / np.maximum(amplitude, 1e-20)) ** 2
            cosine, sine = float(np.cos(angle)), float(np.sin(angle))
            xx += squared * (cosine * cosine / 3)
            yy += squared * (sine * sine / 3)
            # A quarter of the textbook's cross term, as in the code behind the published scores.
            xy += squared * (cosine * sine / 6)
        gap = np.sqrt(xy * xy + (xx - yy) ** 2) + _EPSILON
        return np.array(
            [energies / (amplitudes + _EPSILON), (xx + yy + gap) / 2, (xx + yy - gap) / 2]
        )


def _low_pass(shape: tuple[int, ...]) -> Array:
    """A Butterworth filter. On an odd side it is one sample off centre, as Kovesi's was."""
    y, x = (np.fft.fftshift(np.arange(side, dtype=np.float32) - side // 2) / side for side in shape)
    return np.asarray(1 / (1 + ((y[:, None] ** 2 + x**2) / 0.45**2) ** 15))


def _noise_gain(radial: Array, spread: Array) -> float:
    """White noise's power in the sum of the even filters, over that in the finest filter."""
    total = radial.sum(axis=0) * spread
    even = (total + np.roll(total[::-1, ::-1], 1, axis=(0, 1))) / 2
    return float(np.sum(even**2, dtype=float) / np.sum((radial[0] * spread) ** 2, dtype=float))


def _weighted_energy(responses: Array, noise_gain: float) -> tuple[Array, Array]:
    """One orientation's energy above the noise, weighted by its spread of scales; its amplitude."""
    sizes = np.abs(responses)
    amplitude, total = sizes.sum(axis=0), responses.sum(axis=0)
    responses *= np.conj(total) * (1 / (np.abs(total) + _EPSILON))
    energy = (responses.real - np.abs(responses.imag)).sum(axis=0)
    noise = float(np.sqrt(np.median(sizes[0] ** 2) / np.log(2) * noise_gain)) * _NOISE_MARGIN
    width = amplitude / (sizes.max(axis=0) + _EPSILON) / len(responses)
    return np.maximum(energy - noise, 0) / (1 + np.exp(10 * (0.5 - width))), amplitude
