"""Reading image files. The content decides the format, not the extension."""

from pathlib import Path

from .._core.arrays import Array, FilePath
from .._core.errors import FuselabError
from .formats import heif, raw, tiff, video
from .formats.bmp import open_bmp
from .formats.jpeg import open_jpeg
from .formats.png import open_png
from .frame import Frame, Recording, naming_failures
from .metadata import Metadata

_PLAIN = {"JPEG": open_jpeg, "PNG": open_png, "BMP": open_bmp, "HEIF": heif.open_heif}
_SIGNATURES = {b"\xff\xd8\xff": "JPEG", b"\x89PNG": "PNG", b"BM": "BMP"}


def read(path: FilePath) -> Array:
    """Read a JPEG, PNG, BMP, TIFF, RAW or HEIF file as an ``(H, W)`` or ``(H, W, 3)`` RGB array.

    The image is turned upright as its EXIF orientation asks, and has no alpha channel.

    Args:
        path: The file. Its content decides the format, not its extension.

    Returns:
        The pixels, at the file's own bit depth.

    Raises:
        FuselabError: The file is missing, damaged or no image, or it holds several images.

    Examples:
        >>> import numpy as np, fuselab
        >>> fuselab.write("deep.png", np.full((2, 3), 40000, np.uint16), overwrite=True)
        >>> fuselab.read("deep.png")
        array([[40000, 40000, 40000],
               [40000, 40000, 40000]], dtype=uint16)
    """
    return read_header(Path(path)).load()


def read_header(path: Path) -> Frame:
    """The one image in a file, not yet decoded."""
    recording = open_file(path)
    if recording.count > 1:
        raise FuselabError(
            f"{path}: holds {recording.count} images, where one is needed",
            "save each as its own file",
        )
    return recording.first


def read_tags(path: Path) -> Metadata:
    """A file's EXIF and profile, at the least cost: pages are not listed, nor videos decoded."""
    kind = identify(path)
    if kind == "TIFF":
        return tiff.tiff_metadata(path)
    return Metadata() if kind == "video" else open_file(path).first.metadata()


def open_file(path: Path, developer: raw.Developer | None = None) -> Recording:
    """Every frame in a file. RAW files that share a ``developer`` get one white balance."""
    kind = identify(path)
    with naming_failures(path):
        if kind == "TIFF":
            return tiff.open_tiff(path)
        if kind == "video":
            frames = video.open_video(path)
        elif kind == "RAW":
            frames = [(developer or raw.Developer()).open(path)]
        else:
            frames = [_PLAIN[kind](path)]
    return Recording([[frames]], (path,))


def identify(path: Path) -> str:
    with naming_failures(path):
        with path.open("rb") as file:
            start = file.read(32)
        if not start:
            raise FuselabError(f"{path}: the file is empty", "copy it again")
        for signature, kind in _SIGNATURES.items():
            if start.startswith(signature):
                return kind
        if start.startswith(b"ftyp", 4) and start[8:12] in heif.BRANDS:
            return "HEIF"
        is_tiff, suffix = start.startswith(tiff.SIGNATURES), path.suffix.lower()
        # Some RAW and video formats have no mark of their own, so there the name counts too.
        if suffix in raw.SUFFIXES or raw.has_raw_signature(start):
            return "RAW"
        if is_tiff:
            return "RAW" if tiff.holds_sensor_data(path) else "TIFF"
        if video.has_video_signature(start) or suffix in video.SUFFIXES:
            return "video"
    raise FuselabError(f"{path}: not an image", "use JPEG, PNG, BMP, TIFF, RAW, HEIF or video")
