"""The quality network's parameters and their file format."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from .._core.arrays import Array, FilePath
from .._core.errors import FuselabError
from .._io.output import Drafts

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("qnn-live.safetensors")
FILTERS = 50
KERNEL = 7
HIDDEN = 100
_LARGEST = 1e5  # far above any trained weight, and low enough that no sum overflows
# Weight decay leaves dead units with subnormal weights, which Intel processors are very slow at.
NEGLIGIBLE = 1e-12
# Names and shapes are PyTorch's. fc1 sees the 50 maxima, then the 50 minima.
SHAPES = {
    "conv.weight": (FILTERS, 1, KERNEL, KERNEL),
    "conv.bias": (FILTERS,),
    "fc1.weight": (HIDDEN, 2 * FILTERS),
    "fc1.bias": (HIDDEN,),
    "fc2.weight": (1, HIDDEN),
    "fc2.bias": (1,),
}


@dataclass(frozen=True)
class Weights:
    tensors: Mapping[str, Array]
    training: Mapping[str, object]
    """How they were trained: for people to read, not for inference."""


def save_weights(path: Path, weights: Weights, *, overwrite: bool) -> None:
    # One key, because safetensors writes several in an order that changes from run to run.
    about = json.dumps({"version": FORMAT_VERSION, "training": dict(weights.training)})
    with Drafts(overwrite=overwrite) as drafts, drafts.create(path) as temporary:
        temporary.write_bytes(safetensors.numpy.save(dict(weights.tensors), {"fuselab": about}))


def load_weights(path: FilePath | None = None) -> Weights:
    """Load a weights file, or with no path the weights that fuselab ships."""
    path = SHIPPED if path is None else Path(path)
    if not path.is_file():
        raise FuselabError(f"{path}: no such weights file", "check the path")
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            about = json.loads((file.metadata() or {})["fuselab"])
            if about["version"] != FORMAT_VERSION:
                raise FuselabError(
                    f"{path}: has weights format {about['version']}, and this fuselab reads "
                    f"{FORMAT_VERSION}",
                    "upgrade fuselab",
                )
            tensors = {name: file.get_tensor(name).astype(np.float32) for name in SHAPES}
            training = about["training"]
    except (safetensors.SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
        raise FuselabError(
            f"{path}: not a weights file from 'fuselab train', or damaged"
        ) from error
    for name, tensor in tensors.items():
        if tensor.shape != SHAPES[name] or not (np.abs(tensor) < _LARGEST).all():
            raise FuselabError(
                f"{path}: {name} has the wrong shape, or holds NaN or huge values",
                "copy the file again, or train again",
            )
        tensor[np.abs(tensor) < NEGLIGIBLE] = 0
    return Weights(tensors, training)
