"""The options that ``stack`` and ``view`` share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import typer

from .._align.models import STACK_ALIGNMENTS
from .._core.errors import FuselabError
from .._stack.methods import DEFAULT_STACK_METHOD
from .._stack.settings import StackSettings
from .shared import DataRange, Method, Settings, option, split_assignments


@dataclass(frozen=True)
class StackOptions:
    method: Method = DEFAULT_STACK_METHOD
    settings: Settings = None
    align: Annotated[str, option("NAME", f"One of: {', '.join(STACK_ALIGNMENTS)}.")] = "auto"
    reference: Annotated[
        int | None, option("N", "The reference, from 0 among the frames in use. [default: middle]")
    ] = None
    crop: Annotated[
        bool, typer.Option(help="Keep what all frames cover, or the whole reference frame.")
    ] = True
    match_exposure: Annotated[
        bool | None,
        typer.Option(
            "--match-exposure/--no-match-exposure",
            help="Even out exposure and white balance. [default: the method's own]",
        ),
    ] = None
    dust: Annotated[
        bool, typer.Option(help="Remove dust and hot pixels, if the frames move against them.")
    ] = True
    dark: Annotated[
        Path | None, option("FILE", "A dark frame to subtract, or a folder of them.")
    ] = None
    flat: Annotated[
        Path | None, option("FILE", "A flat field to divide by, or a folder of them.")
    ] = None
    first: Annotated[int, option("N", "The first frame to use, from 0.")] = 0
    last: Annotated[int | None, option("N", "The last frame to use.")] = None
    step: Annotated[int, option("N", "Use every Nth frame.")] = 1
    channel: Annotated[int | None, option("N", "Fuse only this channel, from 0.")] = None
    time: Annotated[int | None, option("N", "Fuse only this time point, from 0.")] = None
    position: Annotated[int | None, option("N", "Fuse only this stage position, from 0.")] = None
    axes: Annotated[str | None, option("AXES", "Relabel a file's axes, such as CZYX.")] = None
    data_range: DataRange = None

    def as_settings(self) -> StackSettings:
        if self.first < 0 or self.step < 1 or (self.last is not None and self.last <= self.first):
            raise FuselabError("give --first from 0, a --last that is past it, and --step from 1")
        return StackSettings(
            method=self.method,
            options={**split_assignments(self.settings, "--set")},
            align=self.align,
            reference=self.reference,
            crop=self.crop,
            match_exposure=self.match_exposure,
            dust=self.dust,
            dark=str(self.dark) if self.dark else None,
            flat=str(self.flat) if self.flat else None,
            select=(self.first, None if self.last is None else self.last + 1, self.step),
            channel=self.channel,
            time=self.time,
            data_range=self.data_range,
            axes=self.axes,
            position=self.position,
        )
