import tracemalloc

import cv2
import numpy as np
import pytest

import fuselab
from fuselab._bench.flaws import FLAWS, with_flaw
from fuselab._score.score import choose_metrics
from fuselab.metrics import refocus
from stacks import shoot, slope


@pytest.fixture(scope="module")
def scene():
    frames, truth = slope()
    return shoot(frames), truth.round().astype(np.uint8)


def test_a_uniform_error_gives_its_psnr():
    sources = [np.full((32, 32), 100, np.uint8)] * 2
    expected = 10 * np.log10(255**2 / (10**2 + 1 / 12))
    assert refocus(sources[0] + 10, sources) == pytest.approx(expected, abs=1e-3)


def test_a_colour_error_counts_as_it_would_in_rgb():
    gray = np.full((32, 32, 3), 100, np.uint8)
    # The luma is unchanged, and the two colour differences are 20 and -20, over three channels.
    tinted = gray / 255 + np.array([20, -6.3, -20]) / 255
    assert refocus(tinted, [gray]) == pytest.approx(10 * np.log10(255**2 / (800 / 3)), abs=0.01)


@pytest.mark.parametrize("flaw", FLAWS)
@pytest.mark.parametrize("strength", [0.3, 1])
def test_each_flaw_lowers_it(scene, flaw, strength):
    frames, truth = scene
    assert refocus(with_flaw(truth, frames[4], flaw, strength, 0), frames) < refocus(truth, frames)


def test_the_order_and_type_of_the_sources_do_not_matter(scene):
    frames, truth = scene
    deep = (frame * np.uint16(257) for frame in frames[::-1])
    assert refocus(truth / 255, deep) == pytest.approx(refocus(truth, frames), abs=1e-3)


def test_it_is_scored_only_when_named_and_holds_one_source_at_a_time(scene, tmp_path):
    frames, truth = scene
    assert "refocus" not in choose_metrics(None, "paper", sources=2, targets=False, truth=False)
    fuselab.write(tmp_path / "frame.png", frames[0])

    def peak(count):
        tracemalloc.start()
        fuselab.score(truth, [tmp_path / "frame.png"] * count, metrics="refocus")
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(30) - peak(3) < 5 * frames[0].nbytes


def test_explain_reddens_the_place_of_a_flaw(scene, cli, tmp_path):
    frames, truth = scene
    flawed = truth.copy()
    flawed[60:120, 100:160] = cv2.GaussianBlur(truth, (0, 0), 3)[60:120, 100:160]
    for name, image in {
        "fused": flawed,
        **{f"frames/{i}": f for i, f in enumerate(frames)},
    }.items():
        fuselab.write(tmp_path / f"{name}.png", image)
    cli(
        "score",
        tmp_path / "fused.png",
        tmp_path / "frames",
        "--metrics",
        "refocus",
        "--explain",
        tmp_path / "why.png",
    )
    picture = fuselab.read(tmp_path / "why.png").astype(int)
    rows, columns = (picture[..., 0] - picture[..., 2] > 150).nonzero()
    assert ((rows > 50) & (rows < 130) & (columns > 90) & (columns < 170)).mean() > 0.95


@pytest.mark.slow
def test_validate_takes_stacks(scene, tmp_path):
    frames, truth = scene
    for name, image in {"truth": truth, **{f"frames/{i}": f for i, f in enumerate(frames)}}.items():
        fuselab.write(tmp_path / f"set/cup/{name}.png", image)
    own = {"frames": lambda fused, *sources: len(sources)}
    result = fuselab.validate(
        tmp_path / "set", tmp_path / "out", metrics="refocus", own_metrics=own
    )
    assert result.rates == {flaw: {"refocus": 1.0, "frames": 0.0} for flaw in FLAWS}
    assert result.scores["ideal"]["frames"].tolist() == [8]
    assert result.scores["ideal"]["refocus"] == pytest.approx(refocus(truth, frames))
    assert len(list((tmp_path / "out").glob("*.png"))) == 3
