"""The units of temperature."""

from dataclasses import dataclass
from typing import TypeVar

from .arrays import Array

ZERO_CELSIUS = 273.15

Values = TypeVar("Values", float, Array)


@dataclass(frozen=True)
class Unit:
    """``zero`` is its value at 0 °C, and ``degrees`` is how many it has to each of Celsius's."""

    symbol: str
    zero: float
    degrees: float

    def from_celsius(self, celsius: Values) -> Values:
        return celsius * self.degrees + self.zero

    def to_celsius(self, values: Values) -> Values:
        return (values - self.zero) / self.degrees


UNITS = {
    "celsius": Unit("°C", 0, 1),
    "fahrenheit": Unit("°F", 32, 1.8),
    "kelvin": Unit("K", ZERO_CELSIUS, 1),
}


def unit_called(text: str) -> str | None:
    """The unit that a file means by a spelling such as ``degC``, ``°F`` or ``Kelvin``."""
    word = "".join(filter(str.isalpha, text.casefold().replace("º", "")))
    for prefix in "degrees", "degree", "deg":
        word = word.removeprefix(prefix)
    return next((name for name in UNITS if word in (name, name[0], name[:3])), None)
