"""Finding the fields of plates, at any depth under a folder, and naming their results."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .._core.errors import FuselabError, warn
from .._io.find import STACK_SUFFIXES, file_origin, in_natural_order, is_folder, visible_files
from .._io.inputs import own_naming
from .._io.origin import Origin
from .._io.plate import Field, sort_into_fields
from .._io.plate_names import EXPORTS, naming_from, read_name
from .._io.unknown_names import strangers

# The folders that microscopes make say nothing that the files' names do not.
_STANDARD_FOLDER = re.compile(r"images?|r\d+c\d+|(slide|chamber|field)--.*", re.IGNORECASE)


@dataclass(frozen=True)
class Plate:
    """Each field with the name of its result, and the folders in which the files lie."""

    fields: list[tuple[str, Field]]
    folders: set[Path]


def find_plate(folder: Path, pattern: str | None, skips: Callable[[Path], bool]) -> Plate:
    """By the names that microscopes give, or else by ``pattern``."""
    files = list(_walk(folder, skips))
    fields, derived = sort_into_fields(
        files, EXPORTS if pattern is None else [naming_from(pattern)]
    )
    if pattern is None:
        fields += _self_described({*files} - {file for field in fields for file in field})
    if pattern is not None and not fields:
        example = f", such as {files[0].name}" if files else ""
        raise FuselabError(f"{folder}: the pattern {pattern} fits none of its files{example}")
    lone = [plane.path for plane in derived if plane.channel]
    if lone and not fields:
        warn(f"{lone[0]}: by their names, these files are no Z slices, so they are passed over")
    used = {file for field in fields for file in field}
    used.update(plane.path for plane in derived if fields or lone)
    folders = {file.parent for file in used}
    unused = [file for file in files if file not in used and (pattern or file.parent in folders)]
    if unused := [file for file in unused if file_origin(file) is Origin.SOURCE]:
        others = f" (nor are {len(unused) - 1} more)" if len(unused) > 1 else ""
        warn(f"{unused[0]}: is not named like the slices of a field, so it is not used{others}")
    _warn_of_incomplete_fields(fields)
    neighbours = Counter(field.folder for field in fields)
    names = [_name(field, folder, alone=neighbours[field.folder] == 1) for field in fields]
    return Plate(list(zip(names, fields, strict=True)), folders)


def _self_described(files: set[Path]) -> Iterator[Field]:
    """Names that do not say which part is Z are left to their folder's job to refuse."""
    folders: dict[Path, list[Path]] = defaultdict(list)
    for file in in_natural_order(files):
        folders[file.parent].append(file)
    for listed in folders.values():
        odd = set(strangers(listed))
        same = [file for file in listed if file not in odd]
        with suppress(FuselabError):
            if not any(map(read_name, same)) and (naming := own_naming(same)):
                yield from sort_into_fields(same, [naming])[0]


def plate_name(folder: Path) -> str:
    names = Path(os.path.normpath(folder.absolute())).parts[:0:-1]
    return next((name for name in names if not _STANDARD_FOLDER.fullmatch(name)), "plate")


def _walk(folder: Path, skips: Callable[[Path], bool]) -> Iterator[Path]:
    """Folders that cannot be read are left for their own jobs to report."""
    seen = set()
    for parent, children, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        paths = in_natural_order(Path(parent, name) for name in children if name[0] != ".")
        children[:] = [
            path.name
            for path in filter(is_folder, paths)
            if path.resolve() not in seen and os.access(path, os.X_OK) and not skips(path)
        ]
        yield from visible_files([*paths, *(Path(parent, name) for name in names)], STACK_SUFFIXES)


def _name(field: Field, root: Path, *, alone: bool) -> str:
    """The folders on the way, then the field. A folder's only stack just has the folder's name."""
    inside = field.folder.is_relative_to(root.absolute())
    way = field.folder.relative_to(root.absolute()).parts if inside else ()
    names = [name for name in way if not _STANDARD_FOLDER.fullmatch(name)]
    if not (
        alone and names and names[-1] == way[-1] and field[0].absolute().parent == field.folder
    ):
        names.append(field.label.replace("--", "_"))
    return "-".join(filter(None, names)) or plate_name(root)


def _warn_of_incomplete_fields(fields: list[Field]) -> None:
    """A field that lacks a whole channel, or the end of every one, looks sound by itself."""
    plates: dict[object, list[Field]] = defaultdict(list)
    for field in fields:
        if not field.planes[0].naming.loose:
            plates[field.planes[0].naming, field.folder].append(field)
    for plate in plates.values():
        usual = Counter(sorted(map(len, plate), reverse=True)).most_common(1)[0][0]
        for field in plate:
            if len(field) < usual:
                warn(
                    f"{field[0]}: its field has {len(field)} files, where most have {usual}",
                    "check that all were copied",
                )
