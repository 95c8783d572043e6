"""Captioned pictures side by side."""

from collections.abc import Mapping

import numpy as np

from .._core.arrays import Array, convert_depth, white_level

_GAP = 6
_CAPTION_HEIGHT = 34
_FONT_SIZE = 20


def contact_sheet(panels: Mapping[str, Array], columns: int | None = None) -> Array:
    """Lay out images of one size in a grid, each under its caption, as 8-bit RGB."""
    from PIL import Image, ImageDraw

    columns = columns or len(panels)
    height, width = next(iter(panels.values())).shape[:2]
    across, down = width + _GAP, height + _CAPTION_HEIGHT
    sheet = Image.new("RGB", (columns * across - _GAP, -(-len(panels) // columns) * down), "white")
    for index, (caption, image) in enumerate(panels.items()):
        left, top = index % columns * across, index // columns * down
        pixels = convert_depth(image, np.uint8, white_level(image, caption))
        sheet.paste(Image.fromarray(pixels), (left, top + _CAPTION_HEIGHT))
        ImageDraw.Draw(sheet).text((left + 2, top + 6), caption, "black", font_size=_FONT_SIZE)
    return np.asarray(sheet)
