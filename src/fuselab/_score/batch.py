"""Scoring batches of arrays or tensors, as a training loop holds them."""

from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np

from .._core.arrays import Array
from .._core.errors import FuselabError, FuselabWarning, warn, warnings_to
from .._core.work import Progress, no_progress, reporting
from ..metrics._targets import PERCENTILE, RING, Percentile
from .score import choose_metrics, score
from .shapes import check_batch_shape


class Batch(Protocol):
    """An array or a PyTorch tensor, described without importing torch."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def __getitem__(self, index: int, /) -> Any: ...


def score_batch(
    fused: Batch,
    sources: Iterable[Batch] = (),
    *,
    ir: Batch | None = None,
    visible: Batch | None = None,
    truth: Batch | None = None,
    metrics: Iterable[str] | str | None = None,
    convention: str = "paper",
    data_range: float | None = None,
    percentile: Percentile = PERCENTILE,
    ring: int = RING,
    cold: bool = False,
    mask: Batch | None = None,
    progress: Progress | None = None,
) -> dict[str, Array]:
    """Score each image of a batch, exactly as ``score`` would.

    A batch is an array or a PyTorch tensor of shape ``(N, 1, H, W)``, or ``(N, 3, H, W)`` in RGB.
    A tensor may be on any device, have any float type and require gradients. Its images are copied
    to the processor one at a time, and the scores have no gradient.

    Args:
        fused: The images to score.
        sources: A list with one batch for each source.
        ir: In place of ``sources``: the infrared images, of any range. They add ``tbc`` and
            ``tbc_n``.
        visible: With ``ir``: the visible images. The two are then the sources.
        truth: The ideal results, for ``psnr``, ``ssim``, ``ms_ssim`` and ``rmse``.
        metrics: Names from ``fuselab list``; by default, those that ``score`` gives.
        convention: Whose definitions to follow.
        data_range: The value of white, for floats outside 0..1 and the like.
        percentile: For TBC: the infrared percentile at which the target begins, or ``"auto"``.
        ring: For TBC: the side of the square that grows the target into its ring.
        cold: For TBC: targets are the coldest pixels, and should be dark.
        mask: For TBC: the targets are where these images are not zero.
        progress: Called as ``progress(stage, done, total)``.

    Returns:
        Each metric's name, and an array of its ``N`` scores. An undefined score is NaN, with a
        warning that gives the image's index.

    Raises:
        FuselabError: An image cannot be used, or a metric lacks a batch that it needs.

    Examples:
        The first image has four equally common levels, and the second has two.

        >>> import numpy as np, fuselab
        >>> batch = np.array([[0, 80, 160, 240], [0, 0, 80, 80]], np.uint8).reshape(2, 1, 2, 2)
        >>> fuselab.score_batch(batch, [batch], metrics=["en", "mi"])
        {'en': array([2., 1.]), 'mi': array([2., 1.])}
    """
    if hasattr(sources, "shape"):  # its first axis could count the sources or the images
        raise FuselabError("give the sources as a list of batches, even if there is only one")
    listed = list(sources)
    given = {"ir": ir, "visible": visible, "truth": truth, "mask": mask}
    named = {name: batch for name, batch in given.items() if batch is not None}
    numbered = {f"source {number}": batch for number, batch in enumerate(listed)}
    for name, batch in ({"fused": fused} | numbered | named).items():
        _check(batch, name, fused)
    names = choose_metrics(
        metrics,
        convention,
        sources=len(listed) if visible is None else 2,
        targets=ir is not None or mask is not None,
        truth=truth is not None,
    )

    def score_one(index: int) -> dict[str, float]:
        images: dict[str, Any] = {name: _image(batch, index) for name, batch in named.items()}
        return score(
            _image(fused, index),
            [_image(batch, index) for batch in listed],
            metrics=names,
            convention=convention,
            data_range=data_range,
            percentile=percentile,
            ring=ring,
            cold=cold,
            **images,
        )

    rows, count = [], fused.shape[0]
    for index in reporting(range(count), "Scoring", count, progress or no_progress):
        caught: list[FuselabWarning] = []
        try:
            with warnings_to(caught.append):
                rows.append(score_one(index))
        except FuselabError as error:
            raise FuselabError(f"image {index}: {error.cause}", *error.remedies) from None
        for warning in caught:
            warn(f"image {index}: {warning.cause}", *warning.remedies)
    return {name: np.array([row[name] for row in rows]) for name in names}


def _check(batch: Batch, name: str, fused: Batch) -> None:
    if not hasattr(batch, "shape"):
        raise FuselabError(f"{name}: must be an array or a tensor, not {type(batch).__name__}")
    check_batch_shape(name, tuple(batch.shape), tuple(fused.shape))
    if getattr(batch, "is_meta", False):
        raise FuselabError(f"{name}: is on the meta device, which holds no values")


def _image(batch: Batch, index: int) -> Array:
    """One image as ``read`` would give it: ``(H, W)`` or ``(H, W, 3)``."""
    image = batch[index]
    if hasattr(image, "detach"):
        image = image.detach().cpu()
        if image.is_floating_point() and image.element_size() < 4:
            image = image.float()  # NumPy has no bfloat16
        image = image.numpy()
    planes = np.asarray(image)
    return np.ascontiguousarray(planes[0] if len(planes) == 1 else np.moveaxis(planes, 0, -1))
