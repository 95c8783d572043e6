"""What every stack method takes and gives: ``method(aligned, options, observer) -> Fusion``."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from .._core.arrays import Array
from .._core.work import Progress, no_progress
from .depth.estimate import DepthMap
from .levels import Levels

ShowStep = Callable[[str, Array], None]


@dataclass(frozen=True)
class Observer:
    """Who is told of a method's progress and, if anyone asks, shown each stage's picture."""

    progress: Progress = no_progress
    show_step: ShowStep | None = None
    wants_maps: bool = True
    """If not, a method may leave out its depth and confidence."""

    def step(self, name: str, picture: Callable[[], Array]) -> None:
        """Offer a picture on 0..1, which is only computed if someone is looking."""
        if self.show_step:
            self.show_step(name, picture())


class AlignedStack(Protocol):
    """Frames that lie on top of each other. A method does not know how they were made to.

    They can be read any number of times. A *position* counts the frames that are in use, from 0.

    Attributes:
        shape: ``(rows, columns)`` or ``(rows, columns, 3)``.
        is_specimen: The frames are slices, rather than views of one opaque scene.
        levels: Where black and white lie.
        indices: For each position, the frame's place in the input, where some may be left out.
        names: For each position, what messages call the frame.
    """

    shape: tuple[int, ...]
    is_specimen: bool
    levels: Levels
    indices: list[int]
    names: list[str]

    @property
    def guide(self) -> "AlignedStack | None":
        """Another channel of the same stack, whose focus decides in place of the frames' own."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Array]:
        """Each frame in turn, in its own type."""

    def at(self, positions: Sequence[int]) -> Iterator[Array]:
        """Those frames on the scale that they were stored in, and with their NaN."""

    def planes(self, positions: Sequence[int]) -> Iterator[Array]:
        """Those frames in turn, as ``(channels, rows, columns)``."""

    def original(self, position: int) -> Array:
        """A frame before resampling, which smooths its noise."""

    def gains(self, position: int) -> Array:
        """What each channel of the original was multiplied by."""

    def are_neighbours(self, first: int, second: int) -> bool:
        """In focus, which frames that follow each other are not if the sweep starts again."""

    def coverage(self, position: int, shape: tuple[int, ...], step: int) -> Array | None:
        """Which points of a grid ``step`` pixels apart the frame shows; ``None`` for all."""


@dataclass(frozen=True)
class Fusion:
    """What a method makes. Its maps are float32.

    Attributes:
        image: On the frames' working scale, unless it ``is_stored``: then it is final, in any type.
        depth: For each pixel, the index of the frame in which it is sharp.
        confidence: For each pixel, how clear that choice was, from 0 to 1; or what gives it.
        depth_map: In place of ``depth``: works the depth out when it is first asked for.
        moved: At any size, a mask of where the subject moved, and one frame was taken on purpose.
    """

    image: Array
    depth: Array | None = None
    confidence: Array | Callable[[], Array] | None = None
    depth_map: Callable[[], DepthMap] | None = None
    moved: Array | None = None
    is_stored: bool = False
