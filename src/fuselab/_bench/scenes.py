"""What a dataset is, and the words that datasets use for their parts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_lowercase

from .._io.pairs import INFRARED, VISIBLE

TRUTH = ("truth", "gt", "ground_truth", "groundtruth", "full_clear")
_NUMBERED = re.compile(r"(?:source|src|image|img|input|frame)?_?(\d+)")


@dataclass(frozen=True)
class Scene:
    """The images to fuse; if ``thermal``, the infrared one and then the visible one.

    ``ir_colours`` marks a PET or SPECT image in the infrared's place, whose colours are kept.
    """

    name: str
    sources: tuple[Path, ...]
    truth: Path | None = None
    thermal: bool = False
    ir_colours: bool = False

    @property
    def files(self) -> tuple[Path, ...]:
        return (*self.sources, self.truth) if self.truth else self.sources


@dataclass
class Dataset:
    """The scenes that were found.

    Attributes:
        layout: How they were found, in words.
        problems: A line for each scene that is left out.
        notes: A line for whatever else is not used.
    """

    layout: str
    scenes: list[Scene] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def word(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.casefold())


def role(name: str) -> str | None:
    """``ir``, ``visible`` or ``truth``, for any of their usual names."""
    roles = {"ir": INFRARED, "visible": VISIBLE, "truth": TRUTH}
    return next((role for role, names in roles.items() if word(name) in names), None)


def position(name: str) -> int | None:
    """Which source a name stands for: 2 for ``B``, ``2``, ``source_b`` or ``img2``."""
    if numbered := _NUMBERED.fullmatch(word(name)):
        return int(numbered[1])
    lettered = re.fullmatch(r"(?:(?:source|src|image|img|input|frame)_?)?([a-z])", word(name))
    return ascii_lowercase.index(lettered[1]) + 1 if lettered else None


def is_series(positions: Iterable[int]) -> bool:
    """Two or more, from the first, with none missing or repeated."""
    ordered = sorted(positions)
    return len(ordered) > 1 and ordered in (
        list(range(start, start + len(ordered))) for start in (0, 1)
    )
