"""A flight's rig, as the record of each of its pairs keeps it for later runs."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Self

import msgspec
import numpy as np
from msgspec.structs import astuple, replace

from .._align.rig import Rig
from .job import digest


class KeptRig(msgspec.Struct, frozen=True):
    """``seal`` ties the rig to the cameras and settings that it was found for, and shows damage."""

    matrix: tuple[tuple[float, ...], ...]
    ir_size: tuple[int, int]
    visible_size: tuple[int, int]
    model: str
    doubt: str | None
    seal: str = ""
    lens: float = 0.0
    error: float | None = None

    @classmethod
    def of(cls, rig: Rig, purpose: object) -> Self:
        matrix = tuple(map(tuple, rig.matrix.tolist()))
        sizes = rig.ir_size, rig.visible_size
        return cls(matrix, *sizes, rig.model, rig.doubt, "", rig.lens, rig.error).sealed(purpose)

    def sealed(self, purpose: object) -> Self:
        return replace(self, seal=digest([purpose, astuple(replace(self, seal=""))]))

    @property
    def rig(self) -> Rig:
        sizes = self.ir_size, self.visible_size
        return Rig(np.array(self.matrix), *sizes, self.model, self.doubt, self.lens, self.error)


def kept_rig(values: Iterable[object], purpose: object) -> KeptRig | None:
    """The rig that most of the records' values hold for this purpose."""
    counts: Counter[KeptRig] = Counter()
    for value in values:
        with suppress(msgspec.ValidationError):
            if (kept := msgspec.convert(value, KeptRig)) == kept.sealed(purpose):
                counts[kept] += 1
    return max(counts, key=counts.__getitem__, default=None)
