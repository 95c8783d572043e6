"""A channel that was taken in one plane only, as a transmitted-light picture often is."""

from collections.abc import Sequence
from itertools import islice

from .._io.frame import Frame
from .source import FrameSource


class OnePlane(FrameSource):
    """That plane, standing for every slice.

    Attributes:
        taken_at: The frame whose motion it shares.
    """

    taken_at = 0


def only_plane(frames: Sequence[Frame]) -> int | None:
    """Files fill the rest of such a channel with zeros. A true stack shows itself in two reads."""
    filled = list(islice((z for z, frame in enumerate(frames) if frame.load().any()), 2))
    return filled[0] if len(filled) == 1 else None
