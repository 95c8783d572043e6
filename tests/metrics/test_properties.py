import itertools
import warnings

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.measure import shannon_entropy

import fuselab
from fuselab import metrics
from fuselab.metrics._conventions import CONVENTIONS
from fuselab.metrics._table import METRICS
from scenes import banded_stack, texture

seeds = st.integers(0, 999)
few = settings(max_examples=3)
USUAL = {name: metric for name, metric in METRICS.items() if metric.by_default}
SHAPE = (161, 164)  # the least that ms_ssim takes


@pytest.mark.parametrize("convention", CONVENTIONS)
@few
@given(seeds, st.sampled_from([SHAPE, (*SHAPE, 3)]))
def test_every_type_holding_the_same_image_scores_the_same(convention, seed, shape):
    images = [texture(size, seed + i) // 8 * 8 for i, size in enumerate([shape, SHAPE, shape])]

    def scores(convert, **options):
        fused, ir, visible = map(convert, images)
        return fuselab.score(fused, ir=ir, visible=visible, convention=convention, **options)

    expected = pytest.approx(scores(np.asarray), rel=1e-9)
    assert scores(lambda image: image.astype(np.uint16) * 257) == expected
    assert scores(lambda image: np.asfortranarray(image / np.float32(255))) == expected
    assert scores(lambda image: image.astype(float), data_range=255) == expected


@pytest.mark.parametrize("count", [2, 3])
@few
@given(seeds)
def test_the_order_of_the_sources_does_not_matter(count, seed):
    fused, *sources = (texture(SHAPE, seed + i) for i in range(count + 1))
    expected = fuselab.score(fused, sources)
    assert ({"qy", "scd"} <= expected.keys()) == (count == 2)
    assert fuselab.score(fused, sources[1:] + sources[:1]) == pytest.approx(expected)


def test_a_metric_scores_the_same_alone_together_and_on_any_threads(monkeypatch):
    fused, a, b = images = [texture(SHAPE, seed) for seed in range(3)]
    for image in images:
        image.flags.writeable = False
    monkeypatch.setenv("FUSELAB_THREADS", "3")
    together = fuselab.score(fused, ir=a, visible=b)
    assert list(together) == list(USUAL)
    monkeypatch.setenv("FUSELAB_THREADS", "1")
    for name, metric in USUAL.items():
        others = {"fused": (), "targets": (a,)}.get(metric.needs, ([a, b],))
        assert getattr(metrics, name)(fused, *others) == together[name], name


def test_a_copy_of_the_sources_is_perfect():
    image = texture(SHAPE)
    ones = dict.fromkeys(["qw", "qe", "qy", "qcb", "cc", "viff", "ssim", "ms_ssim", "fmi"], 1)
    zeros = dict.fromkeys(["ce", "qcv", "rmse", "nabf"], 0)
    expected = {**ones, **zeros, "vif": 2, "psnr": np.inf, "mi": 2 * shannon_entropy(image)}
    assert fuselab.score(image, [image, image], metrics=expected) == pytest.approx(expected)
    with pytest.warns(fuselab.FuselabWarning, match="adds nothing"):
        assert np.isnan(metrics.scd(image, [image, image]))


def test_each_metric_prefers_the_sharp_image_in_its_stated_direction():
    sharp = texture(SHAPE)
    blurred = cv2.GaussianBlur(sharp, (0, 0), 3)
    sources = banded_stack(sharp)
    good, bad = (fuselab.score(fused, sources, truth=sharp) for fused in (sharp, blurred))
    bad["nabf"] = metrics.nabf(texture(SHAPE, 1), sources)  # blur adds no edges
    assert {"qg", "nabf", "psnr"} <= good.keys()
    for name in good:
        assert (good[name] > bad[name]) == METRICS[name].higher_is_better, name


def assert_defined_or_warned(fused, ir, visible, convention):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", fuselab.FuselabWarning)
        scores = fuselab.score(fused, ir=ir, visible=visible, convention=convention)
    assert scores.keys() == CONVENTIONS[convention].options.keys() & USUAL.keys()
    messages = (str(warning.message) for warning in caught)
    warned = {message.split()[0] for message in messages if "mask is unreliable" not in message}
    assert warned == {name for name, value in scores.items() if np.isnan(value)}


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_tiny_images_give_a_value_or_a_warning(convention):
    random = np.random.default_rng(0)
    sides = (1, 2, 3, 6, 7, 8, 10, 11, 40, 41, 43, 44)
    for shape in [*((side, side) for side in sides), (1, 50), (200, 1), (2, 200)]:
        assert_defined_or_warned(*random.integers(0, 256, (3, *shape), np.uint8), convention)
        assert_defined_or_warned(*random.random((3, *shape)), convention)


@pytest.mark.parametrize("convention", CONVENTIONS)
def test_flat_images_give_a_value_or_a_warning(convention):
    kinds = [texture((48, 50)), np.zeros((48, 50)), np.ones((48, 50)), np.full((48, 50), 0.3)]
    for images in itertools.product(kinds, repeat=3):
        assert_defined_or_warned(*images, convention)


def test_flat_images_by_hand():
    dark, light = np.full((48, 48), 100, np.uint8), np.full((48, 48), 200, np.uint8)
    luminance = 2 * 100 * 200 / (100**2 + 200**2)
    expected = {"sd": 0, "sf": 0, "ei": 0, "mi": 0, "qw": luminance, "qy": luminance, "rmse": 100}
    assert fuselab.score(dark, [light, light], metrics=expected) == pytest.approx(expected)
    assert fuselab.score(dark, [light, light], metrics="vif", convention="cddfuse") == {"vif": 2}
    with pytest.warns(fuselab.FuselabWarning, match="source 0 is flat"):
        assert np.isnan(metrics.vif(dark, [light, light]))


def test_8_bit_arithmetic_does_not_saturate():
    image = np.array([[60, 150], [150, 60]], np.uint8)
    scores = fuselab.score(image, [210 - image], metrics="sd,sf,rmse")
    assert scores == pytest.approx({"sd": 45, "sf": 90, "rmse": 90})


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda x: metrics.qy(x, [x] * 3), "exactly two sources, not 3"),
        (lambda x: metrics.scd(x, [x]), "exactly two sources, not 1"),
        (lambda x: metrics.psnr(x, x), "as a list"),
        (lambda x: metrics.psnr(x, [x], peak=0), "peak"),
        (lambda x: metrics.ssim(x, [x], window="round"), "'round'"),
        (lambda x: metrics.fmi(x, [x], feature="dct"), "gradient, edges, pixels"),
    ],
)
def test_bad_calls(call, words):
    with pytest.raises(fuselab.FuselabError, match=words):
        call(texture())


def test_identical_images_reach_the_top():
    ramp = np.arange(256, dtype=np.uint8).reshape(16, 16)
    best_qg = 0.9994 / (1 + np.exp(-7.5)) * 0.9879 / (1 + np.exp(-4.4))
    scores = fuselab.score(ramp, [ramp] * 3, metrics=["qg", "qnmi", "ncie", "en"])
    assert scores == pytest.approx({"qg": best_qg, "qnmi": 3, "ncie": 1, "en": 8})


def test_independent_images_reach_the_bottom():
    rows, columns = np.indices((256, 256), np.uint8)
    assert metrics.qnmi(rows, [columns, rows + columns]) == pytest.approx(0)
    assert metrics.ncie(rows, [columns, rows + columns]) == pytest.approx(1 - np.log2(3) / 8)


def test_black_images_are_undefined_with_a_warning():
    black = np.zeros((8, 8), np.uint8)
    for metric in (metrics.qg, metrics.qnmi):
        with pytest.warns(fuselab.FuselabWarning, match="undefined"):
            assert np.isnan(metric(black, [black, black]))
    assert metrics.en(black) == metrics.ag(black) == 0


def test_entropy_equals_scikit_images():
    assert metrics.en(texture()) == pytest.approx(shannon_entropy(texture()))


def test_average_gradient_by_hand():
    image = np.array([[0, 3], [4, 0]], np.uint8)
    assert metrics.ag(image) == pytest.approx((5 + 3 + 4 + 0) / np.sqrt(2) / 4)


def test_a_float_image_outside_0_to_1_needs_its_range():
    with pytest.raises(fuselab.FuselabError, match="data_range"):
        metrics.en(texture().astype(float))
    with pytest.raises(fuselab.FuselabError, match="outside the data range"):
        metrics.en(texture(), data_range=100)


def test_mef_ssim_is_scored_only_when_named_and_ignores_the_truth():
    fused, truth, *sources = (texture(SHAPE, seed) for seed in range(4))
    assert "mef_ssim" not in fuselab.score(fused, sources)
    found = fuselab.score(sources[0], sources, truth=truth, metrics="mef_ssim")
    assert found == {"mef_ssim": metrics.ms_ssim(sources[0], sources, variant="mef")}
    with pytest.warns(fuselab.FuselabWarning, match="mef_ssim is undefined: it needs 44x44"):
        assert np.isnan(metrics.mef_ssim(fused[:43], [fused[:43]]))
