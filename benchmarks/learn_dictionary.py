"""Learn the dictionary of ``sr`` and ``nsct-sr`` by K-SVD, and write it into the package.

As in Liu, Liu and Wang (2015), it has 256 atoms, from 100,000 random 8x8 patches of natural images
less their means. The images are the 20 public-domain photos of LIVE release 2, in gray.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import fuselab
from common import DATA
from fuselab._baselines.dictionary import PATCH, SHIPPED, save_dictionary
from fuselab._core.arrays import Array, to_gray
from fuselab._filters.sparse import improve_dictionary

SEED = 0
PATCHES = 100_000
ATOMS = 256
SPARSITY = 8
ROUNDS = 30


def random_patches(rng: np.random.Generator) -> Array:
    photos = sorted((DATA / "live/refimgs").glob("*.png"))
    if not photos:
        raise SystemExit(f"no photos in {DATA / 'live/refimgs'}; set FUSELAB_DATA")
    samples = []
    for photo in photos:
        windows = sliding_window_view(to_gray(fuselab.read(photo)), (PATCH, PATCH))
        rows, columns = rng.integers(windows.shape[:2], size=(PATCHES // len(photos), 2)).T
        samples.append(windows[rows, columns].reshape(-1, PATCH * PATCH))
    patches = np.concatenate(samples).astype(np.float64)
    patches = patches[np.ptp(patches, axis=1) > 0]
    return patches - patches.mean(1, keepdims=True)


def main() -> None:
    rng = np.random.default_rng(SEED)
    patches = random_patches(rng)
    atoms = rng.choice(patches, ATOMS, replace=False)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    for number in range(1, ROUNDS + 1):
        atoms, error = improve_dictionary(patches, atoms, SPARSITY)
        print(f"round {number}: RMS error {error:.3f} levels with {SPARSITY} atoms a patch")
    save_dictionary(SHIPPED, atoms)


if __name__ == "__main__":
    main()
