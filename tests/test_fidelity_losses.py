import math

import numpy as np
import pytest
import torch
from scipy import ndimage
from skimage.metrics import structural_similarity

from fuselab import FuselabError, metrics
from fuselab.losses import GradientLoss, IntensityLoss, SSIMLoss


def intensity(fused, sources):
    return np.abs(fused - np.max(sources, axis=0)).mean()


def gradient(fused, sources):
    def edges(image):
        return sum(np.abs(ndimage.sobel(image, axis, mode="constant")) for axis in (0, 1))

    return intensity(edges(fused), [edges(source) for source in sources])


def dissimilarity(fused, sources):
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1}
    return 1 - np.mean([structural_similarity(fused, source, **wang) for source in sources])


PLAIN = {IntensityLoss: intensity, GradientLoss: gradient, SSIMLoss: dissimilarity}


@pytest.fixture(params=PLAIN)
def loss(request):
    return request.param


def batches(*channels, size=(13, 17), dtype=torch.float64):
    """Two images in each batch, which share half of their content with the other batches."""
    generator = torch.Generator().manual_seed(0)
    scene, *own = (torch.rand(2, c, *size, generator=generator) for c in (1, *channels))
    return [((scene + images) / 2).to(dtype) for images in own]


@pytest.mark.parametrize("channels", [(1, 1), (1, 1, 1), (1, 1, 3), (3, 1, 3), (3, 1), (3,) * 5])
def test_it_is_the_plain_formula(loss, channels):
    images = batches(*channels)
    arrays = [batch.numpy() for batch in images]
    if channels[0] == 1:
        gray = np.array([0.298936, 0.587043, 0.114021])[:, None, None]
        arrays = [(batch * gray).sum(1, keepdims=True) for batch in arrays]
    expected = [
        np.mean([PLAIN[loss](fused, sources) for fused, *sources in zip(*scene, strict=True)])
        for scene in zip(*np.broadcast_arrays(*arrays), strict=True)
    ]
    assert loss(reduction="none")(*images).tolist() == pytest.approx(expected, abs=1e-6)
    assert loss(reduction="sum")(*images).item() == pytest.approx(sum(expected), abs=1e-6)
    assert loss()(*images).item() == pytest.approx(np.mean(expected), abs=1e-6)


def test_ssim_loss_is_one_less_the_metric(night):
    ir, visible = night[0], night[1][..., 1]
    images = [np.maximum(ir, visible), ir, visible]
    found = SSIMLoss()(*(torch.tensor(image)[None, None] / 255 for image in images))
    assert 1 - found.item() == pytest.approx(metrics.ssim(images[0], images[1:]), abs=1e-4)


@pytest.mark.parametrize("channels", [(1, 1, 3), (3, 1, 1)])
def test_gradcheck(loss, channels):
    images = [batch[:1].requires_grad_() for batch in batches(*channels, size=(11, 12))]
    assert all(slope.any() for slope in torch.autograd.grad(loss()(*images), images))
    assert torch.autograd.gradcheck(loss(), images, atol=1e-8, fast_mode=True)


def test_black_images_cost_nothing_and_have_finite_gradients(loss):
    black = torch.zeros(1, 1, 11, 11, requires_grad=True)
    value = loss()(black, black.detach(), black.detach())
    assert value == 0
    assert not torch.autograd.grad(value, black)[0].any()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast_changes_nothing(loss, dtype):
    images = batches(1, 1, 3, dtype=dtype)
    with torch.autocast("cpu", dtype):
        value = loss()(*images)
    assert value.dtype == torch.float32
    assert value == loss()(*(batch.float() for batch in images))


def test_no_value_leaves_the_device(loss):
    fused, *sources = (batch.to("meta") for batch in batches(1, 1, 3))
    loss()(fused.requires_grad_(), *sources).backward()
    assert fused.grad.device.type == "meta"


@pytest.mark.parametrize("broken", range(3))
def test_nan_is_not_hidden(loss, broken):
    images = batches(1, 1, 1)
    images[broken][1, 0, 0, 0] = math.nan
    assert loss(reduction="none")(*images).isnan().tolist() == [False, True]


def test_bad_input_is_refused(loss):
    fused, source = batches(1, 1)
    for sources, cause in [
        ([], "needs the sources"),
        ([[source, source]], "source 0: must be a torch.Tensor"),
        ([source, source[:1]], "source 1: .*as many"),
        ([source.byte()], "floats"),
    ]:
        with pytest.raises(FuselabError, match=cause):
            loss()(fused, *sources)
    with pytest.raises(FuselabError, match="reduction"):
        loss(reduction="max")


def test_ssim_loss_needs_its_window():
    with pytest.raises(FuselabError, match="11x11 pixels, not 30x10"):
        SSIMLoss()(*batches(1, 1, size=(10, 30)))
