"""The per-pixel loops of thermal fusion, on levels from 0 to 255."""

import numpy as np

from .._core.arrays import GRAY_WEIGHTS, Array
from .call import call, expect


def steeper(first: Array, second: Array, faint: float, out: Array) -> None:
    """Each pixel's vote, from 1 where only ``first`` has a slope to -1 where only ``second`` has.

    Slopes under ``faint`` count for little, and the outermost pixels abstain.
    """
    call("steeper", "f32[h,w] f32[h,w] float >f32[h,w]", first, second, faint, out)


def brighter(heat: Array, luma: Array, curves: Array, favour: Array, out: Array) -> None:
    """The brighter of the toned heat and the lifted luma, after the less favoured one steps back.

    ``curves`` has, for heat from 0 to 256, its toned level, how far it lifts luma to white, and
    how far it may step back. White luma never steps back, or skies would be blotched.
    """
    form = "f32[h,w] f32[h,w] f32[257,3] f32[h,w] >f32[h,w]"
    call("brighter", form, heat, luma, curves, favour, out)


def recolour(luma: Array, colours: Array, scale: float, white: float, out: Array) -> None:
    """Give ``luma`` the chroma of ``colours * scale``, as much of it as fits in 0..255.

    Rows of ``colours`` and ``out`` are interleaved RGB. ``out`` is on 0..``white``.
    """
    expect(colours.shape[-1] == 3 * luma.shape[-1], "three colours a pixel")
    form = "f32[h,_] u8|u16|f32[h,n] f32[3] float float >u8|u16|f32[h,n]"
    call("recolour", form, luma, colours, GRAY_WEIGHTS.astype(np.float32), scale, white, out)
