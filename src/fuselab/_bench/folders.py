"""Other people's results: naming their folders, and finding each scene's file in one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import FuselabError
from .._io.find import in_natural_order
from .._io.pairs import ambiguity, match_names, name_key, pictures_in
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


def find_results(method: str, folder: Path, scenes: Sequence[Scene]) -> Found:
    files = pictures_in(folder)
    if not files:
        raise FuselabError(f"{folder}: holds no images", f"give the folder of {method}'s results")
    labels = (method, folder.name, *_LABELS)
    # Many scripts name a result after one of its sources.
    namings = [
        {name_key(scene.name): scene for scene in scenes},
        *({name_key(scene.sources[index].stem): scene for scene in scenes} for index in (0, 1)),
    ]
    for keys in namings:
        named = match_names(files, keys, labels)
        if len(keys) == len(scenes) and keys.keys() & named.keys():
            break
    else:
        raise FuselabError(
            f"{folder}: no file is named after a scene (it has {files[0].name})",
            f"name them like {scenes[0].name}{files[0].suffix}",
        )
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
