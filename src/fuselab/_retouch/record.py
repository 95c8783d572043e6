"""The contents of a retouch file, which ``docs/stored-formats.md`` describes."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Self

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from .._core.errors import FuselabError
from .._io.stored import Versioned
from .._stack.plan import Extent
from .._stack.sensor.marks import SensorMarks
from .._stack.settings import StackSettings

VERSION = 3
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

    def __post_init__(self) -> None:
        if any("\0" in str(text) for text in (self.dark, self.flat, *self.options.values())):
            raise FuselabError("no file's name can hold a zero byte")

    def __hash__(self) -> int:
        return hash((self.method, frozenset(self.options.items()), self.span))

    @property
    def is_slab(self) -> bool:
        """One of the runs that a result in slabs is made of."""
        return bool(self.span and self.slabs)

    def frames_among(self, kept: Iterable[int]) -> list[int]:
        """Those of the frames in use that it is fused from."""
        return [i for i in kept if self.span is None or self.span[0] <= i <= self.span[1]]


class KeptResult(Struct, frozen=True):
    """A result that the viewer lists, with the user's name for it, if any."""

    recipe: Recipe
    name: Name = ""


Source = Index | Recipe
"""What a stroke paints from: a frame's index, or the result of those settings."""


class Stroke(Struct, frozen=True, omit_defaults=True):
    source: Source
    radius: Radius
    softness: Softness
    points: Points
    anchor: Index | None = None
    """For a stroke from a result, the frame that was sharp under it, whose pixels it follows."""


class PlacedFrame(Struct, frozen=True, omit_defaults=True):
    """A frame, and how it was laid on the reference."""

    name: str
    pixels: str
    transform: tuple[_Row, _Row, _Row]
    gains: list[Annotated[float, Meta(gt=0, le=1e9)]]
    dropped: bool
    unticked: bool = False
    """It is dropped because the user said so."""
    insisted: bool = False
    """It is used because the user said so."""
    why: str = ""
    flow: bytes = b""
    shading: bytes = b""
    hidden: bytes = b""
    blank: bytes = b""


class Grids(Struct, frozen=True):
    """How many times smaller a preview is than a frame, and a thumbnail than a preview."""

    factor: Annotated[int, Meta(ge=1, le=10**4)]
    shrink: Annotated[int, Meta(ge=1, le=10**4)]
    flow_step: Annotated[float, Meta(gt=0, le=1)]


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
    trim: Area | None = None
    """The part of the retouched image that is exported."""
    results: list[KeptResult] = field(default_factory=list)
    grids: Grids | None = None
    """``None`` in versions 1 and 2, whose frames have no maps."""
    reasons: dict[str, str] = field(default_factory=dict)
    off: list[str] = field(default_factory=list)
    """The corrections that the user switched off, besides those that the settings name."""

    @property
    def kept(self) -> list[int]:
        return [index for index, frame in enumerate(self.frames) if not frame.dropped]

    @property
    def trimmed(self) -> tuple[slice, slice]:
        left, top, right, bottom = self.trim or (None,) * 4
        return slice(top, bottom), slice(left, right)

    def recipes(self) -> list[Recipe]:
        """Every one that it names, whether or not a stroke needs it."""
        named = [*(kept.recipe for kept in self.results), *self.sources()]
        named += [stroke.source for stroke in self.undone]
        return [source for source in dict.fromkeys(named) if isinstance(source, Recipe)]

    def listed(self) -> dict[Recipe, str]:
        """The results that the viewer offers, each with the user's name for it or with none."""
        names = {kept.recipe: kept.name for kept in self.results}
        used = (s for s in self.sources() if isinstance(s, Recipe) and not s.is_slab)
        return names | {recipe: "" for recipe in used if recipe not in names}

    def sources(self) -> list[Source]:
        """Those that the picture is made of, with the result beneath the strokes first."""
        return list(dict.fromkeys([self.result, *(stroke.source for stroke in self.strokes)]))

    def lacking(self, kept: Sequence[int] | None = None) -> list[Source]:
        """Those of the ``sources`` whose frames are all left out."""
        kept = self.kept if kept is None else kept
        return [
            source
            for source in self.sources()
            if not (source.frames_among(kept) if isinstance(source, Recipe) else source in kept)
        ]

    def check_paintable(self, kept: Sequence[int] | None = None) -> None:
        for source in self.lacking(kept):
            if source == self.result:
                raise FuselabError(
                    "every frame of the result beneath the strokes would be left out",
                    "keep one in",
                    "use another result first",
                )
            name = self.frames[source].name if isinstance(source, int) else "a range of frames"
            raise FuselabError(
                f"a stroke paints from {name}, which would be left out",
                "keep it ticked",
                "undo that stroke first",
            )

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
