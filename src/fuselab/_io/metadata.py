"""What travels with the pixels from an input file to an output file."""

from dataclasses import dataclass, field

from .exif import Exif

MOST_PROFILE_BYTES = 255 * 65519  # all that a JPEG can hold


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """What an image says of itself besides its pixels. Each part is ``None`` where it has none.

    Attributes:
        exif: The EXIF block.
        icc: The ICC colour profile.
        pixel_size: A microscope image's pixel width and height, in micrometres.
    """

    exif: bytes | None = field(default=None, repr=False)
    icc: bytes | None = field(default=None, repr=False)
    pixel_size: tuple[float, float] | None = None


def metadata_for(metadata: Metadata, shape: tuple[int, ...]) -> tuple[Exif | None, bytes | None]:
    """The EXIF tags and the profile, as far as they are true of an upright image of this shape."""
    exif = Exif.parse(metadata.exif) if metadata.exif else None
    if exif:
        exif.describe_upright(*shape[:2])
    icc, space = metadata.icc or b"", b"RGB " if len(shape) == 3 else b"GRAY"
    return exif, icc if icc[16:20] == space and len(icc) <= MOST_PROFILE_BYTES else None
