"""Reading the targets that people or detectors have marked in an image."""

from .find import read_targets
from .target import Target

__all__ = ["Target", "read_targets"]
