"""A picture's key: the palette with its scale, and the hottest and coldest spots."""

import numpy as np
from PIL import Image, ImageDraw

from .._align.models import project
from .._core.arrays import Array
from .reading import Reading

_TICKS = 5
_LETTERS_HIGH = 36  # to the picture's shorter side


def colour_bar(reading: Reading, size: tuple[int, ...]) -> Array:
    """8-bit RGBA, to lay over a picture of that size."""
    height, width = size[:2]
    sheet, unit = Image.new("RGBA", (width, height)), max(10, min(height, width) // _LETTERS_HIGH)
    draw, scale, rim = ImageDraw.Draw(sheet), reading.scale, max(1, unit // 10)

    def write(x: float, y: float, text: str, anchor: str) -> None:
        draw.text(
            (x, y),
            text,
            "white",
            anchor=anchor,
            font_size=unit,
            stroke_width=rim,
            stroke_fill="black",
        )

    left, top, tall = width - 2 * unit, height // 8, max(2, 3 * height // 4)
    ramp = scale.colours(np.linspace(scale.high, scale.low, tall)[:, None].repeat(unit, axis=1))
    draw.rectangle((left - rim, top - rim, left + unit + rim - 1, top + tall + rim - 1), "white")
    sheet.paste(Image.fromarray(ramp.round().astype(np.uint8)), (left, top))
    for share in np.linspace(0, 1, _TICKS):
        value = scale.high - share * (scale.high - scale.low)
        write(left - unit / 2, top + share * (tall - 1), scale.label(value), "rm")
    for (x, y), value, colour in _extremes(reading, size):
        radius = 0.6 * unit
        draw.circle((x, y), radius + rim, outline="white", width=4 * rim)
        draw.circle((x, y), radius, outline=colour, width=2 * rim)
        # The number stays inside the picture, and clear of the bar's own.
        across = float(np.clip(x, 2.5 * unit, max(left - 7 * unit, 2.5 * unit)))
        write(across, y + (1.5 if y < height / 2 else -1.5) * unit, scale.label(value), "mm")
    return np.asarray(sheet)


def _extremes(reading: Reading, size: tuple[int, ...]) -> list[tuple[Array, float, str]]:
    """Of the measured pixels that are in the picture."""
    rows, columns = np.indices(reading.values.shape).reshape(2, -1)
    places = project(reading.to_visible, np.column_stack([columns, rows]))
    shown = ((places > -0.5) & (places < np.array(size[1::-1]) - 0.5)).all(axis=1)
    if reading.known is not None:
        shown &= reading.known.ravel()
    values, places = reading.values.ravel()[shown], places[shown]
    if not values.size:
        return []
    ends = ((values.argmax(), "#e01010"), (values.argmin(), "#1060ff"))
    return [(places[at], float(values[at]), colour) for at, colour in ends]
