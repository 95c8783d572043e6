"""Everything but the frames that decides a stack's result."""

from numbers import Integral
from pathlib import Path
from typing import Self

import msgspec
from msgspec.structs import asdict, replace

from .._align.models import STACK_ALIGNMENTS
from .._core.errors import FuselabError
from .._core.options import (
    Options,
    OptionValue,
    check_choice,
    file_options,
    look_up,
    parse_options,
)
from .._io.find import frame_files
from .methods import DEFAULT_STACK_METHOD, STACK_METHODS, StackMethod

Selection = tuple[int | None, int | None, int | None]
"""A slice's start, stop and step."""

ALL_FRAMES: Selection = (0, None, 1)
SUBJECTS = ("auto", "photo", "specimen")


class StackSettings(msgspec.Struct, frozen=True, kw_only=True):
    """``fuse_stack`` describes each. A retouch file stores these, and resuming hashes them."""

    method: str = DEFAULT_STACK_METHOD
    options: dict[str, OptionValue] = {}
    subject: str = "auto"
    align: str = "auto"
    reference: int | None = None
    crop: bool | None = None
    match_exposure: bool | None = None
    select: Selection = ALL_FRAMES
    channel: int | None = None
    time: int | None = None
    guide_channel: int | None = None
    data_range: float | None = None
    axes: str | None = None
    position: int | None = None
    z_step: float | None = None
    dust: bool = True
    dark: str | None = None
    flat: str | None = None
    raw: bool = False
    hdr: bool = False
    slabs: int | None = None
    as_stored: bool = False
    """Frames are neither cropped nor stretched as their files ask, as in release 1's retouching."""

    def __hash__(self) -> int:
        return hash((self.method, frozenset(self.options.items())))

    @property
    def chosen_method(self) -> StackMethod:
        return look_up(STACK_METHODS, self.method, "method")

    @property
    def method_options(self) -> Options:
        return parse_options(self.chosen_method.options, self.options, self.method)

    @property
    def matches_exposure(self) -> bool:
        unset = self.match_exposure is None
        return self.chosen_method.matches_exposure if unset else bool(self.match_exposure)

    @property
    def files(self) -> dict[str, Path]:
        """The files that the method's options name, such as a network's weights."""
        names = file_options(self.chosen_method.options)
        return {name: Path(str(self.options[name])) for name in names if self.options.get(name)}

    @property
    def dark_and_flat(self) -> dict[str, Path]:
        """Those of the two that are given, each a file or a folder."""
        given = {"dark": self.dark, "flat": self.flat}
        return {name: Path(path) for name, path in given.items() if path is not None}

    @property
    def aids(self) -> list[Path]:
        """Every file that is read besides the frames."""
        pictures = [file for path in self.dark_and_flat.values() for file in frame_files(path)]
        return [*self.files.values(), *pictures]

    def but(self, **changes: object) -> Self:
        return replace(self, **changes)

    def with_absolute_dark_and_flat(self) -> Self:
        return replace(self, **{k: str(path.absolute()) for k, path in self.dark_and_flat.items()})

    def with_absolute_files(self) -> Self:
        """For a worker, which has a working folder of its own."""
        absolute = {name: str(path.absolute()) for name, path in self.files.items()}
        return replace(self.with_absolute_dark_and_flat(), options=self.options | absolute)

    def with_every_option(self) -> Self:
        """Equal however the options were spelled, and unchanged by later defaults."""
        return replace(self, options=asdict(self.method_options))

    def recorded(self) -> dict[str, object]:
        """For a result's metadata. Files have only their names, as folders may be private."""
        names = {name: path.name for name, path in self.files.items()}
        whole = self.with_every_option().but(**{k: p.name for k, p in self.dark_and_flat.items()})
        recorded: dict[str, object] = msgspec.to_builtins(whole.but(options=whole.options | names))
        del recorded["as_stored"]
        return recorded

    def check(self) -> None:
        """Refuse what is wrong whatever the frames are."""
        self.with_every_option()
        check_choice(self.subject, SUBJECTS, "subject")
        check_choice(self.align, STACK_ALIGNMENTS, "alignment")
        if self.guide_channel is not None:
            self.require_maps("follow a guide channel")
        if self.slabs is not None:
            self.require_maps("stack in slabs")
            if not isinstance(self.slabs, Integral) or self.slabs < 2:
                raise FuselabError(f"a slab needs two or more frames, not {self.slabs!r}")
            if self.guide_channel is not None:
                raise FuselabError("slabs cannot follow a guide channel", "leave one of them out")
        if (self.raw or self.hdr) and (self.subject == "specimen" or self.method == "sum"):
            raise FuselabError("a DNG or merged brackets are made of photos, and are no sum")
        if self.select[2] == 0:
            raise FuselabError("select has a step of 0", "give a slice, such as slice(10, 50, 2)")

    def require_maps(self, purpose: str) -> None:
        if not self.chosen_method.maps:
            able = ", ".join(name for name, method in STACK_METHODS.items() if method.maps)
            raise FuselabError(f"{self.method} cannot {purpose}", f"choose from {able}")
