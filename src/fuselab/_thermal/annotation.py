"""What is drawn on a picture: the palette's scale, the extremes, and the measurements."""

from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np
from PIL import Image, ImageDraw

from .._core.arrays import Array, cast
from .._core.regions import Measurement, Region
from .._core.text import one_line
from .reading import Reading

_TICKS = 6  # at most this many steps
_LETTERS_HIGH = 28  # to the picture's shorter side
_LONGEST_NAME = 24  # characters
_STEPS = 9  # points along a side, which a lens bends

Box = tuple[float, float, float, float]


def annotated(
    image: Array,
    white: float,
    reading: Reading,
    measurements: Sequence[Measurement],
    *,
    colour_bar: bool,
) -> Array:
    """An RGB copy of the image, of its type."""
    sheet = Sheet(image.shape)
    if colour_bar:
        _draw_scale(sheet, reading)
    labels = _draw_regions(sheet, reading, measurements)
    if colour_bar:
        labels += _draw_extremes(sheet, reading)
    for text, around in labels:
        sheet.label(text, around)
    key = np.asarray(sheet.picture)
    image, drawn = (
        np.broadcast_to(np.atleast_3d(image), (*key.shape[:2], 3)).copy(),
        key[..., 3] > 0,
    )
    ink = key[drawn] / np.float32(255)
    image[drawn] = cast(
        image[drawn] + ink[:, 3:] * (ink[:, :3] * white - image[drawn]), image.dtype
    )
    return image


class Sheet:
    """A clear sheet to draw on, which knows where text and lines already stand."""

    def __init__(self, size: tuple[int, ...]) -> None:
        self.height, self.width = size[:2]
        self.picture = Image.new("RGBA", (self.width, self.height))
        self.draw = ImageDraw.Draw(self.picture)
        self.unit = max(10, min(size[:2]) // _LETTERS_HIGH)
        self.rim = max(1, self.unit // 10)
        self.taken: list[Box] = []
        self.lines: list[Box] = []

    def write(self, x: float, y: float, text: str, anchor: str) -> None:
        style = {"font_size": self.unit, "stroke_width": self.rim, "anchor": anchor}
        self.draw.text((x, y), text, "white", stroke_fill="black", **style)  # type: ignore[arg-type]
        self.taken.append(self.draw.textbbox((x, y), text, **style))  # type: ignore[arg-type]

    def stroke(self, points: Array) -> None:
        path = list(map(tuple, points.tolist()))
        self.draw.line(path, "black", 3 * self.rim + 1)
        self.draw.line(path, "white", self.rim + 1)
        self.lines += [(*np.minimum(a, b) - 1, *np.maximum(a, b) + 1) for a, b in pairwise(points)]

    def label(self, text: str, around: Box) -> None:
        """In the free place that is nearest to a thing, with a line to it if that is far."""
        wide = self.draw.textlength(text, font_size=self.unit) + 4 * self.rim
        tall, (left, top, right, bottom) = 1.3 * self.unit + 2 * self.rim, around
        middle = (left + right - wide) / 2, (top + bottom - tall) / 2
        across = [middle[0], left - wide, right, *np.arange(0, self.width - wide, 2 * tall)]
        down = [top - tall, bottom, middle[1], *np.arange(0, self.height - tall, tall)]
        most = max(self.width - wide, 0), max(self.height - tall, 0)
        places = np.clip(list(product(across, down)), 0, most)
        boxes = np.hstack([places, places + np.array([wide, tall])])
        gaps = np.maximum(boxes[:, :2] - (right, bottom), (left, top) - boxes[:, 2:]).clip(0)
        cost = np.hypot(*gaps.T) + np.hypot(*(places - middle).T) / 10
        cost += 1e3 * _overlaps(boxes, self.taken) + _overlaps(boxes, [around]) / tall
        letters = boxes + np.array([1, 1, -1, -1]) * 2 * self.rim
        cost += 2 * tall * (_overlaps(letters, self.lines) > 0)
        box = boxes[cost.argmin()]
        if gaps[cost.argmin()].max() > tall / 2:
            start = np.clip((box[:2] + box[2:]) / 2, (left, top), (right, bottom))
            self.draw.line([*start, *np.clip(start, box[:2], box[2:])], "white", self.rim)
        self.write((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, text, "mm")


def _overlaps(boxes: Array, others: Sequence[Box]) -> Array:
    """The area that each box shares with the others."""
    rest = np.reshape(others, (-1, 1, 4))
    sides = np.minimum(boxes[:, 2:], rest[..., 2:]) - np.maximum(boxes[:, :2], rest[..., :2])
    return np.asarray(sides.clip(0).prod(axis=2).sum(axis=0))


def round_ticks(low: float, high: float) -> list[float]:
    from matplotlib.ticker import MaxNLocator

    ticks = MaxNLocator(_TICKS, steps=[1, 2, 5, 10]).tick_values(low, high)
    slack = 1e-9 * (high - low)
    return [float(tick) for tick in ticks if low - slack <= tick <= high + slack]


def _draw_scale(sheet: Sheet, reading: Reading) -> None:
    scale, unit, rim = reading.scale, sheet.unit, sheet.rim
    left, top, tall = sheet.width - 2 * unit, sheet.height // 8, max(2, 3 * sheet.height // 4)
    ramp = scale.colours(np.linspace(scale.high, scale.low, tall)[:, None].repeat(unit, axis=1))
    frame = (left - rim, top - rim, left + unit + rim - 1, top + tall + rim - 1)
    sheet.draw.rectangle(frame, "white")
    sheet.picture.paste(Image.fromarray(ramp.round().astype(np.uint8)), (left, top))
    sheet.taken.append(frame)
    for tick in round_ticks(scale.low, scale.high):
        y = top + (tall - 1) * (scale.high - tick) / (scale.high - scale.low)
        sheet.draw.line((left - unit / 3, y, left - rim, y), "white", rim)
        sheet.write(left - unit / 2, y, f"{tick:z.7g} {scale.unit}".strip(), "rm")


def _draw_regions(
    sheet: Sheet, reading: Reading, measurements: Sequence[Measurement]
) -> list[tuple[str, Box]]:
    """Each one's label, and what that should stand beside."""
    labels = []
    for each in measurements:
        name, prefix = one_line(each.name)[:_LONGEST_NAME], "max " * (each.kind in ("box", "line"))
        text = f"{name}: {prefix}{each.text(each.highest)}" + "*" * each.out_of_range
        if each.kind == "difference":
            labels.append((text, (0.0, 0.0, sheet.unit / 2, sheet.unit / 2)))
            continue
        ends = Region(each.kind, each.place).ends.astype(float)
        if each.kind == "box":
            (left, top), (right, bottom) = ends[0] - 0.5, ends[1] + 0.5
            ends = np.array(
                [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]
            )
        along = np.linspace(ends[:-1], ends[1:], _STEPS, axis=1).reshape(-1, 2)
        points = reading.rig.to_visible(along)
        reach = 0.6 * sheet.unit * (each.kind == "spot")
        for step in np.eye(2) * reach if reach else ():
            sheet.stroke(np.array([points[0] - step, points[0] + step]))
        sheet.stroke(points)
        if each.kind == "line":  # its label stands at its middle, since it may span the picture
            points = points[len(points) // 2, None]
        elif max(points[:, 1].min(), sheet.height - points[:, 1].max()) < 1.5 * sheet.unit:
            points = points[_STEPS // 2, None]  # no room above or below, so by its first side
        (left, top), (right, bottom) = points.min(axis=0) - reach, points.max(axis=0) + reach
        if reach:
            sheet.taken.append((left, top, right, bottom))
        labels.append((text, (left, top, right, bottom)))
    return labels


def _draw_extremes(sheet: Sheet, reading: Reading) -> list[tuple[str, Box]]:
    """Of the measured pixels that are in the picture."""
    rows, columns = np.indices(reading.values.shape).reshape(2, -1)
    places = reading.rig.to_visible(np.column_stack([columns, rows]))
    shown = ((places > -0.5) & (places < (sheet.width - 0.5, sheet.height - 0.5))).all(axis=1)
    if reading.known is not None:
        shown &= reading.known.ravel()
    if not (indices := np.flatnonzero(shown)).size:
        return []
    values, labels, radius = reading.values.ravel(), [], 0.6 * sheet.unit
    for choose, colour, beyond in (np.argmax, "#e01010", ">"), (np.argmin, "#1060ff", "<"):
        at = indices[choose(values[indices])]
        x, y = places[at]
        sheet.draw.circle((x, y), radius + sheet.rim, outline="white", width=4 * sheet.rim)
        sheet.draw.circle((x, y), radius, outline=colour, width=2 * sheet.rim)
        sheet.taken.append(ring := (x - radius, y - radius, x + radius, y + radius))
        is_held = reading.held is not None and bool(reading.held.flat[at])
        labels.append((beyond * is_held + reading.scale.label(float(values[at])), ring))
    return labels
