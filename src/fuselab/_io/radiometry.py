"""From a thermal camera's counts to temperatures."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .._core.arrays import Array
from .._core.errors import Advice, FuselabError, warn
from .._core.temperature import ZERO_CELSIUS

# What a setting can be in an inspection, and the unit in which a message gives it.
_PLAUSIBLE = {
    "emissivity": (0.02, 1, ""),
    "distance": (0, 10_000, " m"),
    "reflected_temperature": (-80, 100, " °C"),
    "air_temperature": (-60, 70, " °C"),
    "humidity": (0, 100, "%"),
}


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the user knows better than the camera did, in metres, degrees Celsius and percent."""

    emissivity: float | None = None
    distance: float | None = None
    reflected_temperature: float | None = None
    air_temperature: float | None = None
    humidity: float | None = None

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
        for kind, value in {
            "reflected": self.reflected_temperature,
            "air": self.air_temperature,
        }.items():
            if value is not None and not -ZERO_CELSIUS < value < math.inf:
                raise FuselabError(
                    f"the {kind} temperature must be above absolute zero, not {value} °C"
                )
        if self.humidity is not None and not (self.humidity == 0 or 1 <= self.humidity <= 100):
            raise FuselabError(
                f"the humidity must be a percentage, such as 50, not {self.humidity}"
            )


def implausible(conditions: Mapping[str, float], overrides: Overrides) -> list[str]:
    """Of the settings that the file stores, and that the user has not replaced."""
    stored = (name for name in conditions if name not in overrides.given)
    return [n for n in stored if not _PLAUSIBLE[n][0] <= conditions[n] <= _PLAUSIBLE[n][1]]


def warn_if_implausible(conditions: Mapping[str, float], overrides: Overrides, path: Path) -> None:
    for name in implausible(conditions, overrides):
        warn(
            f"{path}: its {name.replace('_', ' ')} is set to {conditions[name]:.4g}"
            f"{_PLAUSIBLE[name][2]}, which is implausible, so its temperatures may be far off",
            Advice(f"give the true value with {{{name}}}"),
        )


@dataclass(frozen=True, kw_only=True)
class Radiometry:
    """A FLIR camera's calibration, and the conditions of one picture, in degrees Celsius.

    In FLIR's model, the object is seen through the air, and then a window at the camera.
    ``humidity`` is a percentage, and ``limits`` are what the camera can measure, if it says.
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
    limits: tuple[float, float] | None

    @property
    def conditions(self) -> dict[str, float]:
        return {name: round(getattr(self, name), 4) for name in _PLAUSIBLE}

    def overridden(self, overrides: Overrides) -> "Radiometry":
        return replace(self, **overrides.given)  # type: ignore[arg-type]

    def celsius(self, counts: Array) -> Array:
        """NaN where a pixel got less radiation than the surroundings alone would give it."""
        with np.errstate(all="ignore"):
            signal = self._emitted(counts)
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
        for passed, temperature in (window, air, surface):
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
            self.air_alphas, np.sqrt(self.humidity / 100 * saturated) * np.array(self.air_betas)
        )
        return float(np.exp(-np.sqrt(self.distance) * rates) @ [self.air_x, 1 - self.air_x])
