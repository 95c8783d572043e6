"""The files that the page can write, all in the output's folder, and small previews of them."""

import io
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image, ImageCms

from .._core.arrays import Array
from .._core.errors import warn
from .._io.metadata import Metadata, metadata_for
from .._io.origin import Origin, marked
from .._io.output import Drafts
from .._io.write import output_format, write_image
from .incoming import check_plain_name
from .layers import Layers, sampled
from .parallax import rocking_gif, stereo_pair
from .tiles import halving_count

Kind = Literal["tif", "png", "jpg", "rocking", "stereo"]
_IMAGE_FORMATS = {"tif": "TIFF", "png": "PNG", "jpg": "JPEG"}
_SUFFIXES = {".tif": (".tif", ".tiff"), ".jpg": (".jpg", ".jpeg")}
_ROCKING_SIDE, _STEREO_SIDE, _PREVIEW_SIDE = 1200, 3200, 480


def export_paths(output: Path) -> dict[str, Path]:
    paths = {
        kind: output if output_format(output) == name else output.with_suffix(f".{kind}")
        for kind, name in _IMAGE_FORMATS.items()
    }
    endings = {"rocking": "-rocking.gif", "stereo": "-stereo.jpg"}
    return paths | {kind: output.with_name(output.stem + end) for kind, end in endings.items()}


def export_path(output: Path, kind: Kind, name: str | None) -> Path:
    """A name that the user typed gets the format's ending, if it lacks it."""
    usual = export_paths(output)[kind]
    if name is None:
        return usual
    check_plain_name(name)
    ending = f".{kind}" if kind in _IMAGE_FORMATS else usual.suffix
    fits = name.lower().endswith(_SUFFIXES.get(ending, ending))
    return usual.with_name(name if fits else name + ending)


def retouch_path(output: Path) -> Path:
    return output.with_suffix(".retouch.json")


def export(layers: Layers, kind: Kind, path: Path, drafts: Drafts, far_first: bool | None) -> None:
    sources, display = layers.sources, layers.display
    with layers.canvas.lock:
        drafts.protect([*sources.source.files, *sources.record.result.aids])
        drafts.check(path)
        if kind == "rocking":
            image, nearness = _reduced(layers, _ROCKING_SIDE, far_first)
            drafts.write_bytes(path, rocking_gif(_in_srgb(image, display.icc), nearness))
        elif kind == "stereo":
            pair = stereo_pair(*_reduced(layers, _STEREO_SIDE, far_first))
            write_image(drafts, path, pair, _for_sharing(sources.metadata, pair.shape))
        else:
            image = layers.canvas.picture[0][layers.canvas.record.trimmed]
            if image.dtype.kind == "u" and display.white < np.iinfo(image.dtype).max:
                shown = "is brightened as the page is" if kind == "jpg" else "may look dark"
                warn(f"{path.name} {shown}: the frames reach only {display.white:g}")
            sources.write(drafts, path, display.shown(image) if kind == "jpg" else image)


def preview(layers: Layers, kind: str, far_first: bool | None = None) -> bytes:
    """A GIF of the rocking animation, and else a JPEG."""
    with layers.canvas.lock:
        image, nearness = _reduced(layers, _PREVIEW_SIDE, far_first)
    image = _in_srgb(image, layers.display.icc)
    if kind == "rocking":
        return rocking_gif(image, nearness)
    picture = Image.fromarray(stereo_pair(image, nearness) if kind == "stereo" else image)
    picture.save(encoded := io.BytesIO(), "JPEG", quality=88)
    return encoded.getvalue()


def _for_sharing(metadata: Metadata, shape: tuple[int, ...]) -> Metadata:
    """Only the colours, since any other block of tags may hold a position or a serial number."""
    icc = metadata_for(metadata, shape)[1]
    return marked(Metadata(icc=icc, cicp=metadata.cicp), Origin.RESULT)


def _reduced(layers: Layers, side: int, far_first: bool | None) -> tuple[Array, Array]:
    """The cropped picture as the page shows it, within ``side``, and how near each part is."""
    record = layers.canvas.record
    rows, columns = (np.arange(n)[s] for n, s in zip(layers.shape, record.trimmed, strict=False))
    longest = max(len(rows), len(columns))
    level = min(max((longest // side).bit_length() - 1, 0), halving_count(layers.shape))
    down, across = (slice(kept[0] >> level, (kept[-1] >> level) + 1) for kept in (rows, columns))
    size = [max(round(len(kept) * min(side / longest, 1)), 1) for kept in (columns, rows)]
    whole = layers.display.area(layers.canvas.picture, level, (down, across))
    image = cv2.resize(whole, size, interpolation=cv2.INTER_AREA)
    if far_first is None:
        far_first = record.result.options.get("near") == "last"
    depth = sampled(layers.depth(), layers.shape, rows[:: 2**level], columns[:: 2**level])
    return image, depth * np.float32(1 if far_first else -1)


def _in_srgb(image: Array, icc: bytes | None) -> Array:
    """A GIF holds no profile, so it is shown as sRGB."""
    picture = Image.fromarray(image)
    if icc:
        try:
            profiles = io.BytesIO(icc), ImageCms.createProfile("sRGB")
            picture = ImageCms.profileToProfile(picture, *profiles, outputMode="RGB") or picture
        except ImageCms.PyCMSError:
            warn("the frames' colour profile cannot be read, so it is taken for sRGB")
    return np.asarray(picture)
