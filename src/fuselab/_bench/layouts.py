"""Recognising how a folder lays its scenes out."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from .._core.errors import FuselabError
from .._io.find import in_natural_order, tidy
from .._io.pairs import (
    INFRARED,
    VISIBLE,
    Named,
    ambiguity,
    by_name,
    match_names,
    name_key,
    pair_folders,
    pictures_in,
)
from .._jobs.groups import RECORDS
from .scenes import TRUTH, Dataset, Scene, is_series, position, role, word

_SCANS = ("ct", "pet", "spect")
_FRAME_FOLDERS = ("frames", "sources", "stack")
_NOT_SOURCES = ("depth", "mask", "fused", "result", "confidence")
_TAGGED = re.compile(
    rf"(.+?)[-_ ]({'|'.join([*INFRARED, *VISIBLE, *TRUTH, *_NOT_SOURCES])}|[a-z]|\d{{1,3}})",
    re.IGNORECASE,
)


def folder_dataset(folder: Path, skip: Collection[Path]) -> Dataset:
    """``skip`` names the folders of results, which may lie inside the dataset."""
    skipped = {path.resolve() for path in skip}
    # vi/ stays a source when it is also scored, as the baseline of doing nothing.
    children = [c for c in _subfolders(folder) if role(c.name) or c.resolve() not in skipped]
    files = pictures_in(folder)
    if scans := _scans(children):
        return _medical(scans)
    if sources := _source_folders(folder, children):
        return _parallel_folders(sources, children)
    if any(word(child.name) in _FRAME_FOLDERS for child in children):
        return _scene_folders([folder])
    tagged = _labelled_pairs(files) or _tagged_files(files)
    if tagged.scenes or not children:
        tagged.notes += [f"{child}: is a subfolder, so it is not used" for child in children]
        return tagged
    with suppress(OSError):  # an unreadable folder is named below, as a scene that failed
        if all(sets := [_scans(_subfolders(child)) for child in children]):
            return _medical([pair for scans in sets for pair in scans])
    dataset = _scene_folders(children)
    _refuse_two_cameras(folder, dataset.scenes)
    dataset.notes += [f"{file}: is in no scene's folder, so it is not used" for file in files]
    return dataset


def untagged(file: Path) -> str:
    """``clock`` for ``clock-A.png``."""
    return tagged[1] if (tagged := _TAGGED.fullmatch(file.stem)) else file.stem


def _subfolders(folder: Path) -> list[Path]:
    return in_natural_order(
        child
        for child in folder.iterdir()
        if child.is_dir()
        and not child.name.startswith((".", "__MACOSX"))
        and not (child / RECORDS).is_dir()
    )


def _with_role(paths: Sequence[Path], wanted: str) -> Path | None:
    found = [path for path in paths if role(_tag(path)) == wanted]
    if len(found) > 1:
        raise FuselabError(
            f"{found[0]}: it and {found[1].name} both look like the {wanted} input", "rename one"
        )
    return found[0] if found else None


def _tag(path: Path) -> str:
    """The word that says what a file or folder is."""
    if path.is_dir():
        return path.name
    tagged = _TAGGED.fullmatch(path.stem)
    return tagged[2] if tagged and not role(path.stem) else path.stem


def _thermal_pair(paths: Sequence[Path]) -> tuple[Path, Path] | None:
    ir, visible = _with_role(paths, "ir"), _with_role(paths, "visible")
    if ir and visible:
        return ir, visible
    if alone := ir or visible:
        partner = "visible partner, named vi" if ir else "infrared partner, named ir"
        raise FuselabError(f"{alone}: has no {partner}", "add or rename it, or give a CSV of paths")
    return None


def _source_folders(folder: Path, children: list[Path]) -> Sequence[Path]:
    if pair := _thermal_pair(children):
        return pair
    named = {word(child.name): child for child in children}
    if named.keys() >= {"near", "far"}:
        return [named["near"], named["far"]]
    # Folders that are only numbered, as 1, 2, 3 or img1, img2, img3, are scenes.
    series = {
        child: place
        for child in children
        if re.fullmatch(r"(source|src|input)_?\w|((image|img)_?)?[a-z]", word(child.name))
        and (place := position(child.name)) is not None
    }
    if not is_series(series.values()):
        return ()
    sources = sorted(series, key=series.__getitem__)
    if len(sources) > 3 and all(len(source.name) == 1 for source in sources):
        raise FuselabError(
            f"{folder}: its lettered folders could be scenes or sources", "give a CSV of paths"
        )
    return sources


def _scans(children: list[Path]) -> list[tuple[Path, Path]]:
    """Each CT, PET or SPECT folder with the MRI folder beside it."""
    named = {word(child.name): child for child in children}
    return [(named[scan], named["mri"]) for scan in _SCANS if named.keys() >= {scan, "mri"}]


def _medical(scans: list[tuple[Path, Path]]) -> Dataset:
    """MRI takes the visible image's place. Sets share their names, so several get prefixes."""
    whole = Dataset(f"{', '.join(dict.fromkeys(f'{scan.name}/' for scan, _ in scans))} and mri/")
    apart = len({mri for _, mri in scans}) > 1
    for scan, mri in scans:
        part = _parallel_folders((scan, mri), _subfolders(mri.parent))
        prefix = f"{(scan.parent if apart else scan).name}-" if len(scans) > 1 else ""
        colours = word(scan.name) != "ct"
        whole.scenes += [
            replace(scene, name=prefix + scene.name, thermal=True, ir_colours=colours)
            for scene in part.scenes
        ]
        whole.problems += part.problems
        whole.notes += part.notes
    return whole


def _parallel_folders(sources: Sequence[Path], children: list[Path]) -> Dataset:
    pairing = pair_folders(sources)
    dataset = Dataset(" and ".join(f"{folder.name}/" for folder in sources), [], pairing.problems)
    truths = {}
    if folder := _with_role(children, "truth"):
        keys = {name_key(name) for name in pairing.files}
        truths = match_names(pictures_in(folder), keys, TRUTH)
    for name, files in pairing.files.items():
        truth = truths.pop(name_key(name), [])
        if len(truth) > 1:
            dataset.problems.append(ambiguity(truth))
        else:
            thermal = role(sources[0].name) == "ir"
            dataset.scenes.append(Scene(name, files, next(iter(truth), None), thermal))
    dataset.notes += [f"{files[0]}: matches no scene" for files in truths.values()]
    return dataset


def _labelled_pairs(files: list[Path]) -> Dataset | None:
    """``IR1`` with ``VIS1``, ``ir_car`` with ``vi_car``, or ``1ir`` with ``1vis``."""
    names = {label: _labelled(files, label) for label in (*INFRARED, *VISIBLE, *TRUTH)}
    named = {
        label: by_name(its, {file: name_key(name) for file, name in its.items()})
        for label, its in names.items()
    }
    ir, visible = max(
        product(INFRARED, VISIBLE), key=lambda pair: len(named[pair[0]].keys() & named[pair[1]])
    )
    if not named[ir].keys() & named[visible]:
        return None
    truths: Named = max((named[label] for label in TRUTH), key=len)
    dataset, seen = Dataset(f"files labelled {ir} and {visible}"), set()
    for key in {**named[ir], **named[visible]}:
        heat, light, truth = (its.get(key, []) for its in (named[ir], named[visible], truths))
        seen |= {*heat, *light, *truth}
        if twins := next((found for found in (heat, light, truth) if len(found) > 1), None):
            dataset.problems.append(ambiguity(twins))
        elif heat and light:
            pair = heat[0], light[0]
            dataset.scenes.append(Scene(names[ir][heat[0]], pair, next(iter(truth), None), True))
        else:
            lacking = visible if heat else ir
            dataset.problems.append(f"{(heat or light)[0]}: has no partner labelled {lacking}")
    dataset.notes += [
        f"{file}: is not a source, so it is not used" for file in files if file not in seen
    ]
    return dataset


def _labelled(files: list[Path], label: str) -> dict[Path, str]:
    """What is left of each name that starts with the label, or has it straight after a number."""
    pattern = re.compile(rf"{label}[-_ .]?(.+)|(.*\d){label}", re.IGNORECASE)
    return {file: match[1] or match[2] for file in files if (match := pattern.fullmatch(file.stem))}


def _tagged_files(files: list[Path]) -> Dataset:
    dataset = Dataset("name-A and name-B, or name_1 and name_2")
    tagged = [file for file in files if _TAGGED.fullmatch(file.stem)]
    for file in sorted({*files} - {*tagged}):
        dataset.notes.append(f"{file}: is not named like name-A or name_1, so it is not used")
    for group in by_name(tagged, {file: name_key(untagged(file)) for file in tagged}).values():
        try:
            scene = _tagged_scene(group)
        except FuselabError as error:
            dataset.problems.append(str(error))
            continue
        dataset.scenes.append(scene)
        dataset.notes += _unused(group, scene)
    return dataset


def _tagged_scene(files: list[Path]) -> Scene:
    name, truth = untagged(files[0]), _with_role(files, "truth")
    if pair := _thermal_pair(files):
        return Scene(name, pair, truth, thermal=True)
    places = {
        file: place for file in _sources(files) if (place := position(_tag(file))) is not None
    }
    if not is_series(places.values()):
        raise FuselabError(
            f"{files[0]}: the files of {name} are marked {', '.join(map(_tag, files))}",
            "give it one each of A, B and so on, or of 1, 2 and so on",
        )
    return Scene(name, tuple(sorted(places, key=places.__getitem__)), truth)


def _scene_folders(folders: list[Path]) -> Dataset:
    dataset = Dataset("one folder a scene")
    for folder in folders:
        try:
            files = pictures_in(folder)
            scene = _folder_scene(folder, files)
        except (FuselabError, OSError) as error:
            dataset.problems.append(str(error))
            continue
        dataset.scenes.append(scene)
        dataset.notes += _unused([file for file in files if word(file.stem) != "depth"], scene)
    return dataset


def _refuse_two_cameras(folder: Path, scenes: list[Scene]) -> None:
    """Two folders of the same names are more often a pair of sources than a pair of stacks."""
    names = {tuple(name_key(file.stem) for file in scene.sources) for scene in scenes}
    plain = all(
        not (scene.truth or scene.thermal) and scene.sources[0].parent.parent == folder
        for scene in scenes
    )
    if len(scenes) == 2 and len(names) == 1 and plain:
        raise FuselabError(
            f"{folder}: {scenes[0].name}/ and {scenes[1].name}/ hold the same names, so they "
            "could be scenes or sources",
            "name sources A/ and B/, or put each scene's images in a frames/ subfolder",
        )


def _folder_scene(folder: Path, files: list[Path]) -> Scene:
    name, truth = folder.absolute().name, _with_role(files, "truth")
    if pair := _thermal_pair(files):
        return Scene(name, pair, truth, thermal=True)
    if inner := [child for child in _subfolders(folder) if word(child.name) in _FRAME_FOLDERS]:
        files = pictures_in(inner[0])
    sources = tidy(_sources(files))
    if len(sources) < 2:
        raise FuselabError(f"{folder}: holds {len(sources)} source images; a scene needs two")
    for twins in by_name(sources).values():
        if len(twins) > 1:
            raise FuselabError(ambiguity(twins))
    return Scene(name, tuple(sources), truth)


def _sources(files: list[Path]) -> list[Path]:
    """Without truths, maps and results. F is for fused, unless the letters run that far."""
    tags = {file: word(_tag(file)) for file in files}
    others = {*TRUTH, *_NOT_SOURCES} | (set() if "e" in tags.values() else {"f"})
    return [file for file, tag in tags.items() if tag not in others]


def _unused(files: list[Path], scene: Scene) -> list[str]:
    return [
        f"{file}: is not a source, so it is not used" for file in files if file not in scene.files
    ]
