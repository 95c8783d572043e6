"""Opening a dataset, and keeping only scenes that can be compared with each other."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from .._core.errors import Advice, FuselabError, Wording, python_wording, worded
from .._core.options import check_choice
from .._io.pairs import name_key
from .._score.score import choose_metrics
from .._score.scored_image import GIVE_TARGETS
from ..metrics._conventions import CONVENTIONS
from .layouts import folder_dataset
from .listing import listed_dataset
from .scenes import Dataset, Scene

_LAYOUTS = "give ir/ and vi/, name-A and name-B, name_1 and name_2, a folder a scene, or a CSV"


def open_dataset(
    path: Path,
    *,
    skip: Collection[Path] = (),
    use_truth: bool = True,
    wording: Wording = python_wording,
) -> Dataset:
    dataset = folder_dataset(path, skip) if path.is_dir() else listed_dataset(path)
    scenes = dataset.scenes
    if not scenes:
        cause = f" ({dataset.problems[0]})" if dataset.problems else f"; {_LAYOUTS}"
        raise FuselabError(f"{path}: holds no usable scene{cause}")
    if len({scene.thermal for scene in scenes}) > 1:
        raise FuselabError(f"{path}: mixes infrared pairs with other scenes", "keep them apart")
    key, count = Counter(name_key(scene.name) for scene in scenes).most_common(1)[0]
    if count > 1:
        raise FuselabError(f"{path}: has {count} scenes named {key}", "rename all but one")
    if not use_truth:
        dataset.scenes = [replace(scene, truth=None) for scene in scenes]
    elif any(scene.truth for scene in scenes):
        # A mean must not mix scores against a truth with scores against the sources.
        dataset.scenes = [scene for scene in scenes if scene.truth]
        dataset.problems += [
            worded(_lacks_truth(scene), wording) for scene in scenes if not scene.truth
        ]
    fewest = min(dataset.scenes, key=lambda scene: len(scene.sources))
    if len(fewest.sources) < (most := max(len(scene.sources) for scene in dataset.scenes)):
        dataset.notes.append(
            f"{path}: its scenes have from {len(fewest.sources)} sources ({fewest.name}) to {most}"
        )
    count_text = str(most) if len(fewest.sources) == most else f"up to {most}"
    truth_text = " and a truth" if fewest.truth else ""
    dataset.layout += f", with {count_text} sources{truth_text} a scene"
    return dataset


def metrics_for(
    scenes: list[Scene],
    names: Iterable[str] | str | None,
    convention: str,
    *,
    truth: bool,
    own: bool,
) -> list[str]:
    """The names, checked against what the scenes hold; ``None`` gives all that apply.

    There may be none if the user has their ``own`` metrics.
    """
    if own and names is not None and not names:
        check_choice(convention, CONVENTIONS, "convention")
        return []
    most = max(len(scene.sources) for scene in scenes)
    try:
        return choose_metrics(
            names, convention, sources=most, targets=scenes[0].thermal, truth=truth
        )
    except FuselabError as error:
        if error.remedies != GIVE_TARGETS:
            raise
        raise FuselabError(error.cause, "use a dataset of infrared and visible pairs") from None


def _lacks_truth(scene: Scene) -> FuselabError:
    cause = f"{scene.sources[0]}: {scene.name} has no truth, as other scenes do"
    return FuselabError(cause, "add it", Advice("use {truth}", truth=False))
