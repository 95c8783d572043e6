"""The paper's figures, as images."""

from collections.abc import Iterator

import cv2
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

import fuselab
from common import DATA
from fuselab._core.arrays import Array, convert_depth, to_gray
from fuselab._io.sheet import contact_sheet
from fuselab._stack.qnn import PATCH, score_map
from fuselab._stack.qnn_weights import load_weights

from .runs import ABLATIONS, CLASSIC, METHODS, fused, pair, stages
from .tables import REGIONS

_SIGMAS = np.concatenate([np.arange(0, 1, 0.05), np.arange(1, 8.1, 0.5)])
_PATCHES = 100


def figures() -> Iterator[tuple[str, Array]]:
    choice = _as_bytes(stages("clock")["2-pre-estimate-0"])
    unsmoothed = fused("clock", solver=False)
    yield "figure-4", contact_sheet({"Pre-estimate": choice, "Fused by it": unsmoothed}, columns=2)
    yield "figure-5", _score_by_blur()
    yield "figure-7", contact_sheet(dict(_solver_maps()), columns=4)
    results = {
        f"{name}, {role}": image
        for name in CLASSIC
        for role, image in zip(("A", "B", "fused"), (*pair(name), fused(name)), strict=True)
    }
    yield "figure-8", contact_sheet(results, columns=3)
    yield "figure-9", _differences("lab", first=1)
    yield "figure-10", _differences("pepsi", first=0)
    ablated = {name: fused("clock", **options) for name, options in ABLATIONS.items()}
    yield "figure-11", contact_sheet(ablated, columns=4)


def _score_by_blur() -> Array:
    """On seeded patches of sharp scenes that the network was not trained on."""
    photos = [to_gray(fuselab.read(file)) for file in sorted(DATA.glob("truth/clean-*/truth.png"))]
    random, weights, side = np.random.default_rng(0), load_weights(None), 3 * PATCH
    scores = np.zeros(len(_SIGMAS))
    for index in range(_PATCHES):
        photo = photos[index % len(photos)]
        top, left = (random.integers(length - side) for length in photo.shape)
        area = photo[top : top + side, left : left + side]
        for k, sigma in enumerate(_SIGMAS):
            blurred = np.rint(cv2.GaussianBlur(area, (0, 0), sigma) if sigma else area)
            patch = blurred[PATCH - 4 : -PATCH + 4, PATCH - 4 : -PATCH + 4]
            scores[k] += 100 * score_map(patch, weights)[PATCH // 2 + 4, PATCH // 2 + 4] / _PATCHES
    canvas = FigureCanvasAgg(Figure(figsize=(7, 4.5), layout="constrained"))
    axes = canvas.figure.add_subplot(xlabel="Blur sigma", ylabel="Score (lower is sharper)")
    axes.plot(_SIGMAS, scores, ".-")
    axes.inset_axes((0.58, 0.12, 0.38, 0.4)).plot(_SIGMAS[:11], scores[:11], ".-")
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]


def _solver_maps() -> Iterator[tuple[str, Array]]:
    for motion in False, True:
        for sigma in 3, 8, 16, 32:
            smoothed = stages("clock", sigma_xy=sigma, block_motion=motion)["4-smoothed-0"]
            yield f"sigma_xy {sigma}{', block motion' * motion}", _as_bytes(smoothed)


def _differences(name: str, first: int) -> Array:
    """Each result over its difference from the paper's I1, all on one scale."""
    source = pair(name)[first].astype(float)
    results = {method: fused(name, **options) for method, options in METHODS.items()}
    low = min((image - source).min() for image in results.values())
    high = max((image - source).max() for image in results.values())
    panels = {}
    for method, image in results.items():
        difference = _as_bytes((image - source - low) / (high - low))
        for _, box, _ in (region for region in REGIONS.values() if region[0] == name):
            cv2.rectangle(difference, box[:2], box[2:], 255)
        panels[method] = np.vstack([image, difference])
    return contact_sheet(panels, columns=4)


def _as_bytes(picture: Array) -> Array:
    return convert_depth(picture, np.uint8, 1.0)
