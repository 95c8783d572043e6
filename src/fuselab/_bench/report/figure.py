"""A paper's figure: the sources and each method's result, with a boxed detail enlarged."""

import io
import math
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ..._core.arrays import Array, size_text, to_gray
from ..._core.errors import FuselabError
from ..._core.options import check_choice
from ..._core.text import one_line
from ..._io.pairs import name_key
from ..._io.read import read_header
from ..pictures import WHOLE, input_pictures, on_255, scored_area
from ..results import Results
from ..scenes import Scene
from .crops import busiest

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FIGURE_FILES = ("figure.pdf", "figure.png")
CORNERS = ("top-left", "top-right", "bottom-left", "bottom-right")
Box = tuple[int, int, int, int]
"""Left, top, width and height, in pixels."""
_Place = tuple[float, float, float, float]
_Panel = tuple[str, Array | None]

_WIDTH = 7.16  # inches: the text of a journal's page
_GAP = 0.03
_LABEL = 0.17
_MOST_ACROSS = 6
_INSET_SHARE = 0.48
_COLOUR = "#ff2020"
# Publishers refuse Type 3 fonts. Names are text, never mathematics.
_STYLE = {"pdf.fonttype": 42, "text.parse_math": False, "font.size": 7, "font.family": "serif"}


@dataclass(frozen=True)
class Inset:
    """Without a box, it is where the results differ most. ``corner`` may be ``auto``."""

    scene: Scene
    box: Box | None
    corner: str


def find_insets(requests: Iterable[str], scenes: list[Scene], corner: str) -> dict[str, Inset]:
    """Those of the requests, each ``SCENE`` or ``SCENE:X,Y,W,H``, that name one of the scenes."""
    check_choice(corner, ("auto", *CORNERS), "corner")
    named = {name_key(scene.name): scene for scene in scenes}
    insets = {}
    for request in requests:
        name, _, numbers = request.rpartition(":")
        if scene := named.get(name_key(request)):
            insets[request] = Inset(scene, None, corner)
        elif scene := named.get(name_key(name)):
            insets[request] = Inset(scene, _box(request, numbers, scene), corner)
    return insets


def _box(request: str, numbers: str, scene: Scene) -> Box:
    if not re.fullmatch(r"\d+(,\d+){3}", numbers.replace(" ", "")):
        raise FuselabError(f"{request}: is not SCENE:X,Y,W,H", "give four whole numbers of pixels")
    left, top, width, height = map(int, numbers.replace(" ", "").split(","))
    shape = read_header(scene.sources[-1]).shape
    if not (left < left + width <= shape[1] and top < top + height <= shape[0]):
        raise FuselabError(f"{request}: the box is empty, or not inside {size_text(shape)} pixels")
    return left, top, width, height


def draw_figure(results: Results, insets: list[Inset]) -> list[bytes]:
    """The PDF and the PNG. A scene is a row, or several if it has many pictures."""
    from matplotlib import style
    from matplotlib.figure import Figure

    scenes = [_panels(results, inset) for inset in insets]
    most = max(len(panels) for panels, *_ in scenes)
    across = math.ceil(most / math.ceil(most / _MOST_ACROSS))
    width = (_WIDTH - _GAP * (across - 1)) / across
    rows = [
        (panels[start : start + across], (box, enlarged), width * shape[0] / shape[1])
        for panels, box, enlarged, shape in scenes
        for start in range(0, len(panels), across)
    ]
    total = top = sum(height + _LABEL for _, _, height in rows)
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(_WIDTH, total))
        for panels, boxes, height in rows:
            for index, (caption, image) in enumerate(panels):
                left = index * (width + _GAP)
                place = left / _WIDTH, (top - height) / total, width / _WIDTH, height / total
                _draw(figure.add_axes(place), caption, image, *boxes)
            top -= height + _LABEL
        pdf, png = io.BytesIO(), io.BytesIO()
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        for axes in figure.axes:  # the PDF keeps every pixel, but the PNG must resample
            for picture in axes.images:
                picture.set_interpolation("auto")
        figure.savefig(png, format="png", dpi=400)
    return [pdf.getvalue(), png.getvalue()]


def _panels(results: Results, inset: Inset) -> tuple[list[_Panel], Box, _Place, tuple[int, ...]]:
    white = results.scoring.data_range
    inputs = input_pictures(inset.scene, white, WHOLE)
    fused = {
        row.method: on_255(row.file, white, WHOLE) if row.file and not row.error else None
        for row in results.rows
        if row.scene == inset.scene
    }
    first = next(iter(inputs.values()))
    images = [image for image in fused.values() if image is not None]
    if (box := inset.box) is None:
        area = scored_area(inset.scene, results.scoring) if images else WHOLE
        cut = [image[area] for image in (images if len(images) > 1 else [first, *images])]
        side = max(1, min(cut[0].shape[:2]) // 6)
        rows, columns = busiest(cut, side)
        box = columns.start + (area[1].start or 0), rows.start + (area[0].start or 0), side, side
    alike = [image for image in (*inputs.values(), *images) if image.shape[:2] == first.shape[:2]]
    return [*inputs.items(), *fused.items()], box, _enlarged(box, inset.corner, alike), first.shape


def _enlarged(box: Box, corner: str, images: list[Array]) -> _Place:
    """Where the enlargement goes: by default clear of its box, and over the least detail."""
    rows, columns = images[0].shape[:2]
    left, top, width, height = box
    zoom = _INSET_SHARE * min(columns / width, rows / height)
    w, h = zoom * width, zoom * height
    places = [(x, y, w, h) for y in (0, rows - h) for x in (0, columns - w)]
    if corner in CORNERS:
        return places[CORNERS.index(corner)]
    boxed, detail = np.zeros((rows, columns), bool), np.zeros((rows, columns), np.float32)
    boxed[top : top + height, left : left + width] = True
    for gray in map(to_gray, images):
        # At the scale of the things in a picture, so that a warm target counts for more than grain.
        fine, coarse = (cv2.blur(gray, (1 + min(rows, columns) // n,) * 2) for n in (150, 8))
        detail += np.abs(fine - coarse)

    def hidden(place: _Place) -> tuple[int, int, float]:
        x, y = map(int, place[:2])
        window = np.s_[y : y + math.ceil(h), x : x + math.ceil(w)]
        distance = math.dist((x + w / 2, y + h / 2), (left + width / 2, top + height / 2))
        return int(boxed[window].sum()), round(10 * float(detail[window].mean())), -distance

    return min(places, key=hidden)


def _draw(axes: "Axes", caption: str, image: Array | None, box: Box, enlarged: _Place) -> None:
    from matplotlib.patches import Rectangle

    axes.set_axis_off()
    label = axes.annotate(
        one_line(caption),
        (0.5, 0),
        (0, -8),
        xycoords="axes fraction",
        textcoords="offset points",
        ha="center",
        annotation_clip=False,
    )
    if (excess := label.get_window_extent().width / axes.bbox.width) > 1:
        label.set_fontsize(float(label.get_fontsize()) / excess)
    if image is None:
        axes.text(0.5, 0.5, "no result", ha="center", transform=axes.transAxes)
        return
    rows, columns = image.shape[:2]
    left, top, width, height = box
    detail = image[top : top + height, left : left + width]
    shown = [(image, (0, 0, columns, rows)), (detail, enlarged)]
    for pixels, (x0, y0, w, h) in shown:
        extent = x0, x0 + w, y0 + h, y0
        axes.imshow(pixels, "gray", vmin=0, vmax=255, interpolation="none", extent=extent)
    for x0, y0, w, h in (box, enlarged):
        axes.add_patch(Rectangle((x0, y0), w, h, fill=False, edgecolor=_COLOUR, linewidth=0.7))
    axes.set(xlim=(0, columns), ylim=(rows, 0))
