"""``fuselab demo``."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import typer

from .._core.arrays import Array
from .._io.output import Drafts
from .._io.sheet import contact_sheet
from .._io.write import write_image
from .._score.score import score
from .._simulate.night import night_pair
from .._simulate.samples import motorcycle_stack
from .._stack.fuse_stack import fuse_stack
from .._thermal.pipeline import fuse_thermal
from .score import print_scores
from .shared import OutputFolder, Overwrite
from .terminal import progress_bars, say

_FRAMES = 6
_NIGHT = ("simulated-ir.png", "simulated-visible.png", "fused.png", "before-and-after.png")


def command(
    output: OutputFolder = Path("demo"),
    overwrite: Overwrite = False,
) -> None:
    """Simulate a focus stack and a night pair, fuse them and score them. Needs the demo extra.

    Example: fuselab demo -o demo
    """
    files = [output / "frames" / f"{index}.png" for index in range(_FRAMES)]
    fused, comparison = output / "fused.png", output / "before-and-after.png"
    night = [output / "night" / name for name in _NIGHT]
    with Drafts(overwrite=overwrite) as drafts:
        for path in (*files, fused, comparison, *night):
            drafts.check(path)
        with ThreadPoolExecutor(1) as beside:
            pair = beside.submit(night_pair)
            _stack(files, fused, comparison, drafts)
        _night(*pair.result(), night, drafts)
    say(f"Open {comparison} and {night[-1]}")


def _stack(files: list[Path], fused: Path, comparison: Path, drafts: Drafts) -> None:
    frames = motorcycle_stack(_FRAMES)
    for path, frame in zip(files, frames, strict=True):
        write_image(drafts, path, frame)
    with progress_bars() as progress:
        image = fuse_stack(frames, progress=progress).image
    write_image(drafts, fused, image)
    panels = {
        "Far focus (simulated)": frames[0],
        "Near focus (simulated)": frames[-1],
        f"Fused from {_FRAMES} frames": image,
    }
    write_image(drafts, comparison, contact_sheet(panels))
    typer.echo("Scores of a simulated focus stack (fuselab list says what each measures)")
    score_stack(image, frames)


def score_stack(image: Array, frames: list[Array]) -> None:
    print_scores(score(image, frames, metrics=["qg", "qnmi", "ncie", "ag", "en"]), "paper")


def _night(ir: Array, visible: Array, paths: list[Path], drafts: Drafts) -> None:
    image = fuse_thermal(ir, visible).image
    panels = {"Infrared (simulated)": ir, "Visible (simulated)": visible, "Fused": image}
    for path, picture in zip(paths, (*panels.values(), contact_sheet(panels)), strict=True):
        write_image(drafts, path, picture)
    typer.echo("\nScores of a simulated night pair, infrared and visible")
    score_night(image, ir, visible)


def score_night(image: Array, ir: Array, visible: Array) -> None:
    print_scores(score(image, ir=ir, visible=visible, metrics=["tbc", "qg", "qnmi"]), "paper")
