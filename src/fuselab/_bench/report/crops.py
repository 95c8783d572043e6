"""Side-by-side crops and difference maps, from where the methods differ most."""

import io
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ..._align.infrared import infrared_like
from ..._core.arrays import Array, cast, convert_depth, to_gray
from ..._core.ranges import with_white
from ..._io.read import read_image
from ..results import Results, Row
from ..scenes import Scene
from ..statistics import Column

_SCENES = 6
_SIDE = 160
_MOST_SOURCES = 3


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
        _compare(scene, [row for row in rows if row.scene == scene], results.scoring.data_range)
        for scene in chosen
    ]


def _compare(scene: Scene, rows: list[Row], data_range: float | None) -> Comparison:
    inputs = input_pictures(scene, data_range)
    fused = {row.method: on_255(row.file, data_range) for row in rows if row.file}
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


def input_pictures(scene: Scene, data_range: float | None) -> dict[str, Array]:
    """The sources and the truth by their captions; of a long stack, its ends and its middle."""
    if scene.thermal:
        visible = on_255(scene.sources[1], data_range)
        infrared = on_255(scene.sources[0], data_range, visible.shape)
        pictures = {"Infrared": infrared, "Visible": visible}
    else:
        count = len(scene.sources)
        shown = np.linspace(0, count - 1, min(count, _MOST_SOURCES)).round().astype(int)
        pictures = {f"Source {i + 1}": on_255(scene.sources[i], data_range) for i in shown}
    return pictures | ({"Truth": on_255(scene.truth, data_range)} if scene.truth else {})


def on_255(path: Path, data_range: float | None, ir_size: tuple[int, ...] | None = None) -> Array:
    pixels = infrared_like(path, ir_size) if ir_size else read_image(path)
    image, white = with_white(pixels, data_range, infrared=bool(ir_size))
    return convert_depth(image, np.uint8, white)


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
