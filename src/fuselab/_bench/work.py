"""The two kinds of job in a benchmark: fusing a scene, and scoring one result."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from .._align.infrared import infrared_like
from .._core.arrays import Array, size_text
from .._core.errors import Advice, FuselabError
from .._io.output import Drafts
from .._io.read import read_header, read_image
from .._jobs.job import Job
from .._jobs.stack_files import stack_files
from .._jobs.stack_outputs import StackOutputs
from .._jobs.thermal_files import ThermalOutputs, thermal_files
from .._score.score import score
from .._stack.settings import StackSettings
from .._thermal.settings import ThermalSettings
from .scenes import Scene

Settings = StackSettings | ThermalSettings


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """Everything but the images that decides the scores. ``margin`` is cut from each edge.

    ``exceptions`` has the convention of each metric that does not follow the usual one.
    """

    metrics: tuple[str, ...]
    convention: str
    data_range: float | None
    margin: int
    crop_border: bool
    exceptions: Mapping[str, str] = field(default_factory=dict)

    @property
    def by_convention(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for metric in self.metrics:
            groups.setdefault(self.convention_of(metric), []).append(metric)
        return groups

    def convention_of(self, metric: str) -> str:
        return self.exceptions.get(metric, self.convention)


def settings_for(scene: Scene, settings: Settings) -> Settings:
    if isinstance(settings, StackSettings):
        return settings.with_absolute_files()
    return replace(settings, colour_from="ir") if scene.ir_colours else settings


def fusing_job(scene: Scene, settings: Settings, output: Path) -> Job:
    scene, settings = absolute(scene), settings_for(scene, settings)
    aids = tuple(settings.files.values()) if isinstance(settings, StackSettings) else ()
    return Job(
        name=f"fuse {settings.method}/{scene.name}",
        work=partial(_fuse, scene, settings, output.absolute()),
        settings=settings,
        sources=scene.sources,
        aids=aids,
        outputs=(output.absolute(),),
    )


def scoring_job(method: str, scene: Scene, fused: Path, scoring: Scoring) -> Job:
    scene, fused = absolute(scene), fused.absolute()
    return Job(
        name=f"score {method!r}/{scene.name}",
        work=partial(_score, fused, scene, scoring),
        settings=(scoring, scene.thermal, len(scene.sources)),
        sources=(fused, *scene.files),
    )


def absolute(scene: Scene) -> Scene:
    """Workers have working folders of their own."""
    sources = tuple(path.absolute() for path in scene.sources)
    return replace(scene, sources=sources, truth=scene.truth and scene.truth.absolute())


def _fuse(scene: Scene, settings: Settings, output: Path, drafts: Drafts) -> float:
    """Run one of fuselab's methods, and return the seconds that it took from files to file."""
    start = time.perf_counter()
    if isinstance(settings, StackSettings):
        stack_files(scene.sources, settings, StackOutputs(image=output), drafts)
    else:
        ir, visible = scene.sources
        thermal_files(ir, visible, settings, ThermalOutputs(fused=output), drafts)
    return time.perf_counter() - start


def _score(fused: Path, scene: Scene, scoring: Scoring, _: Drafts) -> dict[str, float]:
    return scores_of(fused, scene, scoring)


def scores_of(fused: Path | Array, scene: Scene, scoring: Scoring) -> dict[str, float]:
    cut = partial(_cut, margin=scoring.margin)
    others = (*scene.files[1:], fused) if isinstance(fused, Path) else scene.files[1:]
    if scene.thermal:
        sources = [_infrared(scene, others, scoring.margin), cut(scene.sources[1])]
    else:
        _check_sizes(scene.sources[0], others, scoring.margin)
        sources = [cut(path) for path in scene.sources]
    scores: dict[str, float] = {}
    for convention, metrics in scoring.by_convention.items():
        scores |= score(
            cut(fused),
            () if scene.thermal else sources,
            ir=sources[0] if scene.thermal else None,
            visible=sources[1] if scene.thermal else None,
            truth=scene.truth and cut(scene.truth),
            metrics=metrics,
            convention=convention,
            data_range=scoring.data_range,
            crop_border=scoring.crop_border,
        )
    return {metric: scores[metric] for metric in scoring.metrics}


def _infrared(scene: Scene, others: tuple[Path, ...], margin: int) -> Array | Path:
    """A radiometric JPEG's size shows only once its counts are placed."""
    path, visible = scene.sources
    counts = infrared_like(path, read_header(visible).shape)
    _check_sizes(path, others, margin, counts.shape[:2])
    return counts[margin:-margin, margin:-margin] if margin else path


def _check_sizes(
    first: Path, others: tuple[Path, ...], margin: int, size: tuple[int, ...] | None = None
) -> None:
    size = size or read_header(first).shape[:2]
    for path in others:
        if (its_size := read_header(path).shape[:2]) != size:
            raise FuselabError(
                f"{path}: is the wrong size, {size_text(its_size)}; "
                f"it must be {size_text(size)}, as {first} is"
            )
    if 2 * margin >= min(size):
        raise FuselabError(
            f"{first}: is {size_text(size)}, so nothing is left", Advice("lower {margin}")
        )


def _cut(image: Path | Array, margin: int) -> Array | Path:
    """Uncut files go by their paths, so that messages name them."""
    if not margin:
        return image
    return (read_image(image) if isinstance(image, Path) else image)[margin:-margin, margin:-margin]
