"""The files that the page can write, and small previews of them."""

import io
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from typing import Literal

import cv2
import numpy as np
from PIL import Image, ImageCms

from .._core.arrays import Array
from .._core.errors import FuselabError, warn
from .._core.work import Progress, no_progress
from .._io.formats.raw import has_raw_name
from .._io.metadata import Metadata, metadata_for
from .._io.origin import Origin, marked
from .._io.output import Drafts
from .._io.write import output_format, write_image
from .._io.write_layers import check_layers, check_layers_fit
from .._retouch.replay import Export
from .document import Document
from .incoming import check_plain_name
from .layers import Layers, sampled
from .parallax import rocking_gif, stereo_pair
from .tiles import halving_count

Kind = Literal["tif", "png", "jpg", "dng", "layers", "rocking", "stereo"]
SLOW_KINDS = ("dng", "layers")
_IMAGE_FORMATS = {"tif": "TIFF", "png": "PNG", "jpg": "JPEG", "dng": "DNG"}
_SUFFIXES = {
    ".tif": (".tif", ".tiff"),
    ".jpg": (".jpg", ".jpeg"),
    **dict.fromkeys((".psd", ".psb"), (".psd", ".psb")),
}
_ROCKING_SIDE, _STEREO_SIDE, _PREVIEW_SIDE = 1200, 3200, 480


def export_names(document: Document) -> dict[str, str]:
    output, layers = document.place.output, document.layers
    names = {
        kind: output.name if output_format(output) == name else f"{output.stem}.{kind}"
        for kind, name in _IMAGE_FORMATS.items()
    }
    beneath = layers.sources.slabs_of(document.record.result) or layers.sources.aligned.indices
    try:
        check_layers_fit(layered := Path(f"{output.stem}.psd"), layers.shape, len(beneath))
    except FuselabError:
        layered = layered.with_suffix(".psb")
    endings = {"rocking": "-rocking.gif", "stereo": "-stereo.jpg"}
    return names | {"layers": layered.name} | {k: output.stem + end for k, end in endings.items()}


def unavailable(document: Document) -> dict[str, str]:
    """The kinds that cannot be written, and why."""
    is_raw = has_raw_name(document.place.files[0])
    reasons = {} if is_raw else {"dng": "Needs frames that are RAW files"}
    return reasons | ({} if find_spec("psd_tools") else {"layers": "Needs the layers extra"})


def export_path(document: Document, kind: Kind, folder: Path, name: str | None) -> Path:
    """A name that the user typed gets the format's ending, if it lacks it."""
    usual = Path(export_names(document)[kind])
    if name is None:
        return folder / usual
    check_plain_name(name)
    ending = f".{kind}" if kind in _IMAGE_FORMATS else usual.suffix
    fits = name.lower().endswith(_SUFFIXES.get(ending, ending))
    return folder / (name if fits else name + ending)


def free_path(path: Path) -> Path:
    others = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(other for other in others if not other.exists()) if path.exists() else path


def export(
    document: Document,
    kind: Kind,
    path: Path,
    *,
    far_first: bool | None = None,
    overwrite: bool = False,
    strip_metadata: bool = False,
    progress: Progress = no_progress,
) -> None:
    with document.lock:  # painting may go on while the file is written
        layers, record = document.layers, document.record
        sources, display = layers.sources, layers.display
        image = (
            layers.canvas.picture[0].copy() if kind not in ("dng", "rocking", "stereo") else None
        )
    inputs = [*document.place.files, document.place.retouch, *sources.source.files]
    with Drafts(overwrite=overwrite, inputs=[*inputs, *record.result.aids]) as drafts:
        drafts.check(path)
        write = Export(sources, record, drafts, strip_metadata, progress)
        if kind == "dng":
            write.dng(path)
        elif image is None:
            _write_in_depth(layers, kind, path, drafts, far_first)
        elif kind == "layers":
            check_layers(path)
            write.layers(path, image)
        else:
            if image.dtype.kind == "u" and display.white < np.iinfo(image.dtype).max:
                shown = "is brightened as the page is" if kind == "jpg" else "may look dark"
                warn(f"{path.name} {shown}: the frames reach only {display.white:g}")
            write.image(path, display.shown(image) if kind == "jpg" else image)
    document.exported[kind] = path


def _write_in_depth(
    layers: Layers, kind: Kind, path: Path, drafts: Drafts, far_first: bool | None
) -> None:
    side = _ROCKING_SIDE if kind == "rocking" else _STEREO_SIDE
    with layers.lock:
        image, nearness = _reduced(layers, side, far_first)
    if kind == "rocking":
        drafts.write_bytes(path, rocking_gif(_in_srgb(image, layers.display.icc), nearness))
    else:
        pair = stereo_pair(image, nearness)
        write_image(drafts, path, pair, _for_sharing(layers.sources.metadata, pair.shape))


def preview(layers: Layers, kind: str, far_first: bool | None = None) -> bytes:
    """A GIF of the rocking animation, and else a JPEG."""
    with layers.lock:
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
