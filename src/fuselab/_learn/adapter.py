"""Between a PyTorch model and the arrays of a benchmark."""

from itertools import chain

import numpy as np
import torch

from .._core.arrays import Array


def run_module(module: torch.nn.Module, sources: list[Array]) -> object:
    """Call it on ``(1, C, H, W)`` tensors, in evaluation mode, and leave it as it was."""
    weights = chain(module.parameters(), module.buffers())
    like = next((tensor for tensor in weights if tensor.is_floating_point()), torch.zeros(()))
    batches = [np.ascontiguousarray(np.atleast_3d(one).transpose(2, 0, 1)[None]) for one in sources]
    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        with torch.no_grad():
            return module(*(torch.from_numpy(batch).to(like) for batch in batches))
    finally:
        for part, training in modes.items():
            part.training = training


def as_array(tensor: torch.Tensor) -> Array:
    """A tensor's image, with its channels last."""
    tensor = tensor.detach().cpu()
    array: Array = (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    if array.ndim == 4 and len(array) == 1:
        array = array[0]
    return array.transpose(1, 2, 0) if array.ndim == 3 and len(array) in (1, 3) else array
