"""What was done to a stack's frames without being asked for, in one line."""

from collections.abc import Sequence

import numpy as np

from .._align.models import MODELS
from .._core.arrays import Array
from .registration import Registration

_ROUNDING = 1e-9


def summary(registrations: Sequence[Registration]) -> str:
    """Of one stack, or of its time points together. It is empty if nothing was done."""
    model = _simplest_model([t for each in registrations for t in each.transforms])
    evened = any((gains != 1).any() for each in registrations for gains in each.gains)
    left_out = sum(len(each.left_out) for each in registrations)
    local = [each.local for each in registrations if each.local]
    ghosts = _counted(sum(len(motion.ghosts) for motion in local), "moving part")
    marks = [each.marks for each in registrations]
    dust = _counted(max(len(each.shadows) for each in marks), "dust spot")
    hot = _counted(max(len(each.hot_pixels) for each in marks), "hot pixel")
    labels = _counted(max(len(each.labels) for each in marks), "burnt-in label")
    done = [
        f"aligned ({model})" if model != "none" else "",
        "followed local motion" if any(len(motion.fields) for motion in local) else "",
        f"took {ghosts} from one frame" if ghosts else "",
        "matched exposure" if evened else "",
        f"left out {_counted(left_out, 'frame')}" if left_out else "",
        f"removed {' and '.join(filter(None, [dust, hot]))}" if dust or hot else "",
        f"kept {labels}" if labels else "",
    ]
    return ", ".join(filter(None, done))


def _simplest_model(transforms: list[Array]) -> str:
    changes = np.array([(transform - np.eye(3)).ravel()[:8] for transform in transforms]).T
    return next(
        name
        for name, ways in MODELS.items()
        if np.abs(ways @ (ways.T @ changes / (ways**2).sum(axis=0)[:, None]) - changes).max()
        < _ROUNDING
    )


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count > 1)}" if count else ""
