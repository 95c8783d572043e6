"""What the page shows: 8-bit tiles of an image at halving sizes."""

import io
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from .._core.arrays import Array, convert_depth
from .._io.metadata import metadata_for
from .._retouch.brush import BLOCK, Block, window
from .._retouch.disk import OnDisk
from .._stack.source import FrameSource

TILE = 512
_MOST_HALVINGS = BLOCK.bit_length() - 1  # so that a painted block stays whole pixels
_DIM = 0.25  # frames that never reach this share of white are brightened, as 12-bit data needs


@dataclass(frozen=True)
class Display:
    """How pixels are turned into the screen's."""

    white: float
    icc: bytes | None
    black: float = 0

    @classmethod
    def of(cls, source: FrameSource) -> "Display":
        middle = len(source) // 2
        _, icc = metadata_for(source.frames[middle].metadata(), source.shape)
        if source.dtype == np.uint8:
            return cls(source.white, icc)
        brightest, levels = float(source.working(middle).max()), source.levels
        white = brightest if 0 < brightest < _DIM * levels.white else levels.white
        black, white = levels.stored(np.array([levels.black, white])).tolist()
        return cls(white, icc, black)

    def shown(self, pixels: Array) -> Array:
        above = pixels.astype(float) - self.black if self.black else pixels
        known = np.nan_to_num(above) if above.dtype.kind == "f" else above
        return convert_depth(known, np.uint8, self.white - self.black)

    def halvings(self, image: Array, count: int | None = None) -> list[Array]:
        levels = [self.shown(image)]
        for _ in range(halving_count(image.shape) if count is None else count):
            height, width = levels[-1].shape[:2]
            even = cv2.copyMakeBorder(levels[-1], 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
            levels.append(cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
        return levels[1:]

    def refresh(self, picture: OnDisk, blocks: set[Block]) -> None:
        """Bring the halvings up to date where the full-size pixels changed."""
        full, *levels = (picture[index] for index in range(len(picture)))
        for block in blocks:
            for level, part in enumerate(self.halvings(full[window(block)], len(levels)), start=1):
                top, left = (corner >> level for corner in block)
                levels[level - 1][top : top + len(part), left : left + part.shape[1]] = part

    def area(self, picture: OnDisk, level: int, area: tuple[slice, slice] = np.s_[:, :]) -> Array:
        return picture[level][area] if level else self.shown(picture[0][area])


def halving_count(shape: tuple[int, ...]) -> int:
    return min(((max(shape[:2]) - 1) // TILE).bit_length(), _MOST_HALVINGS)


def tile_area(column: int, row: int) -> tuple[slice, slice]:
    return np.s_[row * TILE : (row + 1) * TILE, column * TILE : (column + 1) * TILE]


def as_png(pixels: Array, icc: bytes | None = None) -> bytes:
    """Uncompressed, which is quickest when the browser is on the same machine."""
    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG", compress_level=0, icc_profile=icc)
    return png.getvalue()
