"""A rig as a JSON file."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from ..._core.errors import Advice, FuselabError
from ..._io.output import Drafts
from ..._io.stored import Versioned, read_stored, write_stored
from .geometry import LENS_RANGE, RIG_MODELS, Rig, flaw

_VERSION = 2
_Pixels = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
_Row = tuple[float, float, float]


class _Size(msgspec.Struct):
    width: _Pixels
    height: _Pixels


class _Version1(Versioned):
    ir: _Size
    visible: _Size
    matrix: tuple[_Row, _Row, _Row]
    model: str | None = None
    doubt: str | None = None


class _Stored(_Version1):
    lens: Annotated[float, msgspec.Meta(ge=LENS_RANGE[0], le=LENS_RANGE[1])] = 0.0
    mirrored: bool | None = None
    error: Annotated[float, msgspec.Meta(ge=0, le=1e9)] | None = None


def write_rig(drafts: Drafts, path: Path, rig: Rig) -> None:
    ir, visible = (_Size(width, height) for height, width in (rig.ir_size, rig.visible_size))
    matrix = rig.matrix.tolist()
    stored = _Stored(
        _VERSION, ir, visible, matrix, rig.model, rig.doubt, rig.lens, rig.is_mirrored, rig.error
    )
    write_stored(drafts, path, stored)


def read_rig(path: Path) -> Rig:
    remedy = Advice("make one with {save_transform}")
    stored = read_stored(path, {1: _Version1, _VERSION: _Stored}, "a saved transform", remedy)
    model = stored.model or "homography"
    if model not in RIG_MODELS:
        raise FuselabError(
            f"{path}: has the unknown model {model!r}", f"use one of {', '.join(RIG_MODELS)}"
        )
    matrix = np.array(stored.matrix)
    ir_size, visible_size = ((size.height, size.width) for size in (stored.ir, stored.visible))
    if reason := flaw(matrix, ir_size, visible_size):
        raise FuselabError(f"{path}: its matrix {reason}", "correct it, or estimate it again")
    rig = Rig(matrix / matrix[2, 2], ir_size, visible_size, model, stored.doubt)
    if not isinstance(stored, _Stored):
        return replace(rig, may_be_for_picture=True)
    if stored.mirrored not in (None, rig.is_mirrored):
        raise FuselabError(
            f"{path}: mirrored is {str(stored.mirrored).lower()}, but its matrix "
            f"{'mirrors' if rig.is_mirrored else 'does not mirror'} the infrared image",
            "correct it, or estimate it again",
        )
    return replace(rig, lens=stored.lens, error=stored.error)
