"""The paper's pairs and methods, each fused once."""

from functools import cache
from typing import Any

import fuselab
from common import DATA, gray_lytro
from fuselab._core.arrays import Array

CLASSIC = ("clock", "disk", "lab", "paper", "pepsi")
LYTRO = tuple(f"lytro-{number:02}" for number in range(1, 21))
METHODS: dict[str, dict[str, Any]] = {
    **{name: {"method": name} for name in ("ave", "lap", "fsd", "grp", "rap")},
    **{name: {"method": name} for name in ("nsct-sr", "nsct", "sr", "gf")},
    **{f"mwgf ({setting})": {"method": "mwgf", "setting": setting} for setting in "mr"},
    **{name: {"method": name} for name in ("im", "cbf", "qebif", "bs-qebif", "adaptive")},
}
ABLATIONS: dict[str, dict[str, Any]] = {
    "Baseline": {"confidence": False, "normalise": False},
    "Baseline+CM": {"normalise": False},
    "Baseline+Norm": {"confidence": False},
    "BS-QEBIF": {},
}
_lytro = cache(gray_lytro)


def pair(name: str) -> list[Array]:
    if name in LYTRO:
        return _lytro()[LYTRO.index(name)]
    return [fuselab.read(DATA / "classic" / f"{name}-{side}.png") for side in "AB"]


@cache
def fused(name: str, method: str = "bs-qebif", **options: Any) -> Array:
    return fuselab.fuse_stack(pair(name), method=method, align="none", **options).image


def stages(name: str, **options: Any) -> dict[str, Array]:
    """BS-QEBIF's pictures of its stages."""
    pictures: dict[str, Array] = {}
    keep = pictures.__setitem__
    fuselab.fuse_stack(pair(name), method="bs-qebif", align="none", on_step=keep, **options)
    return pictures
