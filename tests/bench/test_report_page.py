from pathlib import Path

import numpy as np
import pytest

import fuselab
from viewing import LAPTOP, chromium

pytestmark = pytest.mark.browser


@pytest.fixture
def page(pairs, one_process):
    pairs(7)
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
    assert notes == ["higher is better", "lower is better", "lower is better"]
    # Seven differences of one sign, in two tests: p is 2 * 2 / 2**7, or 0.03.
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
