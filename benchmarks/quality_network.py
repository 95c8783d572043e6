"""The quality network on LIVE photos that a training run left out: rank correlation and Fig. 5."""

import tempfile
from pathlib import Path

import numpy as np

import fuselab
from common import DATA
from fuselab._core.arrays import to_gray
from fuselab._learn.dataset import blur_like_live, list_examples
from fuselab._learn.train import split_by_photo
from fuselab._stack.qnn import score_map
from fuselab._stack.qnn_weights import load_weights

HOLDOUT = 0.25


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(fuselab.train(DATA / "live", Path(folder) / "weights", holdout=HOLDOUT))
        weights = load_weights(Path(folder) / "weights")
    _, unseen = split_by_photo(list_examples(DATA / "live", 0), HOLDOUT, 0)
    photos = [to_gray(fuselab.read(path)) for path in {example.photo for example in unseen}]
    for sigma in (0, 0.5, 1, 2, 3, 5, 8):
        maps = [score_map(blur_like_live(photo, sigma), weights) for photo in photos]
        print(f"sigma {sigma}: {100 * np.mean([m[48:-48, 48:-48].mean() for m in maps]):.1f}")


if __name__ == "__main__":
    main()
