"""A method's own time: on images in memory, after a warm-up, with nothing beside."""

import math
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial

from .._core.work import no_progress
from .._io.output import Drafts
from .._io.read import read_header, read_image
from .._jobs.job import Job
from .._stack.fusion import Observer
from .._stack.open import open_source
from .._stack.run import Run
from .._stack.settings import StackSettings
from .._thermal.pipeline import fuse_pair
from .._thermal.sources import open_sources
from .scenes import Scene
from .work import Settings, settings_for

_MOST_VALUES = 2**30  # of a scene's sources, which must all be in memory

Preparation = Callable[[Scene], Callable[[], object]]
"""Reads a scene, and gives the call that fuses it."""


def timed_scenes(scenes: Sequence[Scene]) -> list[Scene]:
    """The first, the middle and the last."""
    chosen = dict.fromkeys(scenes[i] for i in (0, len(scenes) // 2, -1)) if scenes else {}
    return [
        scene
        for scene in chosen
        if len(scene.sources) * math.prod(read_header(scene.sources[-1]).shape) <= _MOST_VALUES
    ]


def timing_job(
    method: str, prepare: Preparation, scenes: list[Scene], settings: Settings | None = None
) -> Job:
    """Its value is the median seconds."""
    return Job(
        name=f"time {method}",
        work=partial(_median_seconds, prepare, scenes),
        settings=settings,
        sources=tuple(file for scene in scenes for file in scene.sources),
        aids=tuple(settings.files.values()) if isinstance(settings, StackSettings) else (),
    )


def prepared(settings: Settings, scene: Scene) -> Callable[[], object]:
    """For one of fuselab's methods."""
    chosen = settings_for(scene, settings)
    if not isinstance(chosen, StackSettings):
        ir, visible = scene.sources
        return partial(fuse_pair, open_sources(ir, visible, chosen), chosen, no_progress)
    frames = [read_image(path) for path in scene.sources]

    def stack() -> object:
        source = open_source(frames, chosen)
        run = Run.start(source, chosen)
        return run.fuse(source, chosen, Observer(no_progress, None), maps=False).image

    return stack


def _median_seconds(prepare: Preparation, scenes: list[Scene], _: Drafts) -> float:
    prepare(scenes[0])()
    seconds = []
    for scene in scenes:
        fuse = prepare(scene)
        start = time.perf_counter()
        fuse()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)
