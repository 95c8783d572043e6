"""The stages that BS-QEBIF and QEBIF share: scores, a choice of frame, and the weighted sum.

Equation numbers are those of arXiv 1904.01417.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

from .._core.arrays import Array, size_text, to_gray
from .._core.errors import FuselabError
from .._core.options import NAMES_A_FILE, Options
from .._core.work import for_each, reporting, spans
from .fusion import AlignedStack, Observer
from .levels import Levels
from .qnn import PATCH, score_map
from .qnn_weights import load_weights

SMALLEST_WEIGHT = 1e-6  # where every frame's map is zero, the frames share the pixel equally
_BAND_ROWS = 128


class QualityOptions(Options, frozen=True, kw_only=True):
    measure: Annotated[
        Literal["qnn", "laplacian"], Meta(description="the focus measure: qnn or laplacian")
    ] = "qnn"
    weights: Annotated[
        str | None,
        Meta(
            description="a file from 'fuselab train', in place of the shipped one",
            extra_json_schema=NAMES_A_FILE,
        ),
    ] = None
    window: Annotated[
        float, Meta(gt=0, le=100, description="sigma in pixels of the Laplacian energy's window")
    ] = 2.0
    tile: Annotated[
        int, Meta(ge=32, le=8192, description="tile width in pixels; affects only speed")
    ] = 176


@dataclass(frozen=True)
class PreEstimate:
    best: Array
    """The frame with the lowest score; the first of them where several tie."""
    spread: Array
    """The highest score minus the lowest, scaled to 0..1 over the whole image."""
    all_tie: Array

    def mask(self, index: int) -> Array:
        """Eq. 8."""
        return np.asarray((self.best == index) | self.all_tie, dtype=np.float32)


def laplacian_score(gray: Array, window: float) -> Array:
    """Local Laplacian energy, as a root mean square, negated so that lower is sharper."""
    energy = np.square(cv2.Laplacian(gray, cv2.CV_32F))
    return np.asarray(-np.sqrt(cv2.GaussianBlur(energy, (0, 0), window)))


def _focus_measure(frames: AlignedStack, options: QualityOptions) -> Callable[[Array], Array]:
    if options.measure == "laplacian":
        if options.weights is not None:
            raise FuselabError("weights are for measure=qnn", "drop one of the two options")
        return partial(laplacian_score, window=options.window)
    if min(frames.shape[:2]) < PATCH:
        raise FuselabError(
            f"{frames.names[0]}: is {size_text(frames.shape)}, smaller than the quality "
            f"network's {PATCH}x{PATCH} patch",
            "use larger frames, or measure=laplacian",
        )
    return partial(score_map, weights=load_weights(options.weights), tile=options.tile)


def gray_levels(frame: Array, levels: Levels) -> Array:
    scale = 255 / (levels.white - levels.black)
    gray = to_gray(frame, scale) - np.float32(levels.black * scale)
    return np.asarray(np.clip(gray, 0, 255, out=gray))


def pre_estimate(frames: AlignedStack, options: QualityOptions, observer: Observer) -> PreEstimate:
    size, measure = frames.shape[:2], _focus_measure(frames, options)
    lowest, highest = np.full(size, np.inf, np.float32), np.full(size, -np.inf, np.float32)
    best = np.zeros(size, np.min_scalar_type(len(frames)))
    for index, frame in enumerate(reporting(frames, "Scoring", len(frames), observer.progress)):
        scores = measure(gray_levels(frame, frames.levels))
        observer.step(f"1-score-{index}", partial(_score_picture, scores))
        np.copyto(best, index, where=scores < lowest, casting="unsafe")
        np.minimum(lowest, scores, out=lowest)
        np.maximum(highest, scores, out=highest)
    spread = highest - lowest
    all_tie = spread == 0
    spread -= spread.min()
    if widest := spread.max():
        spread /= widest
    estimate = PreEstimate(best, spread, all_tie)
    for index in range(len(frames)):
        observer.step(f"2-pre-estimate-{index}", partial(estimate.mask, index))
    return estimate


def _score_picture(scores: Array) -> Array:
    """Darker is sharper, on one scale for all frames. Laplacian scores run from 0 downward."""
    return scores if scores.max() > 0 else np.asarray(1 / (1 - scores / 8))


def blend(
    frames: AlignedStack, weighted: Iterator[tuple[Array, Array]], *, divide: bool = True
) -> tuple[Array, Array]:
    """Eq. 1, and the same sum over the frames' indices, which is the depth.

    ``weighted`` has each frame that was scored, which is the guide's if there is one.
    """
    if frames.guide:
        weighted = zip(frames, (weights for _, weights in weighted), strict=True)
    height, width = frames.shape[:2]
    image = np.zeros(frames.shape, np.float32).reshape(height, width, -1)
    total, depth = np.zeros((2, height, width), np.float32)

    def add(index: int, frame: Array, weights: Array, rows: slice) -> None:
        image[rows] += frame[rows].reshape(image[rows].shape) * weights[rows, :, None]
        total[rows] += weights[rows]
        depth[rows] += frames.indices[index] * weights[rows]

    for index, (frame, weights) in enumerate(weighted):
        for_each(partial(add, index, frame, weights), spans(height, _BAND_ROWS))
    if divide:
        image /= total[..., None]
    return image.reshape(frames.shape), depth / total
