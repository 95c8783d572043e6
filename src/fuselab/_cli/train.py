"""``fuselab train``."""

from pathlib import Path
from typing import Annotated

import typer

from .._learn.train import DEFAULT_STEPS, train
from .shared import Overwrite, Seed, option, output_option
from .terminal import progress_bars


def command(
    dataset: Annotated[
        Path,
        typer.Argument(help="A CSV with image and dmos columns, a LIVE folder, or sharp photos."),
    ],
    output: Annotated[Path, output_option("FILE", "The weights file to write.")],
    steps: Annotated[int, option("N", "Batches of 64 patches.")] = DEFAULT_STEPS,
    holdout: Annotated[
        float, option("X", "The share of the photos to leave out and test on.")
    ] = 0.0,
    seed: Seed = 0,
    device: Annotated[str, option("NAME", "auto, cpu or cuda.")] = "auto",
    overwrite: Overwrite = False,
) -> None:
    """Train the quality network. Needs the torch extra.

    Example: fuselab train my-sharp-photos -o my.safetensors --holdout 0.2
    """
    with progress_bars() as progress:
        result = train(
            dataset,
            output,
            steps=steps,
            holdout=holdout,
            seed=seed,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    typer.echo(f"trained on {result.trained_on} images")
    if result.rank_correlation is not None:
        typer.echo(
            f"rank correlation with DMOS on {result.held_out} held-out images: "
            f"{result.rank_correlation:.4f}"
        )
