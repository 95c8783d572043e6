import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fuselab
from fuselab._align.rig import Rig
from fuselab._core.arrays import GRAY_WEIGHTS, cast
from fuselab._thermal.fuser import ThermalFuser
from fuselab._thermal.settings import ThermalSettings


def fuse(ir, visible, **options):
    return fuselab.fuse_thermal(ir, visible, **options).image


def warm_spot(peak, ambient=20, size=(96, 128)):
    y, x = np.indices(size)
    bump = np.exp(-((x - 64) ** 2 + (y - 48) ** 2) / 50)
    return cast(ambient + (peak - ambient) * bump, np.uint8)


def test_baselines_by_hand():
    ir, visible = np.uint8([[10, 200]]), np.uint8([[50, 100]])
    assert fuse(ir, visible, method="max").tolist() == [[50, 200]]
    assert fuse(ir, visible, method="ave").tolist() == [[30, 150]]
    assert fuse(255 - ir, visible, method="max", polarity="black-hot").tolist() == [[50, 200]]


def test_colour_is_the_visible_chroma_as_far_as_it_fits():
    random = np.random.default_rng(0)
    ir, visible = (random.integers(0, 256, (9, 31, *c), np.uint8) for c in ((), (3,)))
    gray = (visible @ GRAY_WEIGHTS)[..., None]
    level, chroma = np.maximum(gray, ir[..., None]), visible - gray
    fits = (np.where(chroma > 0, 255 - level, level) / np.abs(chroma)).min(axis=2, keepdims=True)
    expected = level + np.minimum(fits, 1) * chroma
    assert np.abs(fuse(ir, visible, method="max") - expected).max() < 0.501


def test_a_featureless_infrared_leaves_a_lit_scene_alone():
    y, x = np.indices((96, 128))
    visible = np.dstack([80 + x, 90 + y, 200 - x]).astype(np.uint8)
    assert np.array_equal(fuse(np.full((96, 128), 150, np.uint8), visible), visible)


def test_targets_rise_with_heat_and_strength_and_never_burn_out():
    dark = np.full((96, 128), 10, np.uint8)
    by_heat = [fuse(warm_spot(peak), dark)[48, 64] for peak in range(30, 250, 20)]
    by_strength = [fuse(warm_spot(90), dark, strength=s)[48, 64] for s in (0, 0.5, 1, 3)]
    assert (np.diff(np.int64(by_heat)) > 0).all()
    assert (np.diff(np.int64(by_strength)) > 0).all()
    assert by_strength[0] == pytest.approx(90, abs=1)
    assert max(by_heat) < 250


def test_a_flat_scene_dims_only_slightly_and_gradually_around_a_target():
    outward = fuse(warm_spot(120), np.full((96, 128), 30, np.uint8))[48, 64:].astype(int)
    assert (outward[1:] - np.minimum.accumulate(outward)[:-1]).max() <= 4
    assert np.diff(outward).max() <= 1


def test_ambient_heat_does_not_turn_the_night_gray():
    fused = fuse(warm_spot(230, ambient=130), np.full((96, 128), 10, np.uint8))
    assert fused[0, 0] < 65
    assert fused[48, 64] > 220


def test_scores_and_noise_on_real_pairs(data):
    totals = {"salient": np.zeros(4), "max": np.zeros(4)}
    for file in sorted((data / "msrs" / "ir").glob("*N.png"))[1::24]:
        ir, visible = fuselab.read(file), fuselab.read(data / "msrs" / "vi" / file.name)
        noisy = cast(visible + np.random.default_rng(0).normal(0, 12.75, ir.shape), np.uint8)
        for method, total in totals.items():
            fused = fuse(ir, visible, method=method)
            scores = fuselab.score(fused, ir=ir, visible=visible, metrics=["tbc", "qg", "vif"])
            passed = np.std(fuse(ir, noisy, method=method) - fused.astype(float))
            total += [*scores.values(), passed]
    contrast, edges, fidelity, noise = totals["salient"] / totals["max"]
    assert contrast > 1.25
    assert min(edges, fidelity) > 0.98
    assert noise < 0.5


def test_counts_kelvin_and_dead_pixels_give_one_picture(night):
    ir, visible = night
    counts = 7000 + 9 * ir.astype(np.uint16)
    expected = fuse(counts, visible).astype(int)
    assert np.abs(fuse(counts * 0.04 + 3.5, visible) - expected).max() <= 1
    counts[5::37, 3::41], counts[9::53, 11::47] = 16383, 0
    assert np.percentile(np.abs(fuse(counts, visible) - expected), 99) <= 2


def test_an_eight_bit_picture_is_the_same_in_any_type(night):
    ir, visible = night
    expected = fuse(ir, visible)
    assert np.abs(fuse(ir / 255, visible / 255) * 255 - expected).max() < 0.6
    wide = [image.astype(np.uint16) * 257 for image in night]
    assert np.abs(fuse(*wide) / 257 - expected).max() < 0.6


def test_the_visible_shows_alone_where_the_infrared_does_not_reach():
    visible = np.full((200, 300), 5, np.uint8)
    shift = np.array([[1, 0, 100], [0, 1, 50], [0, 0, 1.0]])
    fused = fuse(warm_spot(200, ambient=40), visible, transform=shift)
    assert np.unravel_index(fused.argmax(), fused.shape) == (98, 164)
    assert (fused[:, :100] == 5).all()
    assert (fused[146:] == 5).all()
    assert fused[60, 110] > 15


def test_a_scan_keeps_its_hue_and_the_anatomy_its_detail():
    scan = np.zeros((40, 40, 3), np.uint8)
    scan[10:30, 10:30] = (220, 60, 0)
    anatomy = np.tile(np.uint8([60, 60, 60, 60, 120, 120, 120, 120]), (40, 5))
    fused = fuse(scan, anatomy, colour_from="ir").astype(int)
    assert (fused[:10] == anatomy[:10, :, None]).all()
    assert (np.diff(fused[10:30, 10:30]) < 0).all()
    assert (fused[20, 21] - fused[20, 17]) @ GRAY_WEIGHTS > 40


def test_a_hot_object_that_enters_a_video_does_not_dim_the_rest(night):
    counts = 7000 + 9 * night[0].astype(np.uint16)
    entered = counts.copy()
    entered[:150, :200] = 14000
    fuser, rig = ThermalFuser(ThermalSettings()), Rig(np.eye(3), *[counts.shape] * 2, "affine")
    before, after = (fuser.fuse(ir, night[1], rig, elapsed=1 / 30) for ir in (counts, entered))
    step, jump = (
        np.abs(f - before.astype(float))[250:].mean() for f in (after, fuse(entered, night[1]))
    )
    assert step < 0.2 * jump


@given(st.integers(1, 24), st.integers(1, 24), st.sampled_from("BHfd"), st.booleans())
def test_any_size_and_type(height, width, code, colour):
    random = np.random.default_rng(height * width)
    white = {"B": 255, "H": 65535}.get(code, 1)
    visible = cast(random.random((height, width, *[3] * colour)) * white, code)
    ir = random.normal(290, 5, (height, width))
    ir.flags.writeable = visible.flags.writeable = False
    fused = fuse(ir, visible)
    assert (fused.shape, fused.dtype) == (visible.shape, visible.dtype)
    assert 0 <= fused.min() <= fused.max() <= white
