import doctest
import math
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import fuselab
from fuselab import FuselabError, losses, metrics
from fuselab.losses import TBCLoss

pytestmark = pytest.mark.filterwarnings("ignore:.*mask is unreliable")


def batch(*images):
    return torch.from_numpy(np.stack(images))[:, None]


def spot(target, ring):
    """A fused image with these two levels, its infrared image, and a reference of 0.2."""
    ir = torch.zeros(1, 1, 5, 5)
    ir[..., 2, 2] = 1
    return torch.where(ir > 0, target, ring).requires_grad_(), ir, torch.full_like(ir, 0.2)


def random_batch(shape, dtype=torch.float32):
    generator = torch.Generator().manual_seed(0)
    fused, ir = torch.rand(2, *shape, generator=generator, dtype=dtype)
    return (0.2 + 0.3 * fused + 0.3 * ir).requires_grad_(), ir, torch.zeros_like(ir)


def test_examples_run():
    failed, attempted = doctest.testmod(losses)
    assert failed == 0 < attempted


@given(
    seed=st.integers(0, 1000),
    shape=st.tuples(st.integers(8, 40), st.integers(8, 40)),
    percentile=st.sampled_from([50, 90, 98, 99.9, 100]),
    ring=st.sampled_from([3, 5, 9, 101]),
    levels=st.sampled_from([8, 256, None]),
)
def test_contrast_is_each_images_tbc(seed, shape, percentile, ring, levels):
    random = np.random.default_rng(seed)
    fused = random.uniform(0.3, 0.55, (3, *shape)).astype(np.float32)
    ir = random.normal(300, 5, fused.shape)
    if levels:
        ir = random.integers(levels, size=fused.shape, dtype=np.uint8)
    options = {"percentile": percentile, "ring": ring}
    expected = [metrics.tbc(*pair, **options) for pair in zip(fused, ir, strict=True)]
    found = TBCLoss(**options).contrast(batch(*fused), batch(*ir))
    assert found.tolist() == pytest.approx(expected, abs=1e-5)


def test_contrast_is_tbc_on_real_pairs(data):
    files = sorted((data / "msrs" / "ir").iterdir())[::30]
    assert len(files) == 13
    for file in files:
        ir = fuselab.read(file)
        fused = np.maximum(ir, fuselab.read(data / "msrs" / "vi" / file.name))
        images = batch(fused) / 255
        loss = TBCLoss(bound=10)(images, batch(ir) / 255, images)
        assert 10 - loss.item() == pytest.approx(metrics.tbc(fused, ir), abs=1e-5)


def test_a_boolean_tensor_is_the_mask():
    fused, ir, _ = random_batch((1, 1, 12, 12))
    mask = ir > 0.7
    expected = metrics.tbc(fused[0, 0].detach().numpy(), mask=mask[0, 0].numpy())
    assert TBCLoss().contrast(fused, mask).item() == pytest.approx(expected, abs=1e-5)


def test_colour_is_weighted_as_rgb():
    fused, ir, _ = spot(0.5, 0.5)
    red_target = torch.cat([fused + 0.5 * ir, fused, fused], dim=1)
    assert TBCLoss().contrast(red_target, ir).item() == pytest.approx(0.2989, abs=1e-4)


@pytest.mark.parametrize("channels", [1, 3])
def test_gradcheck(channels):
    fused, ir, reference = random_batch((2, channels, 7, 8), torch.float64)
    loss = TBCLoss(percentile=90, ring=3, reduction="none")
    assert torch.autograd.grad(loss(fused, ir, reference).sum(), fused)[0].any()
    assert torch.autograd.gradcheck(lambda images: loss(images, ir, reference), fused)


def test_only_the_fused_image_gets_a_gradient():
    fused, ir, reference = spot(0.3, 0.1)
    TBCLoss()(fused, ir.requires_grad_(), reference.requires_grad_()).backward()
    assert fused.grad[0, 0, 2, 2] == pytest.approx(-1 / 0.2, rel=1e-4)
    assert ir.grad is None
    assert reference.grad is None


@pytest.mark.parametrize("ring", [0.19, 0.1, 0.0, -1.0])
def test_a_ring_darker_than_the_reference_wins_nothing(ring):
    fused, ir, reference = spot(0.3, ring)
    loss = TBCLoss()(fused, ir, reference)
    loss.backward()
    assert loss.item() == pytest.approx(0.5, abs=1e-5)
    assert not fused.grad[ir == 0].any()


def test_contrast_past_the_bound_earns_nothing():
    fused, ir, reference = spot(0.9, 0.25)
    loss = TBCLoss(bound=2)(fused, ir, reference)
    loss.backward()
    assert loss.item() == 0
    assert not fused.grad.any()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_autocast_changes_nothing(dtype):
    """The ring here has more pixels than float16 can count."""
    fused, ir, reference = random_batch((1, 3, 480, 640))
    half = fused.detach().to(dtype).requires_grad_()
    with torch.autocast("cpu", dtype):
        loss = TBCLoss()(half, ir, reference)
    loss.backward()
    assert loss.dtype == torch.float32
    assert loss == TBCLoss()(half.float(), ir, reference)
    assert half.grad.isfinite().all()
    assert half.grad.any()


def test_a_black_image_has_gradients_that_fit_float16():
    _, ir, _ = spot(0.0, 0.0)
    black = torch.zeros_like(ir, dtype=torch.float16, requires_grad=True)
    TBCLoss()(black, ir, black).backward()
    assert black.grad.min().item() == pytest.approx(-255, abs=1)


def test_no_value_leaves_the_device():
    """Meta tensors have no values to read, and do not mix with CPU tensors."""
    fused, ir, reference = (images.detach().to("meta") for images in random_batch((2, 3, 9, 9)))
    TBCLoss()(fused.requires_grad_(), ir, reference).backward()
    assert fused.grad.device.type == "meta"


@pytest.mark.parametrize(
    ("reduction", "expected"), [("none", [0.5, 0, 0.75]), ("sum", 1.25), ("mean", 0.625)]
)
def test_an_image_with_no_ring_does_not_count(reduction, expected):
    spots = spot(0.3, 0.2), spot(0.3, 0.2), spot(0.25, 0.2)
    fused, ir, reference = map(torch.cat, zip(*spots, strict=True))
    ir[1] = 7
    loss = TBCLoss(reduction=reduction)(fused, ir, reference)
    assert loss.tolist() == pytest.approx(expected, abs=1e-5)
    assert torch.autograd.grad(loss.sum(), fused)[0].isfinite().all()
    assert TBCLoss().contrast(fused, ir).isnan().tolist() == [False, True, False]


@pytest.mark.parametrize("broken", range(3))
def test_nan_is_not_hidden(broken):
    images = [tensor.detach() for tensor in spot(0.3, 0.2)]
    images[broken][..., 0, 0] = math.nan
    assert TBCLoss()(*images).isnan()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("percentile", value) for value in (0, 101, math.nan, "auto")],
        *[("ring", value) for value in (1, 4, 5.0)],
        *[("bound", value) for value in (0, math.inf, None)],
        ("reduction", "max"),
    ],
)
def test_bad_options_are_refused(name, value):
    with pytest.raises(FuselabError, match=name):
        TBCLoss(**{name: value})


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("fused", np.zeros((1, 1, 5, 5)), "torch.Tensor"),
        ("fused", torch.zeros(1, 5, 5), "shape"),
        ("fused", torch.zeros(1, 5, 5, 3), "shape"),
        ("fused", torch.zeros(1, 1, 5, 5, dtype=torch.uint8), "floats"),
        ("ir", torch.zeros(2, 1, 5, 5), "as many"),
        ("ir", torch.zeros(1, 1, 5, 5, device="meta"), "device"),
        ("reference", torch.zeros(1, 1, 5, 6), "one size"),
        ("reference", None, "torch.Tensor"),
    ],
)
def test_bad_images_are_refused(name, value, cause):
    images = dict(zip(("fused", "ir", "reference"), spot(0.3, 0.2), strict=True))
    with pytest.raises(FuselabError, match=f"{name}: .*{cause}"):
        TBCLoss()(**images | {name: value})


def test_the_example_raises_tbc_on_unseen_pairs(night, tmp_path, monkeypatch, capsys):
    ir, visible = night[0] // 2 + 100, night[1]  # a faint target, well inside the bound
    for index in range(3):
        fuselab.write(tmp_path / "ir" / f"{index}.png", ir[index::4, index::4].copy())
        fuselab.write(tmp_path / "vi" / f"{index}.png", visible[index::4, index::4, 1].copy())
    script = Path(__file__).parents[1] / "examples" / "train_with_tbc_loss.py"
    arguments = [script, tmp_path, tmp_path / "out", "--steps", 40, "--tbc-weight", 0.2]
    monkeypatch.setattr(sys, "argv", list(map(str, arguments)))
    runpy.run_path(str(script), run_name="__main__")
    plain, trained = (float(line.split()[2]) for line in capsys.readouterr().out.splitlines()[1:])
    assert trained > 1.1 * plain
    assert sorted(file.stem for file in (tmp_path / "out" / "net-tbc").iterdir()) == ["1", "2"]
