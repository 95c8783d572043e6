"""Losses for training fusion networks with PyTorch. They need the ``torch`` extra."""

import math
from functools import reduce
from numbers import Integral, Real
from typing import Literal

from ._core.arrays import GRAY_WEIGHTS
from ._core.errors import FuselabError, require
from ._core.options import check_choice
from ._filters.windows import gaussian
from ._score.shapes import check_batch_shape

require("torch", extra="torch", purpose="fuselab.losses")

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d, pad

__all__ = ["GradientLoss", "IntensityLoss", "SSIMLoss", "TBCLoss"]

_EPSILON = 1e-6
# One 8-bit level. Dividing by less would give gradients that overflow float16.
_DARKEST_RING = 1 / 255
_SSIM_WINDOW = gaussian(11, 1.5).tolist()
_SSIM_C1, _SSIM_C2 = 0.01**2, 0.03**2


class _FidelityLoss(torch.nn.Module):
    """The mean of a map of errors between each fused image and its sources."""

    reduction: str

    def __init__(self, *, reduction: Literal["mean", "sum", "none"] = "mean") -> None:
        super().__init__()
        check_choice(reduction, ("mean", "sum", "none"), "reduction")
        self.reduction = reduction

    def forward(self, fused: Tensor, *sources: Tensor) -> Tensor:
        """The loss, in float32 or wider.

        A gray result is compared with the gray of colour sources. A colour result is compared
        channel by channel, and a gray source then counts in all three.

        Args:
            fused: The network's output: ``(N, 1, H, W)`` or RGB ``(N, 3, H, W)``, on 0..1.
            *sources: One or more such batches, in any order, such as ``ir, visible``.
        """
        _check_one(fused, "fused", fused)
        if not sources:
            raise FuselabError(f"{type(self).__name__} needs the sources after the fused images")
        for index, source in enumerate(sources):
            _check_one(source, f"source {index}", fused)
        like_fused = _gray if fused.shape[1] == 1 else _wide
        losses = self._errors(_wide(fused), list(map(like_fused, sources))).mean((1, 2, 3))
        if self.reduction == "mean":
            return losses.mean()
        return losses.sum() if self.reduction == "sum" else losses

    def _errors(self, fused: Tensor, sources: list[Tensor]) -> Tensor:
        raise NotImplementedError


class IntensityLoss(_FidelityLoss):
    """The mean of ``|fused - max(sources)|``: keeps the brightest source's level at each pixel.

    Call it as ``loss(fused, ir, visible)``, or with any number of sources.

    Args:
        reduction: ``mean``, ``sum``, or ``none`` for one loss an image.

    Examples:
        >>> ir, visible = torch.full((1, 1, 4, 4), 0.75), torch.full((1, 1, 4, 4), 0.25)
        >>> IntensityLoss()((ir + visible) / 2, ir, visible).item()
        0.25

    References:
        L. Tang, J. Yuan and J. Ma, "Image fusion in the loop of high-level vision tasks: a
        semantic-aware real-time infrared and visible image fusion network", Information Fusion 82
        (2022). doi:10.1016/j.inffus.2021.12.004
    """

    def _errors(self, fused: Tensor, sources: list[Tensor]) -> Tensor:
        return (fused - reduce(torch.maximum, sources)).abs()


class GradientLoss(_FidelityLoss):
    """The mean of ``|G(fused) - max(G(sources))|``: keeps the strongest source's edges.

    ``G`` is ``|Sobel x| + |Sobel y|``, unscaled and padded with zeros as in its authors' code, so
    that published weights carry over. Some papers call this the texture loss. Call it as
    ``loss(fused, ir, visible)``, or with any number of sources.

    Args:
        reduction: ``mean``, ``sum``, or ``none`` for one loss an image.

    Examples:
        >>> ir, visible = torch.zeros(2, 1, 1, 4, 4); ir[..., 1, 1] = 1
        >>> GradientLoss()(ir, ir, visible).item(), GradientLoss()(visible, ir, visible).item()
        (0.0, 1.0)

    References:
        L. Tang, J. Yuan and J. Ma, "Image fusion in the loop of high-level vision tasks: a
        semantic-aware real-time infrared and visible image fusion network", Information Fusion 82
        (2022). doi:10.1016/j.inffus.2021.12.004
    """

    def _errors(self, fused: Tensor, sources: list[Tensor]) -> Tensor:
        return (_sobel(fused) - reduce(torch.maximum, map(_sobel, sources))).abs()


class SSIMLoss(_FidelityLoss):
    """``1 - SSIM``, averaged over the sources: keeps their structure.

    SSIM is ``fuselab.metrics.ssim``, taken wherever an 11x11 Gaussian window fits. Call it as
    ``loss(fused, ir, visible)``, or with any number of sources. To weight the sources unequally,
    call it once for each.

    Args:
        reduction: ``mean``, ``sum``, or ``none`` for one loss an image.

    Examples:
        >>> ir, visible = torch.rand(2, 4, 1, 32, 32)
        >>> round(SSIMLoss()(ir, ir).item(), 3)
        0.0
        >>> SSIMLoss(reduction="none")((ir + visible) / 2, ir, visible).shape
        torch.Size([4])

    References:
        J. Ma, L. Tang, F. Fan, J. Huang, X. Mei and Y. Ma, "SwinFusion: cross-domain long-range
        learning for general image fusion via Swin Transformer", IEEE/CAA Journal of Automatica
        Sinica 9 (2022). doi:10.1109/JAS.2022.105686
    """

    def _errors(self, fused: Tensor, sources: list[Tensor]) -> Tensor:
        side, (height, width) = len(_SSIM_WINDOW), fused.shape[2:]
        if min(height, width) < side:
            raise FuselabError(f"SSIMLoss needs {side}x{side} pixels, not {width}x{height}")
        mean, square = _local_mean(fused), _local_mean(fused * fused)
        similarities = []
        for source in sources:
            other = _local_mean(source)
            product, squares = mean * other, mean * mean + other * other
            covariance = _local_mean(fused * source) - product
            variances = square + _local_mean(source * source) - squares
            luminance = (2 * product + _SSIM_C1) / (squares + _SSIM_C1)
            similarities.append(luminance * (2 * covariance + _SSIM_C2) / (variances + _SSIM_C2))
        return 1 - torch.stack(similarities).mean(0)


class TBCLoss(torch.nn.Module):
    """``bound - TBC``: makes warm targets stand out. Add it to a fidelity loss.

    TBC is ``fuselab.metrics.tbc``, with two limits, since a black ring would make it huge: the
    ring counts as no darker than it is in a reference image, and contrast past ``bound`` earns
    nothing more.

    Images are ``(N, 1, H, W)`` or RGB ``(N, 3, H, W)`` tensors on one device. Sums are taken in
    float32 or wider, whatever their types.

    Args:
        percentile: The infrared percentile at which the target begins, in each image.
        ring: The side of the square that grows the target into its ring.
        bound: The contrast that is enough. At 1, a target is twice as bright as its ring.
        reduction: ``mean``, ``sum``, or ``none`` for one loss an image. An image with no target or
            no ring has a loss of 0, and does not count in the mean.

    >>> ir = torch.zeros(1, 1, 5, 5); ir[..., 2, 2] = 37.0
    >>> reference = torch.full_like(ir, 0.2)
    >>> round(TBCLoss()(torch.where(ir > 0, 0.35, 0.2), ir, reference).item(), 3)
    0.25
    >>> round(TBCLoss()(torch.where(ir > 0, 0.35, 0.0), ir, reference).item(), 3)
    0.25
    """

    percentile: float
    ring: int
    bound: float
    reduction: str

    def __init__(
        self,
        *,
        percentile: float = 98.0,
        ring: int = 5,
        bound: float = 1.0,
        reduction: Literal["mean", "sum", "none"] = "mean",
    ) -> None:
        super().__init__()
        if not (isinstance(percentile, Real) and 0 < percentile <= 100):
            raise FuselabError(f"the percentile must be above 0 and at most 100, not {percentile}")
        if not isinstance(ring, Integral) or ring < 3 or ring % 2 == 0:
            raise FuselabError(f"the ring size must be an odd whole number from 3, not {ring}")
        if not (isinstance(bound, Real) and 0 < bound < math.inf):
            raise FuselabError(f"the bound must be finite and above 0, not {bound}")
        check_choice(reduction, ("mean", "sum", "none"), "reduction")
        self.percentile = percentile
        self.ring = int(ring)
        self.bound = bound
        self.reduction = reduction

    def forward(self, fused: Tensor, ir: Tensor, reference: Tensor) -> Tensor:
        """The loss, from 0 to ``bound + 1``. Only ``fused`` gets a gradient.

        Args:
            fused: The network's output, on 0..1.
            ir: The infrared images, of any range. A boolean tensor is taken as the target mask.
            reference: A plain fusion on 0..1, such as ``torch.maximum(ir, visible)``.
        """
        _check(fused, ir, reference)
        contrast, defined = self._contrast(fused, ir, reference)
        losses = torch.where(defined, self.bound - contrast, 0)
        if self.reduction == "mean":
            return losses.sum() / defined.sum().clamp(min=1)
        return losses.sum() if self.reduction == "sum" else losses

    def contrast(self, fused: Tensor, ir: Tensor, reference: Tensor | None = None) -> Tensor:
        """Each image's TBC within the limits, with shape ``(N,)``; NaN where it is undefined."""
        _check(fused, ir, fused if reference is None else reference)
        contrast, defined = self._contrast(fused, ir, reference)
        return torch.where(defined, contrast, math.nan)

    def extra_repr(self) -> str:
        return f"percentile={self.percentile}, ring={self.ring}, bound={self.bound}"

    def _contrast(
        self, fused: Tensor, ir: Tensor, reference: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """No step reads a tensor's values in Python, which would make an accelerator wait."""
        gray, heat = _gray(fused), _gray(ir.detach())
        target = heat > 0 if ir.dtype == torch.bool else _warmest(heat, self.percentile)
        ring = _dilate(target, self.ring) & ~target
        around = _mean(gray, ring).clamp(min=_DARKEST_RING)
        if reference is not None:
            around = around.clamp(min=_mean(_gray(reference.detach()), ring))
        contrast = ((_mean(gray, target) - around) / (around + _EPSILON)).clamp(-1, self.bound)
        # A NaN in the infrared empties the mask, which must not pass for an image with no target.
        broken = heat.isnan().flatten(1).any(1)
        return torch.where(broken, math.nan, contrast), ring.flatten(1).any(1) | broken


def _check(fused: Tensor, ir: Tensor, reference: Tensor) -> None:
    _check_one(fused, "fused", fused)
    _check_one(ir, "ir", fused, floating=False)
    _check_one(reference, "reference", fused)


def _check_one(images: Tensor, name: str, fused: Tensor, *, floating: bool = True) -> None:
    if not isinstance(images, Tensor):
        raise FuselabError(f"{name}: must be a torch.Tensor, not {type(images).__name__}")
    check_batch_shape(name, tuple(images.shape), tuple(fused.shape))
    if images.device != fused.device:
        raise FuselabError(
            f"{name}: is on {images.device}, but fused is on {fused.device}", "use one device"
        )
    if floating and not images.is_floating_point():
        raise FuselabError(f"{name}: is {images.dtype}", "give floats on 0..1")


def _wide(images: Tensor) -> Tensor:
    return images if images.dtype == torch.float64 else images.float()


def _gray(images: Tensor) -> Tensor:
    """Without a matrix product, which autocast would run in half precision."""
    wide = _wide(images)
    if wide.shape[1] == 1:
        return wide
    red, green, blue = (float(weight) * wide[:, k : k + 1] for k, weight in enumerate(GRAY_WEIGHTS))
    return red + green + blue


def _correlate(images: Tensor, down: list[float], across: list[float]) -> Tensor:
    """Wherever the taps fit. Not by convolution, which autocast and TF32 would round."""
    for axis, taps in ((2, down), (3, across)):
        length = images.shape[axis] - len(taps) + 1
        total = taps[0] * images.narrow(axis, 0, length)
        for start, tap in enumerate(taps[1:], start=1):
            total.add_(images.narrow(axis, start, length), alpha=tap)
        images = total
    return images


def _sobel(images: Tensor) -> Tensor:
    padded = pad(images, (1, 1, 1, 1))
    smooth, slope = [1.0, 2.0, 1.0], [-1.0, 0.0, 1.0]
    return _correlate(padded, smooth, slope).abs() + _correlate(padded, slope, smooth).abs()


def _local_mean(images: Tensor) -> Tensor:
    return _correlate(images, _SSIM_WINDOW, _SSIM_WINDOW)


def _warmest(heat: Tensor, percentile: float) -> Tensor:
    """The pixels that reach NumPy's percentile are those that reach the next value up from it."""
    values = heat.flatten(1)
    count = values.shape[1] - math.ceil((values.shape[1] - 1) * (percentile / 100))
    return heat >= values.topk(count, sorted=False).values.amin(1).view(-1, 1, 1, 1)


def _dilate(mask: Tensor, side: int) -> Tensor:
    reach = min(side // 2, max(mask.shape[2:]))
    grown = max_pool2d(mask.float(), (1, 2 * reach + 1), stride=1, padding=(0, reach))
    return max_pool2d(grown, (2 * reach + 1, 1), stride=1, padding=(reach, 0)) > 0


def _mean(gray: Tensor, mask: Tensor) -> Tensor:
    return (gray * mask).sum((1, 2, 3)) / mask.sum((1, 2, 3)).clamp(min=1)
