"""One scene's part in the study: each version's scores, and how the detector fared on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import fuselab
from fuselab import FuselabError
from fuselab._bench.scenes import Scene
from fuselab._core.arrays import Array
from fuselab._core.errors import warn
from fuselab._score.labels import Target, read_targets

from .matching import confidences, merge
from .versions import make_versions, read_sources

METRICS = ("tbc", "tbc_n", "en", "ag", "sd", "sf", "mi", "qg", "scd", "vif", "ssim")
OUTCOMES = ("confidence", "recall")
SURE = 0.9
"""The confidence at which a detection in a source becomes a model-labelled object."""
FOUND = 0.5
"""The confidence at which an object counts towards recall."""

Detector = Callable[[str, Array], list[Target]]
"""Takes an image's name and its pixels."""


@dataclass(frozen=True)
class Trial:
    scene: str
    objects: int
    versions: dict[str, dict[str, float]]
    """Each version's metrics and outcomes."""


@dataclass(frozen=True)
class Predictions:
    """Another detector's answers for the exported images, as COCO JSON."""

    file: Path

    def __call__(self, name: str, image: Array) -> list[Target]:
        found = read_targets(self.file, f"{name}.png", image.shape[:2])
        if any(target.confidence is None for target in found):
            raise FuselabError(f"{self.file}: a box in {name} has no 'score'; give predictions")
        return found


def image_name(scene: Scene, version: str) -> str:
    return f"{scene.name.replace('/', '-')}-{version}"


def export(scene: Scene, fused: Mapping[str, Path], folder: Path) -> None:
    sources = read_sources(scene)
    for version, image in (sources | make_versions(scene, fused=fused, **sources)).items():
        fuselab.write(folder / f"{image_name(scene, version)}.png", image, overwrite=True)


def run_trial(
    scene: Scene, fused: Mapping[str, Path], detect: Detector, boxes: Path | None
) -> Trial | None:
    """``None`` for a scene with nothing to find."""
    sources = read_sources(scene)
    if boxes:
        names = [f"{scene.name}.png", *(file.name for file in scene.sources)]
        objects = read_targets(boxes, names, sources["ir"].shape)
    else:
        seen = [detect(image_name(scene, role), image) for role, image in sources.items()]
        objects = merge([target for targets in seen for target in targets], SURE)
    if not objects:
        return None
    versions, detections = {}, 0
    for version, image in make_versions(scene, fused=fused, **sources).items():
        found = detect(image_name(scene, version), image)
        detections += len(found)
        matched = confidences(objects, found)
        versions[version] = fuselab.score(image, metrics=METRICS, **sources) | {
            "confidence": float(matched.mean()),
            "recall": float((matched >= FOUND).mean()),
        }
    if not detections:
        warn(f"{scene.name}: has objects, but no version has a detection; was it predicted?")
    return Trial(scene.name, len(objects), versions)
