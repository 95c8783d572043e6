"""Finding an image's labels, in a file of any format or in a folder of files."""

from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

from ..._core.arrays import FilePath
from ..._core.errors import FuselabError
from ..._io.find import visible_files
from ..._io.pairs import Named, ambiguity, by_name, name_key, pictures_in
from .coco import Coco, read_coco
from .target import Size, Target, image_stem
from .voc import read_voc
from .yolo import CLASSES, read_yolo

_SUFFIXES = frozenset({".txt", ".xml", ".json"})
_MOST_TARGETS = 10_000


def read_targets(path: FilePath, image_name: str | Sequence[str], size: Size) -> list[Target]:
    """The targets of one image, whose ``size`` is its height and width.

    ``path`` is YOLO text, Pascal VOC or DroneVehicle XML, COCO JSON, or a folder with a file for
    each image; there, an image without a file has no targets. ``image_name`` is matched across
    letter case and extensions. Of several names, the first that is found counts.
    """
    path = Path(path)
    given = [image_name] if isinstance(image_name, str) else image_name
    names = [image_stem(name) for name in given]
    if not path.exists():
        raise FuselabError(f"{path}: does not exist", "check the path")
    file = _file_for(path, names) if path.is_dir() else path
    folders = {Path(name).parent for name in given}
    targets = _read(file, names, size, folders) if file else []
    if len(targets) > _MOST_TARGETS:
        raise FuselabError(
            f"{file}: has {len(targets)} targets in one image", f"keep at most {_MOST_TARGETS}"
        )
    return targets


def _read(file: Path, names: Sequence[str], size: Size, folders: set[Path]) -> list[Target]:
    match file.suffix.lower():
        case ".txt":
            return read_yolo(file, size)
        case ".xml":
            return read_voc(file, size)
        case ".json":
            return _coco(file, _version(file)).targets(names, size, partial(_image_names, folders))
    raise FuselabError(
        f"{file}: is not a label file",
        "give YOLO .txt, Pascal VOC or DroneVehicle .xml, or COCO .json",
    )


def _image_names(folders: set[Path]) -> list[str]:
    return [file.stem for folder in folders if folder.is_dir() for file in pictures_in(folder)]


def _file_for(folder: Path, names: Sequence[str]) -> Path | None:
    files = _listing(folder, _version(folder))
    if not files:
        raise FuselabError(f"{folder}: holds no .txt, .xml or .json label files", "check the path")
    if not names:
        raise FuselabError(f"{folder}: is searched by the image's name", "give one label file")
    twins = next((files[key] for key in map(name_key, names) if key in files), [])
    if len(twins) > 1:
        raise FuselabError(ambiguity(twins))
    if not twins and all(found[0].suffix.lower() == ".json" for found in files.values()):
        raise FuselabError(f"{folder}: has no file named {names[0]}", "give the COCO file itself")
    return twins[0] if twins else None


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


# A dataset asks once for each image, and would otherwise pay for the whole set each time.
@lru_cache(maxsize=2)
def _coco(file: Path, version: tuple[int, ...]) -> Coco:
    return read_coco(file)


@lru_cache(maxsize=8)
def _listing(folder: Path, version: tuple[int, ...]) -> Named:
    try:
        files = [
            file for file in visible_files(folder.iterdir(), _SUFFIXES) if file.name != CLASSES
        ]
    except OSError as error:
        raise FuselabError(f"{folder}: {error.strerror}", "check the path") from error
    return by_name(files, {file: name_key(image_stem(file.stem)) for file in files})
