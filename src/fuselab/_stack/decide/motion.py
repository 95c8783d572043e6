"""Motion that no one transform describes: wind, a live subject, a rolling shutter, parallax."""

from collections.abc import Callable

import cv2
import numpy as np

from ..._align.graph import steps_along
from ..._align.local.flow import composed, measure_flow, resampled, steadied
from ..._align.local.parallax import Parallax, sharpest
from ..._align.mismatch import Trial, View, areas_reaching, mismatch, relief
from ..._core.arrays import Array, block_means
from ..._core.spool import Spool
from ..._core.work import for_each, ordered_map
from ..measure.evidence import focus_distances
from ..plan import Extent
from .intruders import usual_worst
from .placed import Placed

_TRIED = 3  # runs of three frames
_MOST_STEPS = 8  # from the reference to either end; each adds its error to the frames beyond
_HELPS = 0.9  # of the squared mismatch, that flow may leave in a region
_HELPS_UNWITNESSED = 0.4  # beside the reference, flow is tried on the pair that it was fitted to
_REGION = 3.0  # cells over which flow must help
_LEFT = 0.4  # of a region's worst mismatch; a finger can be squeezed thin, but not away
_NOTICEABLE = 8.0  # mismatch
_ODD = 2.5  # times the worst of a usual pair
_FEWEST_FOR_DEPTH = 4
_IN_MEMORY = 2**24


def find_extent(placed: Placed, *, insist: bool) -> tuple[Extent | None, str]:
    """Flow is measured from one frame to the next and the next, and tried on the outer two.

    It must also beat a steady slide. A lens's blur is lopsided, so what goes out of focus seems to
    slide, though it is in its true place when it is sharp.
    """
    along = placed.focus_order()
    starts = {(2 * part + 1) * (len(along) - 2) // (2 * _TRIED) for part in range(_TRIED)}
    runs = [along[start : start + 3] for start in sorted(starts)] if len(along) > 2 else []
    shrink = placed.trial_shrink

    def change(run: list[int]) -> Array:
        (first, seen), (middle, _), (last, shown) = (placed.preview(i, shrink) for i in run)
        steps = measure_flow(first, middle, seen), measure_flow(middle, last, shown)
        noise = placed.noise(run[0], shrink)
        whole, target = composed(*steps), View(first, seen, noise)

        def left(flow: Array) -> Array:
            return mismatch(target, View(resampled(last, np.eye(3), flow), shown, noise))

        apart = focus_distances(placed.evidence.sharpness[run]) + np.float32(1e-6)
        slides = [step * min(apart[0, 2] / apart[i, i + 1], 4) for i, step in enumerate(steps)]
        *steady, followed = ordered_map(left, [*slides, whole])
        return relief(np.min(steady, axis=0), followed)

    trial = Trial.until_clear(map(change, runs))
    if trial.passes:
        return "all over", f"against a steady slide, {trial}"
    worst = max(np.nan_to_num(placed.mismatch(*pair)).max() for pair in placed.tree)
    if insist or worst > max(_NOTICEABLE, _ODD * usual_worst(placed)):
        return "in places", "it is followed only where that makes the frames agree"
    return None, "no flow makes the frames agree much better"


def follow(placed: Placed, extent: Extent, *, insist: bool) -> Placed:
    """Each frame is matched to one that is already placed and near in focus, so of like blur."""
    size = placed.evidence.preview_size
    fields = Spool(len(placed.frames), (*size, 2), np.float32, _IN_MEMORY)
    moved, keys, shrink = placed.corrected(fields=fields), _keys(placed), placed.trial_shrink
    is_wary = extent == "in places" and not insist
    odd = max(_NOTICEABLE, _ODD * usual_worst(placed)) if is_wary else _NOTICEABLE

    def place(index: int) -> None:
        key = keys[index]
        is_quiet = extent == "in places" and not (placed.mismatch(key, index) > odd).any()
        if is_quiet and key not in fields:
            return
        fixed, (own, shown) = moved.preview(key), placed.preview(index)
        flow = measure_flow(fixed[0], own, shown)
        witness = View(*moved.preview(keys.get(key, key), shrink), placed.noise(key, shrink))
        small = placed.preview(index, shrink)

        def left(field: Array) -> Array:
            followed = resampled(small[0], np.eye(3), block_means(field, shrink) / shrink)
            return mismatch(witness, View(followed, small[1], placed.noise(index, shrink)))

        if extent == "all over":
            flow = _where_it_helps(flow, left, _HELPS if key in keys else _HELPS_UNWITNESSED)
        else:
            flow = _where_it_resolves(flow, fields[key] if key in fields else 0 * flow, left, odd)
        if flow.any():
            fields[index] = flow

    done, waiting = {placed.reference}, list(keys)
    while ready := [index for index in waiting if keys[index] in done]:
        for_each(place, ready)
        done.update(ready)
        waiting = [index for index in waiting if index not in done]
    if extent == "all over":
        _tidy(moved, fields)
    return moved


def _keys(placed: Placed) -> dict[int, int]:
    """For each frame, the one that it is matched to. In a long stack, many share one."""
    steps = steps_along(placed.tree, placed.reference)
    stride = max(1, round(max(steps.values()) / _MOST_STEPS))
    keys: dict[int, int] = {}
    for parent, child in placed.tree:
        keys[child] = parent if steps[parent] % stride == 0 else keys[parent]
    return keys


def _where_it_helps(flow: Array, left: Callable[[Array], Array], most: float) -> Array:
    """In each region where it leaves at most that share of the squared mismatch."""
    before, after = (
        cv2.GaussianBlur(np.nan_to_num(left(field)) ** 2, (0, 0), _REGION)
        for field in (0 * flow, flow)
    )
    share = np.clip(0.5 + 5 * (most - after / (before + 1e-9)), 0, 1)
    return np.asarray(flow * cv2.resize(share, flow.shape[1::-1])[..., None])


def _where_it_resolves(
    flow: Array, inherited: Array, left: Callable[[Array], Array], odd: float
) -> Array:
    """Elsewhere, the frame lies as the one does that it was matched to."""
    before, after = left(inherited), left(flow)
    areas = cv2.dilate(
        areas_reaching(before > _NOTICEABLE, before > odd), np.ones((5, 5), np.uint8)
    )
    count, labels = cv2.connectedComponents(areas)
    changes, share = relief(before, after), np.zeros(before.shape, np.float32)
    for region in (labels == label for label in range(1, count)):
        trial = Trial.of([changes[region]])
        was, rest = (np.nanmax(values[region], initial=0) for values in (before, after))
        share[region] = trial.passes and rest < _LEFT * was
    soft = cv2.resize(cv2.blur(share, (3, 3)), flow.shape[1::-1])[..., None]
    return np.asarray(soft * flow + (1 - soft) * inherited)


def _tidy(moved: Placed, fields: Spool) -> None:
    """Depth is counted along the order of focus, which need not be that of the frames."""
    along = moved.focus_order()
    fused, depth = sharpest(ordered_map(lambda index: moved.preview(index)[0], along))
    parallax = Parallax(fused, depth) if len(along) >= _FEWEST_FOR_DEPTH else None

    def sharpen(place: int) -> None:
        if (index := along[place]) in fields:
            sharpened = parallax.sharpened(fields[index], place) if parallax else None
            fields[index] = steadied(fields[index], fused) if sharpened is None else sharpened

    for_each(sharpen, range(len(along)))
