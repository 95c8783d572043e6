"""OME-TIFF sets whose description lies in one file only: a companion, or one of the TIFFs."""

from pathlib import Path
from xml.etree import ElementTree

from ..._core.errors import FuselabError


def described_in(path: Path, document: str | None) -> Path | None:
    """The file that describes a TIFF whose own OME-XML only points there."""
    if not document or "BinaryOnly" not in document:
        return None
    pointer = ElementTree.fromstring(document).find("{*}BinaryOnly")
    if pointer is None or not (name := pointer.get("MetadataFile")):
        return None
    if not (path.parent / name).is_file():
        raise FuselabError(
            f"{path}: its channels and slices are described in {name}, which is missing",
            "copy all its files",
        )
    return path.parent / name


def read_companion(path: Path) -> tuple[Path, str]:
    """One of the TIFF files that a companion names, and the companion's OME-XML."""
    root = ElementTree.parse(path).getroot()
    names = [link.get("FileName") for link in root.iterfind(".//{*}TiffData/{*}UUID")]
    files = [path.parent / name for name in names if name]
    if not files:
        raise FuselabError(f"{path}: is OME-XML that names no TIFF file", "save it as OME-TIFF")
    if not (present := next(filter(Path.is_file, files), None)):
        raise FuselabError(f"{path}: {files[0].name} is missing", "copy all its files")
    return present, ElementTree.tostring(root, encoding="unicode")


def planes_listed(document: str) -> int:
    """How many planes the OME-XML says were stored."""
    entries = ElementTree.fromstring(document or "<OME/>").iterfind(".//{*}TiffData")
    return sum(int(entry.get("PlaneCount", 1)) for entry in entries)
