"""Local alignment, as ``Registration`` keeps it: a field for each frame, and the ghosts."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from .._align.local.ghosts import Ghost
from .._align.warp import Field
from .._core.spool import Spool

Extent = Literal["all over", "in places"]


@dataclass(frozen=True)
class LocalMotion:
    """Both lie on the reference frame.

    Attributes:
        fields: For each frame, in previews that are ``factor`` times smaller. A still one has none.
    """

    fields: Spool
    factor: int
    ghosts: list[Ghost]
    extent: Extent

    def field(self, index: int, corner: tuple[int, int]) -> Field | None:
        """For an image whose top left pixel is the reference's ``(x, y)`` of ``corner``."""
        if index not in self.fields:
            return None
        left, top = ((place - (self.factor - 1) / 2) / self.factor for place in corner)
        return Field(self.fields[index] * np.float32(self.factor), 1 / self.factor, left, top)
