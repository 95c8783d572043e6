"""Spots, boxes and lines on a thermal picture, and the values that its own pixels have there."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array, size_text
from .errors import FuselabError

_PREFIXES = {"spot": "Sp", "box": "Bx", "line": "Li", "difference": "Dt"}
_NUMBERS = {"spot": 2, "box": 4, "line": 4}
_FORMS = "write spot:X,Y or box:X,Y,WIDTH,HEIGHT or line:X1,Y1,X2,Y2 or difference:NAME,NAME"


@dataclass(frozen=True)
class Region:
    """``place`` has the numbers of its written form, in the sensor's pixels, or two names."""

    kind: str
    place: tuple[int, ...] = ()
    name: str = ""
    between: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Region":
        """From a text such as ``fuse=box:10,20,30,15``, whose name may be left out."""
        found = re.fullmatch(rf"(?:(.*)=)?\s*({'|'.join(_PREFIXES)})\s*:(.*)", text, re.IGNORECASE)
        if found:
            name, kind = (found[1] or "").strip(), found[2].lower()
            parts = tuple(part.strip() for part in found[3].split(","))
            if kind == "difference" and len(parts) == 2:
                return cls(kind, (), name, parts)
            if len(parts) == _NUMBERS.get(kind) and all(
                re.fullmatch(r"-?\d{1,9}", p) for p in parts
            ):
                return cls(kind, tuple(map(int, parts)), name)
        raise FuselabError(f"the measurement {text!r} is not understood", _FORMS)

    @property
    def ends(self) -> Array:
        """Its first and last pixel, as ``(x, y)``."""
        first, other = np.array(self.place[:2]), np.array(self.place[-2:])
        return np.array([first, first + other - 1 if self.kind == "box" else other])

    def with_ends(self, ends: Array) -> "Region":
        first, last = np.rint(ends).astype(int)
        if self.kind == "box":
            first, last = np.minimum(first, last), np.abs(last - first) + 1
        return replace(self, place=(*first.tolist(), *last.tolist())[: len(self.place)])

    def lies_in(self, shape: tuple[int, ...]) -> bool:
        is_empty = self.kind == "box" and min(self.place[2:]) < 1
        return not is_empty and bool(((self.ends >= 0) & (self.ends < shape[1::-1])).all())

    def pixels(self) -> tuple[Array | slice, ...]:
        (left, top), (right, bottom) = ends = self.ends
        if self.kind == "box":
            return slice(top, bottom + 1), slice(left, right + 1)
        steps = np.rint(np.linspace(ends[0], ends[1], np.ptp(ends, axis=0).max() + 1)).astype(int)
        return steps[:, 1], steps[:, 0]


@dataclass(frozen=True)
class Measurement:
    """The values in one region, from the sensor's own pixels. They are NaN if none was measured.

    Attributes:
        name: Its own, or one such as ``Bx1``.
        kind: ``spot``, ``box``, ``line`` or ``difference``.
        place: The numbers with which it was given. A difference has none.
        lowest: Of its pixels. For a difference, the first region's less the second's.
        mean: Likewise.
        highest: Likewise.
        unit: ``°C``, ``°F`` or ``K``, or empty for a file's own values.
        out_of_range: Some pixel is held at the camera's limit, so the true value may lie beyond.
    """

    name: str
    kind: str
    place: tuple[int, ...]
    lowest: float
    mean: float
    highest: float
    unit: str
    out_of_range: bool

    def text(self, value: float) -> str:
        """One of its values as it is shown."""
        if math.isnan(value):
            return "no data"
        return f"{value:z.1f} {self.unit}" if self.unit else f"{value:z.6g}"

    def __str__(self) -> str:
        parts = [
            f"{name} {self.text(getattr(self, name))}" for name in ("lowest", "mean", "highest")
        ]
        values = self.text(self.mean) if self.kind == "spot" else ", ".join(parts)
        return f"{self.name}: {values}" + " (partly out of the camera's range)" * self.out_of_range


def measure(
    values: Array, held: Array | None, regions: Sequence[Region], unit: str, name: str
) -> list[Measurement]:
    """``held`` marks the pixels that are out of range. ``name`` is what errors call the picture."""
    regions, found = _named(regions), {}
    for region in (region for region in regions if region.kind != "difference"):
        if not region.lies_in(values.shape):
            raise FuselabError(
                f"{name}: the {region.kind} {region.name} at {','.join(map(str, region.place))} "
                f"does not lie in its {size_text(values.shape)} thermal pixels",
                "count from 0 at the top left of the thermal picture",
            )
        own = values[region.pixels()]
        own = own[~np.isnan(own)]
        numbers = (own.min(), own.mean(dtype=float), own.max()) if own.size else (math.nan,) * 3
        lowest, mean, highest = map(float, numbers)
        is_held = held is not None and bool(held[region.pixels()].any())
        found[region.name] = Measurement(
            region.name, region.kind, region.place, lowest, mean, highest, unit, is_held
        )
    differences = {r.name: _difference(r, found) for r in regions if r.kind == "difference"}
    return [(found | differences)[region.name] for region in regions]


def _difference(region: Region, found: dict[str, Measurement]) -> Measurement:
    if unknown := [name for name in region.between if name not in found]:
        raise FuselabError(
            f"the difference {region.name} names {unknown[0]!r}, which is no spot, box or line",
            f"choose from {', '.join(found)}" if found else "measure it too",
        )
    first, second = (found[name] for name in region.between)
    return replace(
        first,
        name=region.name,
        kind=region.kind,
        place=(),
        lowest=first.lowest - second.lowest,
        mean=first.mean - second.mean,
        highest=first.highest - second.highest,
        out_of_range=first.out_of_range or second.out_of_range,
    )


def _named(regions: Iterable[Region]) -> list[Region]:
    """Those with no name are numbered, as cameras do."""
    regions = list(regions)
    taken = Counter(region.name for region in regions if region.name)
    if twice := [name for name, count in taken.items() if count > 1]:
        raise FuselabError(f"two measurements are called {twice[0]!r}", "rename one")
    for place, region in enumerate(regions):
        if not region.name:
            names = (f"{_PREFIXES[region.kind]}{n}" for n in range(1, len(regions) + 1))
            regions[place] = replace(region, name=next(n for n in names if n not in taken))
            taken[regions[place].name] += 1
    return regions
