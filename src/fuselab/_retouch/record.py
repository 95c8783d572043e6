"""The contents of a retouch file, which ``docs/stored-formats.md`` describes."""

from typing import Annotated, Self

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from .._io.stored import Versioned
from .._stack.plan import Extent
from .._stack.sensor.marks import SensorMarks
from .._stack.settings import StackSettings

VERSION = 2
MOST_STROKES = 10_000
MOST_POINTS = 2_000_000
_Coordinate = Annotated[float, Meta(ge=-1e6, le=1e6)]
Index = Annotated[int, Meta(ge=0, le=10**9)]
_Row = tuple[_Coordinate, _Coordinate, _Coordinate]
Radius = Annotated[float, Meta(ge=0.5, le=2000)]
Softness = Annotated[float, Meta(ge=0, le=1)]
Points = Annotated[list[tuple[_Coordinate, _Coordinate]], Meta(min_length=1, max_length=10_000)]
Name = Annotated[str, Meta(max_length=200)]


class Recipe(StackSettings, frozen=True, kw_only=True):
    """The settings of one result of the aligned frames."""

    span: tuple[Index, Index] | None = None
    """The first and the last frame that it is fused from, if not from all."""

    def __hash__(self) -> int:
        return hash((self.method, frozenset(self.options.items()), self.span))


class KeptResult(Struct, frozen=True):
    """A result that the viewer lists, with the user's name for it, if any."""

    recipe: Recipe
    name: Name = ""


Source = Index | Recipe
"""What a stroke paints from: a frame's index, or the result of those settings."""


class Stroke(Struct, frozen=True):
    source: Source
    radius: Radius
    softness: Softness
    points: Points


class PlacedFrame(Struct, frozen=True, omit_defaults=True):
    """A frame, and how it was laid on the reference."""

    name: str
    pixels: str
    transform: tuple[_Row, _Row, _Row]
    gains: list[Annotated[float, Meta(gt=0, le=1e9)]]
    dropped: bool
    unticked: bool = False
    """It is dropped because the user said so."""


Area = tuple[Index, Index, Index, Index]
"""Left, top, right and bottom."""


class Record(Versioned):
    """``result`` has the settings of the image beneath the strokes, with every option."""

    files: str
    frames: list[PlacedFrame]
    area: Area
    result: Recipe
    strokes: Annotated[list[Stroke], Meta(max_length=MOST_STROKES)]
    undone: Annotated[list[Stroke], Meta(max_length=MOST_STROKES)]
    marks: SensorMarks = SensorMarks()
    local_motion: Extent | None = None
    """The fields themselves are too large to store, and are measured again from the frames."""
    trim: Area | None = None
    """The part of the retouched image that is exported."""
    results: list[KeptResult] = field(default_factory=list)

    @property
    def trimmed(self) -> tuple[slice, slice]:
        left, top, right, bottom = self.trim or (None,) * 4
        return slice(top, bottom), slice(left, right)

    def recipes(self) -> list[Recipe]:
        """Of every result, whether or not a stroke needs it."""
        listed = [kept.recipe for kept in self.results]
        return list(dict.fromkeys([*listed, *(s for s in self.sources() if isinstance(s, Recipe))]))

    def sources(self) -> list[Source]:
        """Each once, with the result that lies beneath the strokes first."""
        used = (stroke.source for stroke in (*self.strokes, *self.undone))
        return list(dict.fromkeys([self.result, *used]))

    def with_settings(self, **shared: object) -> Self:
        """With other values for settings that all its results share."""

        def changed(stroke: Stroke) -> Stroke:
            if isinstance(stroke.source, int):
                return stroke
            return replace(stroke, source=replace(stroke.source, **shared))

        return replace(
            self,
            result=replace(self.result, **shared),
            strokes=list(map(changed, self.strokes)),
            undone=list(map(changed, self.undone)),
            results=[replace(kept, recipe=replace(kept.recipe, **shared)) for kept in self.results],
        )
