"""Fusing infrared and visible arrays, with the settings checked once."""

import numpy as np

from .._core.arrays import Array, check_image, size_text, to_gray, white_level
from .._core.errors import Advice, FuselabError, warn
from .._core.false_colour import has_colour, is_false_colour
from .._core.ranges import warn_if_dim
from .heat import heat_levels
from .pair import Pair
from .place import coverage, place
from .settings import ThermalSettings
from .smoothing import TemporalSmoother


class ThermalFuser:
    """Fuses one pair after another. For a video, it remembers enough not to flicker."""

    def __init__(self, settings: ThermalSettings) -> None:
        self._method, self._options = settings.chosen_method, settings.method_options
        self._black_hot = settings.polarity == "black-hot"
        self._ir_colours = settings.colour_from == "ir"
        self._data_range = settings.data_range
        self._smoother = TemporalSmoother()
        self._first = True

    def fuse(
        self,
        ir: Array,
        visible: Array,
        to_visible: Array | None = None,
        *,
        names: tuple[str, str] = ("the infrared image", "the visible image"),
        elapsed: float | None = None,
        in_celsius: bool = False,
    ) -> Array:
        """An image of the visible one's size and type.

        ``to_visible`` takes infrared pixels to visible ones. ``elapsed`` is the seconds since a
        video's previous frame.
        """
        ir, visible = check_image(ir, names[0]), check_image(visible, names[1])
        size, white = visible.shape[:2], white_level(visible, names[1], self._data_range)
        self._method.check_size(size, names[1])
        if to_visible is None and ir.shape[:2] != size:
            raise FuselabError(
                f"{names[0]}: is {size_text(ir.shape)}, but {names[1]} is {size_text(size)}",
                "align them",
            )
        if elapsed is None or self._first:
            warn_if_dim(visible, names[1], self._data_range)
            if not self._ir_colours:
                _warn_if_coloured(ir, visible, names)
        self._smoother.elapsed, self._first = elapsed, False
        heat = heat_levels(ir, self._black_hot, self._smoother)
        heat_has_colours = self._ir_colours and ir.ndim == 3
        colours, colours_white, covered = visible, white, None
        if self._ir_colours:
            colours, colours_white = ir, white_level(ir, names[0]) if heat_has_colours else 1.0
        if to_visible is not None and not (
            ir.shape[:2] == size and np.array_equal(to_visible, np.eye(3))
        ):
            heat, covered = place(heat, to_visible, size), coverage(ir.shape, to_visible, size)
            if self._ir_colours:
                colours = place(ir.astype(np.float32), to_visible, size)
            if heat_has_colours and covered is not None:
                colours *= covered[..., None]
        pair = Pair(
            heat=heat,
            luma=to_gray(visible, 255 / white),
            colours=colours,
            colours_white=colours_white,
            dtype=visible.dtype,
            white=white,
            smoother=self._smoother,
            covered=covered,
            heat_has_colours=heat_has_colours,
        )
        return self._method.fuse(pair, self._options)


def _warn_if_coloured(ir: Array, visible: Array, names: tuple[str, str]) -> None:
    if not has_colour(ir):
        return
    swapped = not has_colour(visible)
    if is_false_colour(ir):
        warn(
            f"{names[0]}: is a false-colour picture, where brightness is not temperature",
            "export it in gray or as radiometric TIFF",
            Advice("keep its colours with {colour_from}", colour_from="ir"),
            *["if it is the visible image, give the infrared one first"] * swapped,
        )
    elif swapped:
        warn(f"{names[0]}: is in colour, and {names[1]} is gray", "give the infrared image first")
