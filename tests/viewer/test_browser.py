import json
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import fuselab
from viewing import Viewer, drag, hover, shown

pytestmark = pytest.mark.browser


def test_from_opening_to_export(page, viewer, frames, cli):
    assert cli("stack", frames, "-o", "plain.tif", "--save-aligned", "aligned").code == 0
    page.goto(viewer.address)
    fitted = shown(page, "#right")
    assert "1 &lt;b&gt; 'é'.tif" in page.locator("#source").inner_text()

    page.click("#actual")
    expect(page.locator("#zoom-text")).to_have_text("100%")
    page.click("#zoom-in")
    before = shown(page, "#right")
    assert not np.array_equal(before, fitted)

    middle = shown(page, "#left")
    hover(page, "#left", 0.5)
    page.mouse.wheel(0, -100)
    expect(page.locator("#source")).to_have_value("frame-1")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#source")).to_have_value("frame-0")
    assert not np.array_equal(shown(page, "#left"), middle)

    page.click("#brush")
    page.locator("#softness").fill("0")
    page.locator("#size").fill("5")
    drag(page, "#right", (0.6, 0.4), (0.75, 0.4))
    once = shown(page, "#right")
    assert not np.array_equal(once, before)
    drag(page, "#right", (0.6, 0.6), (0.75, 0.6))
    expect(page.locator("#saved")).to_contain_text("2 strokes")
    page.keyboard.press("Control+z")
    expect(page.locator("#saved")).to_contain_text("1 stroke ")
    np.testing.assert_array_equal(shown(page, "#right"), once)

    page.reload()
    expect(page.locator("#saved")).to_contain_text("1 stroke ")
    expect(page.locator("#redo")).to_be_enabled()
    page.click("#export")
    page.click("#save")
    expect(page.locator("#export-status")).to_contain_text("Saved as")

    exported, plain = fuselab.read("out.tif"), fuselab.read("plain.tif")
    first = fuselab.read(min(Path("aligned").iterdir()))
    (stroke,) = json.loads(Path("out.retouch.json").read_bytes())["strokes"]
    (left, row), (right, _) = stroke["points"][0], stroke["points"][-1]
    y, x = np.indices(plain.shape[:2]) + 0.5
    under = np.hypot(x - x.clip(left, right), y - row) <= stroke["radius"]
    assert exported.dtype == np.uint16
    assert 1000 < under.sum() < under.size / 4
    assert (first[under] != plain[under]).mean() > 0.9
    np.testing.assert_array_equal(exported, np.where(under[..., None], first, plain))


def test_dropped_frames_are_stacked_inspected_and_compared(page, frames, tmp_path):
    with Viewer(tmp_path) as viewer:
        page.goto(viewer.address)
        expect(page.locator("#welcome")).to_be_visible()
        page.set_input_files("#files", sorted(frames.iterdir()))
        result = shown(page, "#right")
        for across, frame in (0.06, "frame-0"), (0.94, "frame-3"):
            hover(page, "#right", across)
            page.keyboard.press("s")
            expect(page.locator("#source")).to_have_value(frame)

        page.select_option("#overlay", "depth")
        blue = shown(page, "#right")[200:-200, :, 2] - 0.4 * result[200:-200, :, 2]
        assert blue[:, 100:200].mean() > blue[:, -80:-30].mean() + 20  # purple, then yellow
        page.select_option("#overlay", "")

        page.click("#restack")
        page.select_option("#method", "ave")
        page.click("#restack-form .primary")
        expect(page.locator("#source")).to_have_value("result-1")
        page.click("#flip")
        inner = np.s_[100:-100, 20:-20]
        np.testing.assert_array_equal(shown(page, "#right")[inner], shown(page, "#left")[inner])
        assert not np.array_equal(shown(page, "#right")[inner], result[inner])
