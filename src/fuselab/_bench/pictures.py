"""A scene's images as 8-bit pictures, to look at."""

from pathlib import Path

import numpy as np

from .._align.infrared import infrared_like
from .._core.arrays import Array, convert_depth
from .._core.ranges import with_white
from .._filters.border import Window, inside_border
from .._io.read import read_header, read_image
from .scenes import Scene
from .work import Scoring

WHOLE = slice(None), slice(None)
_MOST_SOURCES = 3


def scored_area(scene: Scene, scoring: Scoring) -> Window:
    """What the margin and any border leave."""
    shape, margin = read_header(scene.sources[-1]).shape, scoring.margin
    area = slice(margin, shape[0] - margin), slice(margin, shape[1] - margin)
    if scoring.crop_border:
        path = scene.sources[0]
        first = infrared_like(path, shape) if scene.thermal else read_image(path)
        if inside := inside_border(first[area]):
            rows, columns = (slice(margin + one.start, margin + one.stop) for one in inside)
            return rows, columns
    return area


def input_pictures(scene: Scene, data_range: float | None, area: Window) -> dict[str, Array]:
    """The sources and the truth by their captions; of a long stack, its ends and its middle."""
    if scene.thermal:
        ir, visible = scene.sources
        pictures = {
            "Infrared": on_255(ir, data_range, area, read_header(visible).shape),
            "Visible": on_255(visible, data_range, area),
        }
    else:
        count = len(scene.sources)
        shown = np.linspace(0, count - 1, min(count, _MOST_SOURCES)).round().astype(int)
        pictures = {f"Source {i + 1}": on_255(scene.sources[i], data_range, area) for i in shown}
    return pictures | ({"Truth": on_255(scene.truth, data_range, area)} if scene.truth else {})


def on_255(
    path: Path, data_range: float | None, area: Window, ir_size: tuple[int, ...] | None = None
) -> Array:
    pixels = infrared_like(path, ir_size) if ir_size else read_image(path)
    image, white = with_white(pixels[area], data_range, infrared=bool(ir_size))
    return convert_depth(image, np.uint8, white)
