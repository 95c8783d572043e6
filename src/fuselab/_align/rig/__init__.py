"""Where an infrared camera's picture lies in that of the visible camera beside it."""

from .estimate import better_rig, estimate_rig
from .file import read_rig, write_rig
from .geometry import Rig
from .points import rig_from_points

__all__ = ["Rig", "better_rig", "estimate_rig", "read_rig", "rig_from_points", "write_rig"]
