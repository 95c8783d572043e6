"""Data that does not fill its type's range gives the clean result, or says why not."""

import numpy as np
import pytest

import fuselab
from scenes import banded_stack, texture

METRICS = "qg,vif,sd,en"
SHARP = texture((48, 64))
VISIBLE = SHARP[::-1]
IR = SHARP.copy()
IR[0, :2] = 0, 255
FUSED = np.maximum(IR, VISIBLE)


@pytest.mark.parametrize(
    "ir",
    [7000 + 4 * IR.astype(np.uint16), 257 * IR.astype(np.uint16), IR / 10 - 5, IR / 255],
    ids=["counts", "16-bit picture", "celsius", "float picture"],
)
def test_infrared_scores_alike_in_any_unit(ir):
    expected = fuselab.score(FUSED, ir=IR, visible=VISIBLE, metrics=METRICS)
    assert fuselab.score(FUSED, ir=ir, visible=VISIBLE, metrics=METRICS) == pytest.approx(expected)


def test_a_faint_infrared_picture_is_not_stretched_in_16_bits():
    faint = IR // 8
    deep, plain = (
        fuselab.score(FUSED, ir=ir, visible=VISIBLE, metrics=METRICS)
        for ir in (257 * faint.astype(np.uint16), faint)
    )
    assert deep == plain


def test_a_data_range_for_deeper_sources_leaves_8_bits_alone():
    sources = [16 * image.astype(np.uint16) for image in (IR, VISIBLE)]
    expected = fuselab.score(FUSED, [IR, VISIBLE], metrics=METRICS)
    assert fuselab.score(FUSED, sources, metrics=METRICS, data_range=16 * 255) == expected


@pytest.mark.parametrize(
    "job",
    [
        lambda dim, **given: fuselab.score(dim, metrics="sd", **given),
        lambda dim, **given: fuselab.metrics.qg(FUSED, [dim, IR], **given),
        lambda dim, **given: fuselab.fuse_thermal(IR, dim, align="none", **given),
        lambda dim, **given: fuselab.fuse_stack([dim, dim], dtype=np.uint8, **given),
    ],
    ids=["score", "metric", "thermal", "stack"],
)
def test_12_bits_in_16_warn_until_white_is_given(job):
    dim = 16 * IR.astype(np.uint16)
    with pytest.warns(
        fuselab.FuselabWarning, match="only 12 of its 16 bits.*such as data_range=4095"
    ):
        job(dim)
    job(dim, data_range=4095)
    job(dim, data_range=65535)


@pytest.mark.parametrize("given", [{}, {"data_range": 4000}])
def test_negative_values_are_fused(given):
    frames = [frame.astype(np.float32) for frame in banded_stack(SHARP)]
    lowered = fuselab.fuse_stack([frame - 300 for frame in frames], **given).image
    np.testing.assert_allclose(lowered + 300, fuselab.fuse_stack(frames, **given).image, atol=0.5)
