"""Running the user's own methods and metrics.

Nothing shows whether a function has changed, since it may depend on weights, globals or files. So
they run anew every time, one call after another, in the caller's process.
"""

import math
import time
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from secrets import token_hex
from typing import Any

import numpy as np

from .._align.infrared import infrared_like
from .._core.arrays import Array, cast, check_image, convert_depth, size_text, white_level
from .._core.errors import Advice, FuselabError, warn
from .._core.ranges import with_white
from .._filters.border import inside_border
from .._io.output import Drafts
from .._io.read import read_image
from .._io.write import write_image
from .._jobs.job import Job
from .luminance import luminance, recoloured
from .scenes import Scene
from .work import Scoring

Function = Callable[..., Any]
_FAULTS = (Exception, SystemExit)
# A result may overshoot a little, as sharpening does; more suggests another scale, such as -1..1.
_OVERSHOOT = 0.05
_MOST_CLIPPED = 0.05


@dataclass(frozen=True)
class OwnMethod:
    """With ``on_luminance``, the function gets one channel of each source."""

    function: Function
    data_range: float | None
    on_luminance: bool

    def prepared(self, scene: Scene, sources: list[Array] | None = None) -> Callable[[], Any]:
        """The call that fuses a scene, on copies of its sources."""
        images = sources or _sources(scene)
        copies = [(luminance(one) if self.on_luminance else one).copy() for one in images]
        infrared = 0 if scene.thermal else None
        # Fetching a tensor waits for its device, so the call's time includes all its work.
        return lambda: _fetched(_call(self.function, copies, self.data_range, infrared))


def own_fusing_job(name: str, method: OwnMethod, scene: Scene, output: Path) -> Job:
    """Its value is the seconds that it took, or else why the function gave no image."""
    job = Job(
        name=f"fuse {name}/{scene.name}",
        work=partial(_fuse, method, scene, output.absolute()),
        sources=scene.sources,
        outputs=(output.absolute(),),
    )
    return never_reused(job)


def never_reused(job: Job) -> Job:
    return replace(job, settings=token_hex())


def own_scores(
    metrics: Mapping[str, Function], result: Array, scene: Scene, scoring: Scoring
) -> tuple[dict[str, float], list[str]]:
    """The scores, and a line for each metric that failed, whose score is then NaN."""
    images = [result, *_sources(scene)]
    if margin := scoring.margin:
        images = [image[margin:-margin, margin:-margin] for image in images]
    if scoring.crop_border and (inside := inside_border(images[1 if scene.thermal else 0])):
        images = [image[inside] for image in images]
    infrared = 1 if scene.thermal else None
    scores, faults = dict.fromkeys(metrics, math.nan), []
    for name, function in metrics.items():
        try:
            copies = [image.copy() for image in images]
            scores[name] = float(_call(function, copies, scoring.data_range, infrared))
        except _FAULTS as fault:
            faults.append(f"the metric {name} {_described(fault)}")
    return scores, faults


def guarded_metric(name: str, function: Function) -> Function:
    """The metric, with any fault of its own turned into an error that says where it arose."""

    def metric(*images: Array) -> float:
        try:
            return float(function(*images))
        except _FAULTS as fault:
            raise FuselabError(f"the metric {name} {_described(fault)}") from fault

    return metric


def _fuse(method: OwnMethod, scene: Scene, output: Path, drafts: Drafts) -> float | str:
    start = time.perf_counter()
    sources = _sources(scene)
    drafts.retire(output)  # an earlier function's result must not pass for this one's
    try:
        result = method.prepared(scene, sources)()
    except _FAULTS as fault:
        if not method.on_luminance and any(source.ndim == 3 for source in sources):
            warn(
                "it failed on sources in colour",
                Advice("if it takes one channel, use {luminance}", luminance=True),
            )
        return f"the method {_described(fault)}"
    try:
        image = _like_sources(result, sources, method.data_range)
        if method.on_luminance:
            image = recoloured(image, sources, scene, method.data_range)
    except FuselabError as error:
        return error.cause
    write_image(drafts, output, image)
    return time.perf_counter() - start


def _sources(scene: Scene) -> list[Array]:
    if not scene.thermal:
        return [read_image(path) for path in scene.sources]
    visible = read_image(scene.sources[1])
    return [infrared_like(scene.sources[0], visible.shape), visible]


def _call(
    function: Function, images: list[Array], data_range: float | None, infrared: int | None
) -> Any:
    if not _is_from_torch(function, "Module"):
        return function(*images)
    from .._learn.adapter import run_module

    ranged = [with_white(one, data_range, infrared=i == infrared) for i, one in enumerate(images)]
    module: Any = function
    return run_module(module, [convert_depth(one, np.float32, white) for one, white in ranged])


def _is_from_torch(thing: object, kind: str) -> bool:
    """Asked without importing torch, which most users do not have."""
    bases = type(thing).__mro__
    return any(b.__name__ == kind and b.__module__.partition(".")[0] == "torch" for b in bases)


def _fetched(result: Any) -> Any:
    if not _is_from_torch(result, "Tensor"):
        return result
    from .._learn.adapter import as_array

    return as_array(result)


def _like_sources(result: Any, sources: list[Array], data_range: float | None) -> Array:
    """In the sources' type, as a saved picture would be, so that no method gains by precision."""
    if not hasattr(result, "__array_interface__"):
        raise FuselabError(f"the method returned {type(result).__name__}, not an image")
    image, like = check_image(result, "the method's result"), sources[-1]
    if image.shape[:2] != like.shape[:2]:
        raise FuselabError(
            f"the method's result is {size_text(image.shape)}, "
            f"and its sources are {size_text(like.shape)}"
        )
    if image.dtype in (np.uint8, like.dtype) and image.dtype.kind != "f":
        return image
    white = white_level(like, "the sources", data_range)
    # Floats are on 0..1 or on the sources' scale: whichever puts their peak nearer the sources'.
    peak = min(white, max(float(source.max()) for source in sources))
    on_one = image.dtype.kind == "f" and float(image.max()) < peak / math.sqrt(white)
    levels = image.astype(np.float64) * (white if on_one else 1)
    if np.mean(np.abs(levels / white - 0.5) > 0.5 + _OVERSHOOT) > _MOST_CLIPPED:
        warn("much of the method's result is below black or above white, and is clipped")
    return cast(np.clip(levels, 0, white), like.dtype)


def _described(fault: BaseException) -> str:
    """With the last line that is the user's, since libraries raise from deep inside."""
    frames = traceback.extract_tb(fault.__traceback__)
    ours = Path(__file__).parents[1]
    paths = {Path(frame.filename): frame.lineno for frame in frames}
    places = [
        f" ({path.name}, line {line})"
        for path, line in paths.items()
        if not path.is_relative_to(ours) and "site-packages" not in path.parts
    ]
    return f"raised {type(fault).__name__}: {fault}{places[-1] if places else ''}"
