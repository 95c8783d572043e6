from pathlib import Path

import numpy as np
import pytest

import fuselab
from viewing import LAPTOP, chromium

pytestmark = pytest.mark.browser


@pytest.fixture
def page(pairs, one_process):
    pairs(9)
    for sharp in Path("data").glob("*-A.png"):  # the blurred source comes first
        sharp.rename(str(sharp).replace("-A", "-C"))
        Path(str(sharp).replace("-A", "-B")).rename(sharp)
        Path(str(sharp).replace("-A", "-C")).rename(str(sharp).replace("-A", "-B"))
    flaw = {"flaw": lambda fused, blurred, sharp: np.abs(fused - sharp.astype(float)).mean()}
    folders = {"poor": "poor", "good": "good"}
    options = {"metrics": "sf", "own_metrics": flaw, "lower_is_better": "flaw"}
    fuselab.bench("data", "out", methods="ave", fused=folders, **options)
    with chromium() as browser:
        page, faults = browser.new_page(viewport=LAPTOP), []
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(Path("out/report.html").absolute().as_uri())
        yield page
    assert not faults


def test_the_report_sorts_best_first_and_lets_the_reader_compare(page):
    def sorted_by(section, name):
        page.locator(section).get_by_role("button", name=name).click()
        return page.locator(f"{section} tbody th").all_inner_texts()

    for name in ("sf", "flaw", "mean rank"):
        assert sorted_by("#means", name) == ["good", "ave", "poor"]
        assert sorted_by("#means", name) == ["poor", "ave", "good"]
    assert sorted_by("#tests", "flaw")[0] == "good"
    notes = page.locator("#means thead small").all_inner_texts()
    assert notes == ["higher is better", "† noise would win", "lower is better", "lower is better"]
    # Nine differences of one sign, in six tests: p is 6 * 2 / 2**9, or 0.02.
    assert "good leads, and the lead over every other method is significant" in page.inner_text(
        "#tests"
    )

    scene = page.locator(".scene").first
    shown = scene.locator("img[alt^='Difference map of good']:visible")
    assert shown.get_attribute("alt").endswith("Source 2")
    scene.locator("select").select_option("Source 1")
    assert shown.get_attribute("alt").endswith("Source 1")
    for width in (480, 160):
        shown.click()
        assert shown.bounding_box()["width"] == width


def test_any_two_methods_are_compared_with_their_scenes_in_order(page):
    pair = page.locator("#pair")
    for name, choice in {"first": "good", "second": "poor", "metric": "flaw"}.items():
        pair.locator(f"[name={name}]").select_option(choice)
    gaps = {
        file.stem: np.abs(
            fuselab.read(file) - fuselab.read(f"good/{file.name}").astype(float)
        ).mean()
        for file in Path("poor").iterdir()
    }
    order = sorted(gaps, key=gaps.get, reverse=True)
    assert pair.locator("tbody th").all_inner_texts() == order
    leads = pair.locator("tbody td:last-child").all_inner_texts()
    assert list(map(float, leads)) == pytest.approx([gaps[scene] for scene in order], abs=0.01)
    status = pair.get_by_role("status")
    assert "good is better on 9 of 9 scenes, and poor on 0. good leads, and" in status.inner_text()
    pair.get_by_role("checkbox").check()
    captions = page.locator(".scene").first.locator("[data-method]:visible figcaption")
    assert captions.all_inner_texts() == ["poor", "good"]
    pair.locator("[name=first]").select_option("poor")
    assert status.inner_text() == "Pick two different methods."
    pair.locator("[name=second]").select_option("good")
    assert pair.locator("tbody th").all_inner_texts() == order[::-1]


def test_long_names_fit_and_enlarged_crops_keep_their_labels(pairs, one_process):
    pairs(1)
    names = [f"{'a_very_long_name_' * 6}{end}" for end in ("good", "poor")]
    fuselab.bench("data", "out", fused={n: n[-4:] for n in names}, metrics="qg", margin=4)
    with chromium() as browser:
        page = browser.new_page(viewport=LAPTOP)
        page.goto(Path("out/report.html").absolute().as_uri())
        overflows = "parts => parts.some(part => part.scrollWidth > part.clientWidth)"
        assert not page.locator("html, .scroll, figcaption").evaluate_all(overflows)
        figure = page.locator("[data-method='1']")
        assert figure.locator("img").first.evaluate("i => [i.naturalHeight, i.naturalWidth]") == [
            40,
            56,
        ]
        shown = figure.locator("img:visible").last
        shown.click()
        shown.evaluate("image => image.scrollIntoView()")
        label = figure.locator("figcaption")
        assert label.inner_text() == f"{names[1]}, s0"
        assert 0 <= label.bounding_box()["y"] < LAPTOP["height"]
