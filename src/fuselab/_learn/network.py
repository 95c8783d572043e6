"""The quality network in PyTorch, and the loop that fits it."""

import math
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from .._core.arrays import Array
from .._core.errors import Advice, FuselabError
from .._core.work import Progress, reporting
from .._stack.qnn_weights import FILTERS, HIDDEN, KERNEL, NEGLIGIBLE

_BATCH = 64
_LEARNING_RATE = 2e-3
_WEIGHT_DECAY = 1e-3  # without it, longer training ranks real defocus worse


class QualityNetwork(nn.Module):
    """Maps normalised patches ``(N, 1, 32, 32)`` to DMOS / 100 ``(N,)`` (BS-QEBIF, Fig. 3)."""

    def __init__(self) -> None:
        super().__init__()
        self.conv = nn.Conv2d(1, FILTERS, KERNEL)
        self.fc1 = nn.Linear(2 * FILTERS, HIDDEN)
        self.fc2 = nn.Linear(HIDDEN, 1)

    def forward(self, patches: Tensor) -> Tensor:
        # Only the windows that win the pooling carry a gradient. Finding them first and filtering
        # just those again gives the same values and gradients for a fraction of the work.
        windows = patches[:, 0].unfold(1, KERNEL, 1).unfold(2, KERNEL, 1)
        count, side = windows.shape[:2]
        windows = windows.reshape(count, side * side, KERNEL * KERNEL)
        filters = self.conv.weight.flatten(1)
        with torch.no_grad():
            responses = (windows @ filters.T).view(count, side, side, FILTERS).permute(0, 3, 1, 2)
            highest = nn.functional.max_pool2d(responses, side, return_indices=True)[1]
            lowest = nn.functional.max_pool2d(responses.neg_(), side, return_indices=True)[1]
        winners = torch.cat([highest, lowest], dim=1).flatten(1)
        chosen = windows[torch.arange(count, device=patches.device)[:, None], winners]
        assert self.conv.bias is not None
        pooled = (chosen * filters.repeat(2, 1)).sum(2) + self.conv.bias.repeat(2)
        return torch.sigmoid(self.fc2(torch.relu(self.fc1(pooled))))[:, 0]


def fit(
    patches: Array, targets: Array, *, steps: int, seed: int, device: str, progress: Progress
) -> dict[str, Array]:
    """Minimise the L1 loss (Eq. 6) with Adam and a cosine schedule; return the parameters."""
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cuda" and not torch.cuda.is_available():
        raise FuselabError(
            "PyTorch finds no CUDA device here", Advice("use {device}", device="cpu")
        )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = QualityNetwork().to(device)
    random = torch.Generator().manual_seed(seed)
    inputs, labels = torch.from_numpy(patches)[:, None], torch.from_numpy(targets)
    optimiser = torch.optim.Adam(network.parameters(), _LEARNING_RATE, weight_decay=_WEIGHT_DECAY)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: (1 + math.cos(math.pi * step / steps)) / 2
    )
    for step in reporting(range(steps), "Training", steps, progress):
        chosen = torch.randint(len(inputs), (_BATCH,), generator=random)
        batch = _reoriented(inputs[chosen].to(device, torch.float32), step)
        loss = nn.functional.l1_loss(network(batch), labels[chosen].to(device))
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        optimiser.step()
        schedule.step()
        for parameter in network.parameters():
            parameter.data = nn.functional.hardshrink(parameter.data, NEGLIGIBLE)
    return {name: value.cpu().numpy() for name, value in network.state_dict().items()}


def predict(tensors: Mapping[str, Array], patches: Array) -> Array:
    """Score normalised patches ``(N, 32, 32)`` one by one, as the paper does."""
    parameters = {name: torch.from_numpy(value) for name, value in tensors.items()}
    with torch.device("meta"):
        network = QualityNetwork()
    network.load_state_dict(parameters, assign=True)
    with torch.no_grad():
        batches = torch.split(torch.tensor(patches, dtype=torch.float32)[:, None], _BATCH)
        return torch.cat([network(batch) for batch in batches]).numpy()


def _reoriented(batch: Tensor, step: int) -> Tensor:
    """Cycle through the eight turns and mirrorings: none of them changes a patch's blur."""
    turned = torch.rot90(batch, step % 4, dims=(2, 3))
    return turned.flip(3) if step % 8 >= 4 else turned
