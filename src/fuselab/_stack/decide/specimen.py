"""A specimen's values are data. It is moved only if its slices prove that it moved."""

import numpy as np

from ..._align.drift import find_drift
from ..._align.mismatch import CELL, Trial, mismatch, relief
from ..._align.models import resized, translation
from ..._core.arrays import Array, block_means
from ..._core.errors import Advice, FuselabWarning
from ..._core.work import ordered_map
from ..measure.evidence import Evidence
from .placed import Placed
from .poses import Contest, Poses, poses_in

_AT_NOISE = 2.0  # mismatch
_DETAIL = 4.0  # times the noise


def undo_drift(
    evidence: Evidence, reference: int, *, insist: bool
) -> tuple[Poses, str, FuselabWarning | None]:
    frames = list(range(len(evidence)))
    still = dict.fromkeys(frames, np.eye(3))
    if evidence.provenance.is_plate and not insist:
        return still, "an automated stage holds still while it steps through Z", None
    path = find_drift(ordered_map(lambda index: evidence.preview(index) ** evidence.power, frames))
    if not insist and _moves_like_a_camera(evidence):
        doubt = FuselabWarning(
            f"{evidence.name}: is not aligned, being a specimen, but its frames turn or zoom",
            Advice("if they are photos, use {subject}", subject="photo"),
        )
        return still, "no shift can match frames that turn or zoom", doubt
    if path is None and insist:
        return _shifted_whole(Placed(evidence, reference, still))
    if path is None:
        return still, "its slices show no drift", None
    poses = {i: resized(translation(path[reference] - path[i]), evidence.factor) for i in frames}
    if insist:
        return poses, "as asked", None
    trial, _ = Contest(Placed(evidence, reference, still), frames).trial(still, poses)
    if trial.passes and _agree(Placed(evidence, reference, poses)):
        return poses, f"a shift makes its slices agree down to their noise; {trial}", None
    if not _helps(Placed(evidence, reference, still), Placed(evidence, reference, poses)):
        return still, "no shift makes its slices agree better", None
    pixels = evidence.factor * float(np.linalg.norm(np.ptp(path, axis=0)))
    doubt = FuselabWarning(
        f"{evidence.name}: its slices seem to drift by {pixels:.0f} pixels, though the specimen "
        "may only lean, so they were not moved",
        Advice("if the stage drifted, use {align}", align="translation"),
    )
    return still, "its drift is only likely", doubt


def _shifted_whole(still: Placed) -> tuple[Poses, str, FuselabWarning | None]:
    """As photos are. Where slices share little, that may lay one object on another far away."""
    evidence, unmoved = still.evidence, dict(still.transforms)
    poses = poses_in("translation", evidence, still.frames, still.reference)
    if all((pose == np.eye(3)).all() for pose in poses.values()):
        return unmoved, "its slices show no drift", None
    if Contest(still, still.frames).trial(unmoved, poses)[0].helps:
        return poses, "as asked", None
    doubt = FuselabWarning(f"{evidence.name}: is not aligned, as its slices share too little")
    return unmoved, "no shift makes its slices agree better", doubt


def _moves_like_a_camera(evidence: Evidence) -> bool:
    """Every pair that is tried must show it, as a cell that grows can look like a zoom in one."""
    starts = sorted({(len(evidence) - 1) * part // 4 for part in (2, 1, 3)})
    edges = (evidence.match(start, start + 1) for start in starts)
    return all(edge and edge.bears_out("similarity", "translation") for edge in edges)


def _helps(still: Placed, moved: Placed) -> bool:
    """On slices two apart, which the drift was not measured on."""
    frames, shrink = still.frames, still.trial_shrink
    pairs = list(zip(frames, frames[min(2, len(frames) - 1) :], strict=False))

    def change(pair: tuple[int, int]) -> Array:
        views = (
            [placed.preview_view(index, shrink) for index in pair] for placed in (still, moved)
        )
        return relief(*(mismatch(*both) for both in views))

    return Trial.of(ordered_map(change, pairs[:: -(-len(pairs) // 12)])).helps


def _agree(placed: Placed) -> bool:
    """Where there is anything to see. Empty background agrees however it is moved."""
    shrink = placed.trial_shrink

    def left(index: int) -> Array:
        first, second = (placed.preview_view(i, shrink) for i in (index, index + 1))
        spread = block_means(first.smooth**2, CELL) - first.means[..., 0] ** 2
        values = mismatch(first, second)
        return np.asarray(
            values[np.isfinite(values) & (spread > _DETAIL**2 * (first.noise**2 + 0.25))]
        )

    values = np.concatenate(
        list(ordered_map(left, placed.frames[: -1 : -(-len(placed.frames) // 4)]))
    )
    return bool(values.size and np.median(values) < _AT_NOISE)
