"""A rig as a JSON file."""

from pathlib import Path
from typing import Annotated

import msgspec
import numpy as np

from ..._core.errors import Advice, FuselabError
from ..._io.output import Drafts
from ..._io.stored import Versioned, read_stored, write_stored
from .geometry import RIG_MODELS, Rig, flaw

_VERSION = 1
_Pixels = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
_Row = tuple[float, float, float]


class _Size(msgspec.Struct):
    width: _Pixels
    height: _Pixels


class _Stored(Versioned):
    ir: _Size
    visible: _Size
    matrix: tuple[_Row, _Row, _Row]
    model: str | None = None
    doubt: str | None = None


def write_rig(drafts: Drafts, path: Path, rig: Rig) -> None:
    ir, visible = (_Size(width, height) for height, width in (rig.ir_size, rig.visible_size))
    stored = _Stored(_VERSION, ir, visible, rig.matrix.tolist(), rig.model, rig.doubt)
    write_stored(drafts, path, stored)


def read_rig(path: Path) -> Rig:
    remedy = Advice("make one with {save_transform}")
    stored = read_stored(path, {_VERSION: _Stored}, "a saved transform", remedy)
    model = stored.model or "homography"
    if model not in RIG_MODELS:
        raise FuselabError(
            f"{path}: has the unknown model {model!r}", f"use one of {', '.join(RIG_MODELS)}"
        )
    matrix = np.array(stored.matrix)
    ir_size, visible_size = ((size.height, size.width) for size in (stored.ir, stored.visible))
    if reason := flaw(matrix, ir_size, visible_size):
        raise FuselabError(f"{path}: its matrix {reason}", "correct it, or estimate it again")
    return Rig(matrix / matrix[2, 2], ir_size, visible_size, model, stored.doubt)
