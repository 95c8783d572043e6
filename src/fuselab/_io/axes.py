"""What the axes of a volume are, as one letter each."""

from collections.abc import Hashable, Sequence
from typing import Any

from .._core.errors import Advice, FuselabError

_LEGEND = "Z, Y, X, C (channel), T (time), P (position) and S (RGB)"
_NAMES = {
    "Z": ("z", "depth", "plane", "slice", "focus"),
    "Y": ("y", "row"),
    "X": ("x", "col", "column"),
    "C": ("c", "ch", "channel", "wavelength"),
    "T": ("t", "time", "timepoint"),
    "P": ("p", "position", "scene", "field", "site", "fov"),
    "S": ("s", "rgb", "sample"),
}


def checked_axes(axes: object) -> str:
    """The letters in upper case, if they can describe some volume."""
    letters = axes.upper() if isinstance(axes, str) else ""
    if not {"Y", "X"} <= set(letters) <= set(_NAMES) or len(set(letters)) < len(letters):
        raise FuselabError(
            f"the axes {axes!r} are not understood",
            f"give each axis its own letter, Y and X among them, from {_LEGEND}",
        )
    return letters


def letter_for(name: Hashable) -> str | None:
    """The axis that a name such as ``"z"`` or ``"Channels"`` stands for."""
    word = str(name).lower()
    spellings = {word, word.removesuffix("s")}
    return next((letter for letter, names in _NAMES.items() if spellings & set(names)), None)


def volume_axes(volume: Any, axes: str | None, name: str) -> str:
    """A letter for each axis: those given, else by an xarray's names, else Z, Y, X and RGB."""
    shape = tuple(volume.shape)
    if axes is not None:
        letters = checked_axes(axes)
    elif any(map(letter_for, dimension_names(volume))):
        letters = _from_names(dimension_names(volume), shape, name)
    elif len(shape) == 2 or shape[2:] == (3,):
        letters = "YXS"[: len(shape)]
    elif len(shape) == 3 or shape[3:] in ((1,), (3,)):
        letters = "ZYXS"[: len(shape)]
    else:
        raise FuselabError(
            f"{name}: has shape {shape}",
            "give (Z, H, W) or (Z, H, W, 3) in RGB",
            Advice("say what its axes are, as in {axes}", axes="CZYX"),
        )
    if len(letters) != len(shape):
        raise FuselabError(
            f"{name}: has shape {shape}, which the axes {letters} do not fit",
            f"give {len(shape)} letters",
        )
    if "S" in letters and (samples := shape[letters.index("S")]) not in (1, 3):
        raise FuselabError(
            f"{name}: its axis S has {samples} values, where RGB has 3",
            Advice("call it C in {axes} if they are channels"),
        )
    return letters


def dimension_names(volume: Any) -> tuple[Hashable, ...]:
    """An xarray's. HDF5 has ``dims`` too, but they are not names."""
    return tuple(volume.dims) if hasattr(volume, "coords") else ()


def _from_names(names: Sequence[Hashable], shape: tuple[int, ...], name: str) -> str:
    """Unknown names stand for whichever of Z, Y, X and RGB are lacking, in that order."""
    known = [letter_for(dimension) for dimension in names]
    lacking = [letter for letter in "ZYX" if letter not in known]
    if known.count(None) == len(lacking) + 1 and known[-1] is None and shape[-1] == 3:
        lacking.append("S")
    if known.count(None) == len(lacking):
        known = [letter or lacking.pop(0) for letter in known]
    letters = "".join(filter(None, known))
    if len(set(letters)) < len(names) or not {"Y", "X"} <= set(letters):
        raise FuselabError(
            f"{name}: it is not clear what its dimensions {tuple(names)} are",
            Advice(f"give {{axes}}, with a letter for each from {_LEGEND}"),
        )
    return letters
