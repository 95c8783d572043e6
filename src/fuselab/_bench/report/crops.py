"""Side-by-side crops and difference maps, from where the methods differ most."""

import io
from dataclasses import dataclass

import cv2
import numpy as np

from ..._core.arrays import Array, cast, to_gray
from ..pictures import input_pictures, on_255, scored_area
from ..results import Results, Row
from ..scenes import Scene
from ..statistics import Column
from ..work import Scoring

_SCENES = 6
_SIDE = 160


@dataclass(frozen=True)
class Panel:
    """A captioned PNG, and for a result its difference map from each input."""

    caption: str
    picture: bytes
    differences: dict[str, bytes]


@dataclass(frozen=True)
class Comparison:
    """One scene. ``scales`` are the levels from each input that a map shows in full colour.

    The maps from ``reference`` are shown first.
    """

    scene: str
    reference: str
    scales: dict[str, int]
    overview: bytes
    inputs: list[Panel]
    results: list[Panel]


def comparisons(results: Results, columns: list[Column]) -> list[Comparison]:
    disagreement = dict.fromkeys(results.shared, 0.0)
    for column in columns:
        if column.scenes and (spread := np.ptp(column.values, axis=0)).any():
            for scene, share in zip(column.scenes, spread / spread.mean(), strict=True):
                disagreement[scene] += share
    chosen = sorted(disagreement, key=lambda scene: -disagreement[scene])[:_SCENES]
    rows = [row for rows in results.compared.values() for row in rows]
    return [
        _compare(scene, [row for row in rows if row.scene == scene], results.scoring)
        for scene in chosen
    ]


def _compare(scene: Scene, rows: list[Row], scoring: Scoring) -> Comparison:
    area, white = scored_area(scene, scoring), scoring.data_range
    inputs = input_pictures(scene, white, area)
    fused = {row.method: on_255(row.file, white, area) for row in rows if row.file}
    window = busiest([*fused.values(), *(inputs.values() if len(fused) < 2 else ())])
    grays = {name: to_gray(image[window]) for name, image in inputs.items()}
    results = np.array([to_gray(image[window]) for image in fused.values()])
    scales = {
        name: max(1, round(float(np.percentile(np.abs(results - gray), 99))))
        for name, gray in grays.items()
    }
    # Beside a blurred source, a good result would look wrong.
    sharpest = max(grays, key=lambda name: cv2.Laplacian(grays[name], -1).var())
    reference = list(inputs)[-1] if scene.truth or scene.thermal else sharpest
    return Comparison(
        scene.name,
        reference,
        scales,
        _overview(inputs[reference], window),
        [Panel(caption, _png(image[window]), {}) for caption, image in inputs.items()],
        [
            Panel(
                method,
                _png(image[window]),
                {name: _difference_map((result - grays[name]) / scales[name]) for name in grays},
            )
            for (method, image), result in zip(fused.items(), results, strict=True)
        ],
    )


def busiest(images: list[Array], side: int = _SIDE) -> tuple[slice, slice]:
    """The window in which the images' detail differs most; brightness alone would pick the sky."""
    height, width = (min(side, length) for length in images[0].shape[:2])
    total = squares = np.zeros(images[0].shape[:2], np.float32)
    for image in images:
        gray = to_gray(image)
        detail = gray - cv2.GaussianBlur(gray, (0, 0), 4)
        total, squares = total + detail, squares + detail**2
    spread = np.sqrt(np.maximum(0, squares - total**2 / len(images)))
    sums = cv2.blur(spread, (width, height), anchor=(0, 0))
    inside = sums[: len(sums) - height + 1, : sums.shape[1] - width + 1]
    top, left = divmod(int(inside.argmax()), inside.shape[1])
    return slice(top, top + height), slice(left, left + width)


def _overview(image: Array, window: tuple[slice, slice]) -> bytes:
    zoom = _SIDE / max(image.shape[:2])
    size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    small = small if small.ndim == 3 else cv2.cvtColor(small, cv2.COLOR_GRAY2RGB)
    (top, bottom), (left, right) = ((int(s.start * zoom), int(s.stop * zoom) - 1) for s in window)
    return _png(cv2.rectangle(small, (left, top), (right, bottom), (255, 220, 0)))


def _difference_map(shares: Array) -> bytes:
    """Blue at -1, white at 0 and red at 1."""
    from matplotlib import colormaps

    palette = colormaps["RdBu_r"](np.arange(256), bytes=True)[:, :3]
    return _png(cast((shares + 1) * 127.5, np.uint8), palette.tobytes())


def _png(pixels: Array, palette: bytes | None = None) -> bytes:
    from PIL import Image

    picture, file = Image.fromarray(pixels), io.BytesIO()
    if palette:
        picture.putpalette(palette)
    picture.save(file, "PNG")
    return file.getvalue()
