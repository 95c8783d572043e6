"""Other people's results: naming their folders, and finding each scene's file in one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from .._core.errors import FuselabError
from .._io.find import in_natural_order
from .._io.pairs import Named, ambiguity, match_names, name_key, pictures_in
from .scenes import Scene

_LABELS = ("fused", "fusion", "result", "f")


@dataclass(frozen=True)
class Found:
    """One folder's files by scene name, why the other scenes have none, and what is left over."""

    files: dict[str, Path]
    missing: dict[str, str]
    unmatched: list[Path]


def named_folders(arguments: Iterable[str]) -> list[tuple[str, Path]]:
    """Each is ``NAME=DIR``, a folder of results, or a folder of such folders."""
    named = []
    for argument in arguments:
        name, equals, place = argument.partition("=")
        if not equals or Path(argument).is_dir():
            name, place = "", argument
        # A shell does not expand the ~ in NAME=~/results.
        if not place or not (folder := Path(place).expanduser()).is_dir():
            raise FuselabError(f"{argument}: there is no such folder of results", "check the path")
        if name.strip() or pictures_in(folder):
            named.append((name.strip() or folder.resolve().name, folder))
            continue
        children = [
            child
            for child in in_natural_order(folder.iterdir())
            if child.is_dir() and not child.name.startswith((".", "__MACOSX"))
        ]
        named += [(child.name, child) for child in children or [folder]]
    return named


def subfolder(folder: Path, dataset: str) -> Path:
    """Where a method keeps its results for one of several datasets."""
    for child in folder.iterdir():
        if child.is_dir() and name_key(child.name) == name_key(dataset):
            return child
    raise FuselabError(
        f"{folder}: has no folder named {dataset}", "give it one folder for each dataset"
    )


def methods_in(name: str, folder: Path, scenes: Sequence[Scene]) -> dict[str, Found]:
    """Each method's results, if the folder's files have names such as ``SCENE_METHOD``.

    A folder of one method keeps its ``name``. Of several, a name that is one of them picks it.
    """
    inputs = {file.resolve() for scene in scenes for file in scene.files}
    files = [file for file in pictures_in(folder) if file.resolve() not in inputs]
    namings = [keys for keys in _namings(scenes) if len(keys) == len(scenes)]
    if any(name_key(file.stem) in keys for keys in namings for file in files):
        return {}
    readings = (
        (keys, {file: halves for file in files if (halves := _split(file.stem, keys, *way))})
        for keys in namings
        for way in product((True, False), repeat=2)
    )
    # The right reading explains the most files with the fewest labels.
    keys, parts = max(readings, key=lambda one: _economy(one[1]))
    labels: dict[str, str] = {}
    grouped: dict[str, Named] = {}
    for file, (key, label) in parts.items():
        method = labels.setdefault(name_key(label), label)
        grouped.setdefault(method, {}).setdefault(key, []).append(file)
    if len(grouped) == 1:
        grouped = dict.fromkeys([name], *grouped.values())
    elif len({key for key, _ in parts.values()}) == len(parts):
        return {}  # no scene has two results, so the labels name no methods
    elif name != folder.resolve().name and name_key(name) in labels:
        grouped = {name: grouped[labels[name_key(name)]]}
    found = {method: _found(folder, named, keys) for method, named in grouped.items()}
    next(iter(found.values())).unmatched.extend(file for file in files if file not in parts)
    return found


def _economy(parts: dict[Path, tuple[str, str]]) -> tuple[bool, int]:
    return bool(parts), len(parts) - len({name_key(label) for _, label in parts.values()})


def _split(
    stem: str, keys: dict[str, Scene], apart: bool, scene_first: bool
) -> tuple[str, str] | None:
    """The longest scene's key at one end, and the label that is left. No number is cut in two."""
    gaps = re.finditer(r"[-_ .]+" if apart else r"[-_ .]+|(?<!\d)|(?!\d)", stem)
    halves = [(stem[: gap.start()], stem[gap.end() :]) for gap in gaps]
    for scene, label in reversed(halves) if scene_first else (half[::-1] for half in halves):
        if label and name_key(scene) in keys:
            return name_key(scene), label
    return None


def _namings(scenes: Sequence[Scene]) -> Iterator[dict[str, Scene]]:
    """Many scripts name a result after one of its sources."""
    yield {name_key(scene.name): scene for scene in scenes}
    for index in (0, 1):
        yield {name_key(scene.sources[index].stem): scene for scene in scenes}


def find_results(method: str, folder: Path, scenes: Sequence[Scene]) -> Found:
    """The folder holds one method's results."""
    files = pictures_in(folder)
    if not files:
        raise FuselabError(f"{folder}: holds no images", f"give the folder of {method}'s results")
    labels = (method, folder.name, *_LABELS)
    for keys in _namings(scenes):
        named = match_names(files, keys, labels)
        if len(keys) == len(scenes) and keys.keys() & named.keys():
            break
    else:
        raise FuselabError(
            f"{folder}: no file is named after a scene (it has {files[0].name})",
            f"name them like {scenes[0].name}{files[0].suffix}",
        )
    return _found(folder, named, keys)


def _found(folder: Path, named: Named, keys: dict[str, Scene]) -> Found:
    found, missing = {}, {}
    for key, scene in keys.items():
        match named.pop(key, []):
            case [file]:
                found[scene.name] = file
            case []:
                missing[scene.name] = f"{folder}: the result for {scene.name} is missing; add it"
            case twins:
                missing[scene.name] = ambiguity(twins)
    return Found(found, missing, [file for rest in named.values() for file in rest])
