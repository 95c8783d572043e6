"""The page says what was done and what went wrong, and leads to what needs mending."""

import json
import shutil
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from playwright.sync_api import expect

import fuselab
from stacks import photo, shoot, slope
from viewing import STROKE, Viewer, drag, idle, settle

pytestmark = pytest.mark.browser


def save(frames, folder="frames", prefix=""):
    for index, frame in enumerate(frames):
        fuselab.write(f"{folder}/{prefix}{index}.png", frame)
    return folder


def test_the_filmstrip_has_each_frames_share_and_why_one_is_left_out(page, tmp_path):
    """The scene's depth runs evenly from 0 to 7, so the frames share it by their spacing."""
    frames = shoot(slope(focuses=(0, 1, 2, 3, 7))[0])
    frames.insert(2, frames[1] // 20)
    with Viewer(tmp_path, save(frames)) as viewer:
        page.goto(viewer.address)
        cells = page.locator("#filmstrip button")
        expect(cells).to_have_count(6)
        expect(cells.nth(2)).to_contain_text("Left out: it is far darker")
        for picture in cells.locator("img").all():
            expect(picture).not_to_have_js_property("naturalWidth", 0)
        shares = [frame["share"] for frame in viewer.ready()["stack"]["frames"]]
        np.testing.assert_allclose(shares, np.array([0.5, 1, 0, 1, 2.5, 2]) / 7, atol=0.08)
        expect(cells.nth(5)).to_contain_text(f"{shares[5]:.0%}")
        cells.nth(4).click()
        expect(page.locator("#source")).to_have_value("frame-4")
        page.keyboard.press("ArrowRight")
        expect(cells.nth(5)).to_have_attribute("aria-current", "true")

        cells.nth(2).click()
        page.check("#ticked label:nth-child(3) input")
        page.click("#frames-dialog .primary")
        expect(page.locator("#filmstrip .left-out")).to_have_count(0)


def test_each_correction_is_explained_and_has_a_switch(page, tmp_path):
    frames = shoot(slope(focuses=(0, 2, 4, 6))[0])
    frames[1] = (0.85 * frames[1]).astype(np.uint8)
    with Viewer(tmp_path, save(frames, prefix="img"), "-o", "out.png") as viewer:

        def brightness():
            png = viewer.request("GET", f"{viewer.root}api/tiles/frame-1/0/0/0")[1]
            return cv2.imdecode(np.frombuffer(png, np.uint8), 1).mean() / frames[1].mean()

        page.goto(viewer.address)
        page.click("#frames")
        row = page.locator("#plan label:has(#exposure)")
        expect(row).to_contain_text("Matched exposure: ")
        expect(page.locator("#plan input")).to_have_count(7)
        expect(page.locator("#plan label:has-text('Reference')")).to_contain_text("img")
        assert brightness() == pytest.approx(1 / 0.85, abs=0.02)
        page.uncheck("#exposure")
        page.click("#frames-dialog .primary")
        idle(page)
        assert brightness() == pytest.approx(1, abs=0.01)
        page.click("#frames")
        expect(row).to_contain_text("Switched off")
        page.keyboard.press("Escape")
        page.click("#undo")
        idle(page)
        assert brightness() == pytest.approx(1 / 0.85, abs=0.02)


def test_n_leads_to_a_finding_and_to_a_frame_that_mends_it(page, tmp_path):
    rendered, truth = slope()
    frames = shoot(rendered)
    frames[3][70:120, 100:150] = 255 * photo("gravel")[:50, :50] * (1, 0.2, 1)
    area = np.s_[80:110, 110:140]

    def error():
        image = fuselab.read(viewer.post("export", kind="png", ifThere="replace")["saved"])
        return np.abs(image[area] - truth[area]).mean()

    with Viewer(tmp_path, save(frames), "-o", "out.png", "--align=none") as viewer:
        viewer.ready()
        viewer.run("realign", align="none", off=["intruders"])
        page.goto(viewer.address)
        expect(page.locator("#next-flaw")).to_contain_text("Next finding")
        settle(page)
        spoiled = error()
        page.keyboard.press("n")
        expect(page.locator("#legend")).to_contain_text("one frame shows something there")
        assert page.input_value("#source") in ("frame-2", "frame-4")
        page.click("#brush")
        page.locator("#size").fill("6.5")
        settle(page)
        drag(page, "#right", (0.5, 0.5))
        expect(page.locator("#saved")).to_contain_text("1 stroke")
        assert error() < spoiled / 5


def test_n_says_when_there_is_nothing_to_mend_or_no_check(page, tmp_path):
    with Viewer(tmp_path, save(shoot(slope(aperture=0.4)[0]))) as viewer:
        page.goto(viewer.address)
        settle(page)
        page.keyboard.press("n")
        expect(page.locator("#messages")).to_contain_text("found nothing to mend")
        viewer.run("restack", method="ave", options={})
        viewer.post("rebase", layer="result-1")
        page.click("#next-flaw:has-text('Not checked')")
        expect(page.locator("#messages")).to_contain_text("is not checked")


def test_slabs_are_sources_and_their_strokes_replay(page, tmp_path, cli):
    save(shoot(slope()[0]))
    assert cli("stack", "frames", "-o", "a.png", "--slabs=4", "--save-slabs=slabs").code == 0
    with Viewer(tmp_path, "frames", "-o", "out.png", "--slabs=4") as viewer:
        page.goto(viewer.address)
        page.select_option("#source", label="Slab of frames 5 to 8")
        page.keyboard.press("ArrowLeft")
        expect(page.locator("#source :checked")).to_have_text("Slab of frames 3 to 6")
        brush = {"radius": 30, "softness": 0, "points": [[30, 100]]}
        viewer.post("stroke", layer=page.input_value("#source"), **brush)
        viewer.post("export", kind="png")
        under, slab = np.s_[85:115, 15:45], fuselab.read("slabs/slab-0002-0005.tif") / 257
        assert np.abs(fuselab.read("out.png") - slab)[under].max() < 0.51
        assert np.abs(fuselab.read("a.png") - slab)[under].max() > 10
        assert viewer.run("realign", align="auto", unticked=[0])["error"] is None
        viewer.post("export", kind="png", ifThere="replace")
    assert cli("stack", "frames", "-o", "again.png", "--retouch", "out.retouch.json").code == 0
    np.testing.assert_array_equal(fuselab.read("again.png"), fuselab.read("out.png"))


@pytest.mark.parametrize("wrong", ["notes.pdf", "broken.jpg"])
@pytest.mark.parametrize("tab", ["the same", "another"])
def test_a_fault_goes_once_a_right_drop_follows(page, frames, tmp_path, wrong, tab):
    Path(wrong).write_bytes(b"?")
    with Viewer(tmp_path) as viewer:
        page.goto(viewer.address)
        page.set_input_files("#files", wrong)
        expect(page.locator("#messages .fault")).to_have_count(1)
        if tab == "another":
            viewer.drop(frames)
        else:
            page.set_input_files("#files", sorted(frames.iterdir()))
        expect(page.locator("#messages .fault")).to_have_count(0)


def test_a_cancelled_stacking_says_that_it_is_stopping_and_then_that_it_has(editor, viewer):
    editor.click("#restack")
    editor.select_option("#method", "nsct")
    editor.evaluate("""() => {
        window.stages = [];
        new MutationObserver(() => {
            stages.push(stage.textContent);
            if (!working.hidden) cancel.click();
        }).observe(working, { attributes: true, subtree: true, childList: true });
    }""")
    editor.click("#restack-form .primary")
    expect(editor.locator("#messages")).to_contain_text("Stopped, as you asked")
    expect(editor.locator("#working")).to_be_hidden()
    assert "Stopping…" in editor.evaluate("stages")
    state = viewer.ready()
    assert (len(state["stack"]["results"]), state["error"]) == (1, None)


def test_the_browsers_back_leads_home(editor):
    for _ in range(2):
        editor.go_back()
        expect(editor.locator("#welcome")).to_be_visible()
        editor.go_forward()
        expect(editor.locator("main")).to_be_visible()
        editor.reload()
        settle(editor)
    editor.click("#home")
    editor.click("#back")
    expect(editor.locator("main")).to_be_visible()
    editor.go_back()
    expect(editor.locator("#welcome")).to_be_visible()


def test_a_microscopes_channels_have_their_names(page, frames, tmp_path):
    volume = np.stack([fuselab.read(file) for file in sorted(frames.iterdir())])[..., :2]
    stated = {"axes": "ZCYX", "Channel": {"Name": ["DAPI", "<i>GFP"]}}
    tifffile.imwrite("a.ome.tif", np.moveaxis(volume, -1, 1), metadata=stated)
    with Viewer(tmp_path, "a.ome.tif") as viewer:
        page.goto(viewer.address)
        page.click("#frames")
        expect(page.locator("#axes option")).to_have_text(["0: DAPI", "1: <i>GFP"])
        page.select_option("#axes select", "1")
        page.click("#frames-dialog .primary")
        expect(page).to_have_title("a.ome.tif, channel 1: <i>GFP – fuselab")  # noqa: RUF001


def test_a_cards_stacks_have_pictures_and_can_be_split_and_joined(page, frames, tmp_path):
    shutil.copytree(frames, "card/DCIM/ant")
    save(shoot(slope(focuses=(0, 3, 6), name="astronaut")[0]), "card/DCIM/bee")
    with Viewer(tmp_path, "card") as viewer:
        page.goto(viewer.address)
        counts = page.locator("#card small")
        expect(counts).to_have_text(["4 files", "3 files"])
        expect(page.locator("#card img")).to_have_count(7)
        for picture in page.locator("#card img").all():
            expect(picture).not_to_have_js_property("naturalWidth", 0)
        page.click("#card li:nth-child(1) >> text=Split")
        page.click("#split-frames button:nth-child(2)")
        expect(counts).to_have_text(["1 file", "3 files", "3 files"])
        assert "changed in another tab" in viewer.post("join_stacks", number=0, card=1)["error"]
        page.click("#card li:nth-child(1) >> text=Join")
        expect(counts).to_have_text(["4 files", "3 files"])
        page.click("#card li:nth-child(1) >> text=Split")
        page.click("#split-frames button:nth-child(3)")
        expect(counts).to_have_count(3)
        viewer.post("clear")  # as a drop begins, which may turn out to hold no stack
        page.click("#card li:nth-child(2) >> text=Open")
        expect(page.locator("#source [value^=frame]")).to_have_text(
            ["1 of 2: 2.tif", "2 of 2: 3.tif"]
        )


def test_a_cards_stacks_are_saved_by_their_names_where_the_user_chooses(page, tmp_path):
    """Both begin with 0.png, which must not make them share a retouch file."""
    save(shoot(slope(focuses=(0, 2, 4, 6))[0]), "card/ant")
    save(shoot(slope(focuses=(0, 3, 6), name="astronaut")[0]), "card/bee")
    Path("prints").mkdir()
    with Viewer(tmp_path, "card") as viewer:
        page.goto(viewer.address)
        page.click("#run-card")
        page.fill("#card-folder", str(tmp_path / "prints"))
        page.click("#card-dialog .primary")
        expect(page.locator("#card small").nth(1)).to_contain_text("Saved as")
        viewer.ready()
        viewer.post("stroke", layer="frame-0", **STROKE)
        for number, strokes in (0, 0), (1, 1):
            state = viewer.run("open_from_card", number=number)
            assert (state["error"], state["stack"]["strokes"]) == (None, strokes)
    assert {path.name for path in Path("prints").iterdir()} == {
        "ant-stacked.tif",
        "bee-stacked.tif",
    }


def test_quit_stops_the_program(editor, viewer):
    editor.click("#brush")
    drag(editor, "#right", (0.3, 0.5), (0.6, 0.5))
    editor.click("#quit")
    editor.click("#quit-dialog .primary")
    expect(editor.locator("#ended")).to_be_visible()
    assert viewer.process.wait(30) == 0
    assert len(json.loads(Path("out.retouch.json").read_bytes())["strokes"]) == 1
