"""Marking the files that stacking makes, so that they are not taken for frames later."""

from dataclasses import replace
from enum import Enum

from .._version import __version__
from .exif import ASCII, SOFTWARE, Exif
from .metadata import Metadata


class Origin(Enum):
    """What a file is. Of the kinds that a folder holds, the first here makes its frames."""

    SOURCE = "source"
    ALIGNED = "aligned frame"
    RESULT = "result"
    DEPTH = "depth map"
    CONFIDENCE = "confidence map"
    HEIGHT = "height map"
    STEP = "picture of a stage"


def marked(metadata: Metadata, origin: Origin) -> Metadata:
    exif = Exif.parse(metadata.exif)
    exif.main[SOFTWARE] = (ASCII, f"fuselab {__version__} ({origin.value})".encode())
    return replace(metadata, exif=exif.block())


def origin_of(metadata: Metadata) -> Origin:
    if b"fuselab " not in (metadata.exif or b""):  # parsing a camera's tags is slow
        return Origin.SOURCE
    software = Exif.parse(metadata.exif).text(SOFTWARE)
    ours = software.startswith("fuselab ")
    return next((o for o in Origin if ours and software.endswith(f"({o.value})")), Origin.SOURCE)
