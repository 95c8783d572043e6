import subprocess
import sys

import numpy as np
import pytest
import torch

import fuselab
from fuselab import FuselabError, FuselabWarning, score_batch
from fuselab.metrics._conventions import CONVENTIONS
from scenes import texture

SIZE = (48, 56)
FEW = ["en", "qg", "ssim", "mi"]


def images(seed, channels=1, size=SIZE):
    shape = size if channels == 1 else (*size, 3)
    return [texture(shape, 10 * seed + index) for index in range(2)]


def batch(listed):
    return np.stack([np.atleast_3d(image).transpose(2, 0, 1) for image in listed])


def assert_equal(found, rows):
    assert list(found) == list(rows[0])
    for name, scores in found.items():
        assert scores.tolist() == [row[name] for row in rows], name


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_every_metric_equals_score_image_by_image(convention):
    fused, ir, visible = (images(seed, c, (161, 164)) for seed, c in enumerate((3, 1, 3)))
    rows = [
        fuselab.score(f, ir=i, visible=v, convention=convention)
        for f, i, v in zip(fused, ir, visible, strict=True)
    ]
    found = score_batch(batch(fused), ir=batch(ir), visible=batch(visible), convention=convention)
    assert_equal(found, rows)


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("channels", [1, 3])
def test_tensors_with_gradients(dtype, channels):
    leaves = [torch.tensor(batch(images(seed, channels)) / 255).to(dtype) for seed in range(4)]
    tensors = [(leaf.requires_grad_() * 1).to(memory_format=torch.channels_last) for leaf in leaves]
    names, rows = [*FEW, "mef_ssim", "refocus"], []
    for scene in zip(*tensors, strict=True):
        fused, *sources = (np.array(image.permute(1, 2, 0).tolist()) for image in scene)
        rows.append(fuselab.score(fused, sources, metrics=names))
    found = score_batch(tensors[0], iter(tensors[1:]), metrics=iter(names))
    for name in names:
        assert found[name] == pytest.approx([row[name] for row in rows], rel=1e-6), name
    tensors[0].sum().backward()  # raises if scoring changed a tensor or freed its graph
    assert (leaves[0].grad == 1).all()


def test_floats_made_from_8_bits_score_as_those():
    fused, a, b = (batch(images(seed, 3)) for seed in range(3))
    floats = score_batch(torch.tensor(fused) / 255, [torch.tensor(a), b], metrics=FEW)
    np.testing.assert_equal(floats, score_batch(fused, [a, b], metrics=FEW))


@pytest.mark.parametrize("targets", ["ir", "mask"])
def test_options_reach_each_image(targets):
    fused, truth = ([image * 4.0 for image in images(seed)] for seed in range(2))
    given = [image - 50.0 if targets == "ir" else image > 180 for image in images(2)]
    options = {"metrics": "tbc,psnr", "data_range": 1023, "percentile": 90, "ring": 3, "cold": True}
    rows = [
        fuselab.score(f, truth=t, **{targets: g}, **options)
        for f, t, g in zip(fused, truth, given, strict=True)
    ]
    steps = []
    options |= {targets: torch.tensor(batch(given)), "progress": lambda *step: steps.append(step)}
    assert_equal(score_batch(batch(fused), truth=batch(truth), **options), rows)
    assert steps[-1] == ("Scoring", 2, 2)


def test_a_warning_names_the_image_and_points_at_the_caller():
    flat = batch(images(0))
    flat[1] = 0
    with pytest.warns(FuselabWarning, match="^image 1: qg is undefined") as caught:
        scores = score_batch(flat, [flat], metrics="qg")
    assert np.isnan(scores["qg"]).tolist() == [False, True]
    assert [warning.filename for warning in caught] == [__file__]


GOOD = torch.zeros(2, 1, 8, 8)


@pytest.mark.parametrize(
    ("fused", "sources", "cause"),
    [
        (GOOD[0], [], r"fused: has shape \(1, 8, 8\)"),
        (GOOD[:0], [], "fused: has shape"),
        (GOOD.permute(0, 2, 3, 1), [], r"give \(N, 1, H, W\)"),
        ([GOOD[0], GOOD[1]], [], "fused: must be an array or a tensor, not list"),
        (GOOD.to("meta"), [], "no values"),
        (GOOD, GOOD, "list of batches"),
        (GOOD, torch.stack([GOOD, GOOD]), "list of batches"),
        (GOOD, [GOOD, GOOD[:1]], "source 1: .*as many"),
        (GOOD, [GOOD[..., 1:]], "source 0: .*one size"),
        (torch.stack([GOOD[0], GOOD[1] + 1.5]), [], "^image 1: .*data_range"),
        (torch.stack([GOOD[0], GOOD[1] / 0]), [], "^image 1: .*NaN"),
    ],
)
def test_bad_batches_are_refused(fused, sources, cause):
    with pytest.raises(FuselabError, match=cause):
        score_batch(fused, sources, metrics="en")


@pytest.mark.slow
def test_arrays_are_scored_without_torch():
    code = (
        "import sys, numpy, fuselab; fuselab.score_batch(numpy.zeros((1, 1, 4, 4)), metrics='sd');"
        "sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
