"""TBC beyond infrared: PET and SPECT with MRI, and underwater photos with model-labelled fish."""

import tempfile
from pathlib import Path

import cv2
import numpy as np

import fuselab
from common import DATA
from fuselab._core.arrays import Array, cast
from fuselab.metrics._gray import GrayImage

METRICS = "tbc,tbc_n,ag,en"
# Black, blue, yellow, red: the PET palette's gray peaks at yellow, short of the highest uptake.
PET_PALETTE = np.array(
    [(0, 0, 0), (0, 0, 130), (0, 90, 255), (255, 255, 0), (255, 0, 0), (255, 0, 110)]
)
PET_LEVELS = (0, 50, 100, 160, 235, 255)
OUTLINES = {
    "866": """385 450 430 380 500 315 600 265 690 245 830 242 920 228 1000 275 1080 275 1170 240
        1270 208 1250 250 1150 315 1265 355 1270 415 1220 408 1075 355 1000 365 940 410 880 430
        840 420 715 452 715 490 660 520 612 515 612 466 440 470 410 480""",
    "880": """345 325 385 290 405 235 500 230 530 270 590 275 640 248 740 225 780 210 850 215
        880 270 882 325 850 355 800 340 770 375 690 402 540 412 450 428 385 450 335 435 385 385
        355 360""",
}
SMALL_FISH = """636 362 700 405  662 301 740 325  608 278 675 304  711 506 815 553  586 113 650 140
    1015 607 1095 647  1060 317 1103 346  440 420 474 495  232 330 295 392  75 205 192 285
    1080 500 1165 585  812 453 852 493"""


def uptake(pet: Array) -> Array:
    """Each pixel's place along the palette, as read from the images."""
    palette = np.stack([np.interp(range(256), PET_LEVELS, part) for part in PET_PALETTE.T], axis=1)
    return np.linalg.norm(pet[..., None, :] - palette, axis=-1).argmin(axis=-1).astype(np.uint8)


def medical(name: str, dataset: Path) -> None:
    result = fuselab.validate(dataset, metrics=METRICS, sweep=False)
    count = len(result.scenes)
    print(f"{name}: of {count} pairs, those ranked below the ideal")
    for case, rates in result.rates.items():
        print(f"  {case:7}", *(f"{metric} {rate * count:.0f}" for metric, rate in rates.items()))
    print(f"  ideal tbc is positive in {(result.scores['ideal']['tbc'] > 0).sum()}")


def pet_as_uptake(folder: Path) -> Path:
    for file in (DATA / "medical" / "pet" / "pet").iterdir():
        fuselab.write(folder / "ir" / file.name, uptake(fuselab.read(file)))
        fuselab.write(folder / "vi" / file.name, fuselab.read(file.parents[1] / "mri" / file.name))
    return folder


def fish_mask(name: str, size: tuple[int, ...]) -> Array:
    mask = np.zeros(size, np.uint8)
    if name in OUTLINES:
        return cv2.fillPoly(mask, [np.array(OUTLINES[name].split(), np.int32).reshape(-1, 2)], 1)
    for corners in np.array(SMALL_FISH.split(), float).reshape(-1, 2, 2):
        cv2.ellipse(mask, (corners.mean(axis=0), corners[1] - corners[0], 0), 1, cv2.FILLED)
    return mask


def enhanced(photo: Array) -> Array:
    """Gray-world white balance, then CLAHE on the lightness."""
    lab = cv2.cvtColor(
        cast(photo * photo.mean() / photo.mean(axis=(0, 1)), np.uint8), cv2.COLOR_RGB2LAB
    )
    lab[..., 0] = cv2.createCLAHE(2.0, (8, 8)).apply(lab[..., 0])
    return cv2.cvtColor(lab, cv2.COLOR_LAB2RGB)


def underwater(file: Path) -> None:
    photo = fuselab.read(file)
    mask = fish_mask(file.stem, photo.shape[:2])
    better = GrayImage(enhanced(photo), file.name).levels
    noisy = cast(better + np.random.default_rng(0).normal(0, 0.05 * 255, better.shape), np.uint8)
    for version, image in {"as shot": photo, "enhanced": better, "and noisy": noisy}.items():
        scores = fuselab.score(image, mask=mask, metrics=METRICS)
        print(f"{file.stem} {version:10}", *(f"{name} {v:6.3f}" for name, v in scores.items()))


if __name__ == "__main__":
    medical("SPECT", DATA / "medical" / "spect")
    medical("PET, as the gray of its palette", DATA / "medical" / "pet")
    with tempfile.TemporaryDirectory() as scratch:
        medical("PET, as uptake", pet_as_uptake(Path(scratch)))
    for file in sorted((DATA / "underwater").iterdir()):
        underwater(file)
