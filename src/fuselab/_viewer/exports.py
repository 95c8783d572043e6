"""The files that the page can write. All lie beside the output, and are named after it."""

from pathlib import Path

import numpy as np

from .._io.output import Drafts
from .._io.write import output_format
from .layers import Layers
from .parallax import stereo_pair, write_rocking
from .tiles import halving_count

_IMAGE_FORMATS = {"tif": "TIFF", "png": "PNG", "jpg": "JPEG"}
_ROCKING_SIDE, _STEREO_SIDE = 1200, 3200


def export_paths(output: Path) -> dict[str, Path]:
    paths = {
        kind: output if output_format(output) == name else output.with_suffix(f".{kind}")
        for kind, name in _IMAGE_FORMATS.items()
    }
    endings = {"rocking": "-rocking.gif", "stereo": "-stereo.jpg"}
    return paths | {kind: output.with_name(output.stem + end) for kind, end in endings.items()}


def retouch_path(output: Path) -> Path:
    return output.with_suffix(".retouch.json")


def export(layers: Layers, kind: str, path: Path, drafts: Drafts, *, far_first: bool) -> None:
    with layers.canvas.lock:
        drafts.protect(layers.sources.source.files)
        drafts.check(path)
        if kind in _IMAGE_FORMATS:
            layers.sources.write(drafts, path, layers.canvas.picture[0])
            return
        side = _ROCKING_SIDE if kind == "rocking" else _STEREO_SIDE
        level = min(((max(layers.shape) - 1) // side).bit_length(), halving_count(layers.shape))
        image = layers.display.area(layers.canvas.picture, level)
        nearness = layers.depth() * np.float32(1 if far_first else -1)
        if kind == "rocking":
            write_rocking(drafts, path, image, nearness)
        else:
            layers.sources.write(drafts, path, stereo_pair(image, nearness))
