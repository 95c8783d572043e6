"""From a thermal camera's counts to temperatures."""

import math
from dataclasses import dataclass, replace

import numpy as np

from .._core.arrays import Array
from .._core.errors import FuselabError

ZERO_CELSIUS = 273.15


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the user knows better than the camera did, in metres and degrees Celsius."""

    emissivity: float | None = None
    distance: float | None = None
    reflected_temperature: float | None = None

    @property
    def given(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def check(self) -> None:
        if self.emissivity is not None and not 0 < self.emissivity <= 1:
            raise FuselabError(
                f"the emissivity must be above 0 and at most 1, not {self.emissivity}"
            )
        if self.distance is not None and not 0 <= self.distance < math.inf:
            raise FuselabError(f"the distance must be 0 metres or more, not {self.distance}")
        reflected = self.reflected_temperature
        if reflected is not None and not -ZERO_CELSIUS < reflected < math.inf:
            raise FuselabError(
                f"the reflected temperature must be above absolute zero, not {reflected} °C"
            )


@dataclass(frozen=True, kw_only=True)
class Radiometry:
    """A FLIR camera's calibration, and the conditions of one picture, in degrees Celsius.

    The model is that of Tattersall's Thermimage (doi:10.5281/zenodo.1069704): the object is seen
    through two equal stretches of air, with a window between them.
    """

    emissivity: float
    distance: float
    reflected_temperature: float
    air_temperature: float
    window_temperature: float
    window_transmission: float
    humidity: float
    planck_r1: float
    planck_r2: float
    planck_b: float
    planck_f: float
    planck_o: float
    air_alphas: tuple[float, float]
    air_betas: tuple[float, float]
    air_x: float

    def celsius(self, counts: Array, overrides: Overrides) -> Array:
        """NaN where a pixel got less radiation than the surroundings alone would give it."""
        with np.errstate(all="ignore"):
            signal = replace(self, **overrides.given)._emitted(counts)  # type: ignore[arg-type]
            ratio = self.planck_r1 / (self.planck_r2 * (signal + self.planck_o))
            kelvin = (self.planck_b / np.log(ratio + self.planck_f)).astype(np.float32)
        possible = np.isfinite(kelvin) & (kelvin > 0) & (ratio > 0)
        return np.where(possible, kelvin - np.float32(ZERO_CELSIUS), np.float32(np.nan))

    def _emitted(self, counts: Array) -> Array:
        """The counts of a black body at the object's temperature, with nothing in between."""
        air = self._air_transmission(), self.air_temperature
        window = self.window_transmission, self.window_temperature
        surface = self.emissivity, self.reflected_temperature
        signal: Array = counts.astype(np.float64)
        for passed, temperature in (air, window, air, surface):
            if passed != 1:
                signal = (signal - (1 - passed) * self._black_body(temperature)) / passed
        return signal

    def _black_body(self, celsius: float) -> float:
        growth = np.exp(np.divide(self.planck_b, celsius + ZERO_CELSIUS)) - self.planck_f
        return float(self.planck_r1 / (self.planck_r2 * growth) - self.planck_o)

    def _air_transmission(self) -> float:
        saturated = np.exp(
            np.polyval([6.8455e-7, -2.7816e-4, 0.06939, 1.5587], self.air_temperature)
        )
        rates = np.add(
            self.air_alphas, np.sqrt(self.humidity * saturated) * np.array(self.air_betas)
        )
        return float(np.exp(-np.sqrt(self.distance / 2) * rates) @ [self.air_x, 1 - self.air_x])
