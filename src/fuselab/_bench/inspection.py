"""Looking for what scores would hide: sources that are one picture, and broken results."""

import hashlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TypedDict

import cv2
import numpy as np

from .._core.arrays import Array, to_gray
from .._io.output import Drafts
from .._io.read import read_image
from .._jobs.job import Job
from .pictures import input_pictures, on_255, scored_area
from .scenes import Scene
from .work import Scoring, absolute

_SIDE = 256
_FLAT = 1.0  # a standard deviation, in levels of 255
_LEAST_CONTRAST = 0.1  # of the dullest source's
_MOST_LOST = 0.2  # of the area
_LEAST_LIKENESS = 0.15
_LEAST_TO_CORRELATE = 32 * 32  # fewer pixels correlate by chance
# Saving again as JPEG changes this share of the fine detail, and a block's mean by these levels.
_RESAVED_DETAIL, _RESAVED_LEVELS = 0.3, 3


class Findings(TypedDict):
    """What is wrong with a scene's sources, and with each method's result that looks broken."""

    sources: str | None
    results: dict[str, str]


def inspecting_job(scene: Scene, results: Mapping[str, Path], scoring: Scoring) -> Job:
    scene, files = absolute(scene), {method: file.absolute() for method, file in results.items()}
    return Job(
        name=f"inspect {scene.name}",
        work=partial(_inspect, scene, files, scoring),
        settings=(
            list(files),
            scene.thermal,
            scoring.data_range,
            scoring.margin,
            scoring.crop_border,
        ),
        sources=(*scene.files, *files.values()),
    )


def _inspect(scene: Scene, results: dict[str, Path], scoring: Scoring, _: Drafts) -> Findings:
    area, white = scored_area(scene, scoring), scoring.data_range
    inputs = [to_gray(picture) for picture in input_pictures(scene, white, area).values()]
    twins: tuple[Path, ...]
    if len(scene.sources) == 2:
        twins = scene.sources if _are_one_picture(*inputs[:2]) else ()
    else:
        twins = _repeated(scene.sources)
    small = [_reduced(gray) for gray in inputs]
    faults = {
        method: _fault(_reduced(to_gray(on_255(file, white, area))), small)
        for method, file in results.items()
    }
    names = " and ".join(f"{file.parent.name}/{file.name}" for file in twins)
    return {
        "sources": f"its sources {names} are the same picture" if twins else None,
        "results": {method: fault for method, fault in faults.items() if fault},
    }


def _are_one_picture(one: Array, other: Array) -> bool:
    difference = one - other
    return bool(
        np.abs(cv2.blur(difference, (8, 8))).max() <= _RESAVED_LEVELS
        and np.sqrt(np.mean(difference**2)) <= _RESAVED_DETAIL * _detail(one).std() + 1e-3
    )


def _repeated(frames: tuple[Path, ...]) -> tuple[Path, ...]:
    """A stack's neighbours are rightly much alike, so only equal pixels count."""
    seen: dict[bytes, Path] = {}
    for frame in frames:
        if (digest := hashlib.sha256(read_image(frame).tobytes()).digest()) in seen:
            return seen[digest], frame
        seen[digest] = frame
    return ()


def _fault(result: Array, inputs: list[Array]) -> str | None:
    varied = [one for one in inputs if one.std() > _FLAT]
    if not varied:
        return None
    if result.std() < _LEAST_CONTRAST * min(one.std() for one in varied):
        shade = "black" if result.mean() < 16 else "white" if result.mean() > 239 else "one shade"
        return f"is all {shade}" if np.ptp(result) == 0 else f"is nearly all {shade}"
    if np.mean((result < 1) & (np.min(inputs, axis=0) > 24)) > _MOST_LOST:
        return "is black over a large part where no source is"
    if np.mean((result > 254) & (np.max(inputs, axis=0) < 128)) > _MOST_LOST:
        return "is white over a large part where no source is"
    if result.size < _LEAST_TO_CORRELATE:
        return None
    likeness = [_correlation(_detail(result), _detail(one)) for one in varied]
    if max(likeness) >= _LEAST_LIKENESS:
        return None
    if min(likeness) <= -_LEAST_LIKENESS:
        return "is a negative of its sources"
    return "shares no detail with its sources, as if it were noise, shifted or of another scene"


def _reduced(gray: Array) -> Array:
    zoom = min(1, _SIDE / max(gray.shape))
    size = [max(1, round(side * zoom)) for side in gray.shape[::-1]]
    return cv2.resize(gray, size, interpolation=cv2.INTER_AREA)


def _detail(gray: Array) -> Array:
    return np.asarray(gray - cv2.GaussianBlur(gray, (0, 0), 3))


def _correlation(one: Array, other: Array) -> float:
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) or 1))
